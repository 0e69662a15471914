"""Which agents are set against which, and the paired differences between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from recflect.core.agent_names import REFRESH, STALE, TEMPLATE, split_agent
from recflect.core.arms import Arm, baseline_of
from recflect.evaluation.report.labelling import minus
from recflect.evaluation.report.measures import CORRECTED, Measure, Values, paired
from recflect.evaluation.report.model import Difference
from recflect.evaluation.report.tally import Pair, Tally
from recflect.evaluation.statistics.correction import corrected_difference
from recflect.evaluation.statistics.paired import PairedTest, paired_tests, users_needed, with_holm

Pools = Mapping[Pair, Sequence[Pair]]  # by the names that each is reported under

# Every pair has these, even with no figure.
ALWAYS = ("robustness", "margin", "safe")
# Besides the baseline: is reflection more than a better prompt, and does the model's critique add to the check?
RIVALS = (
    ("reflective", "informed-pass"),
    ("informed-reflective", "informed-pass"),
    ("reflective", "check-only"),
    ("faithful", "reflective"),
    (REFRESH, "reflective"),
    (STALE, REFRESH),
)


def pairs(arms: Sequence[Arm]) -> list[Pair]:
    """Pair the arms that differ in one thing: the agent, the model or the pack."""
    label = {(arm.agent, arm.model, arm.pack): arm.label for arm in arms}
    first, baseline = arms[0], baseline_of(arms).agent
    varied = [arm for arm in arms if arm.agent != TEMPLATE]
    wanted = [(arm, (baseline, arm.model, arm.pack)) for arm in arms]
    wanted += [(arm, (rival, arm.model, arm.pack)) for agent, rival in RIVALS for arm in arms if arm.agent == agent]
    wanted += [(arm, (split_agent(arm.agent)[1], arm.model, arm.pack)) for arm in arms]  # reflective+x against x
    wanted += [(arm, (arm.agent, first.model, arm.pack)) for arm in varied]
    wanted += [(arm, (arm.agent, arm.model, first.pack)) for arm in varied]
    return list(
        dict.fromkeys((arm.label, label[other]) for arm, other in wanted if label.get(other, arm.label) != arm.label)
    )


def differences(
    tallies: Mapping[str, Tally], contrasts: Sequence[Pair], measures: Mapping[str, Measure]
) -> list[Difference]:
    """Test each pair on each measure. Holm's correction runs over all the pairs, for each measure."""
    return pooled_differences(tallies, {pair: [pair] for pair in contrasts}, measures)


def pooled_differences(tallies: Mapping[str, Tally], pools: Pools, measures: Mapping[str, Measure]) -> list[Difference]:
    """Test each pool of pairs as one. A user's differences in its pairs are averaged, so each counts once."""
    compared = {name: each for name, each in measures.items() if each.metric.compared}
    found = [each for name, measure in compared.items() for each in _tested(tallies, pools, name, measure)]
    found += _corrected(tallies, pools, measures["sound"].by_text) if "sound" in measures else ()
    return sorted(found, key=lambda each: list(pools).index((each.agent, each.baseline)))


def _tested(tallies: Mapping[str, Tally], pools: Pools, name: str, measure: Measure) -> list[Difference]:
    metric = measure.metric

    def gaps(values: Mapping[str, Values], pool: Pair) -> list[float]:
        by_user = defaultdict(list)
        for agent, baseline in pools[pool]:
            cases = paired(values[agent], values[baseline], metric.name)
            for user, gap in measure.by_user({metric.name: cases}).items():
                by_user[user].append(gap)
        return list(map(fmean, by_user.values()))

    as_measured = {label: tally.values for label, tally in tallies.items()}
    plain = {pool: each for pool in pools if (each := gaps(as_measured, pool)) or name in ALWAYS}
    tests = at_worst = paired_tests(list(plain.values()), metric.rate, measure.span)
    if any(tally.lost(metric) for tally in tallies.values()):
        worst = {label: tally.at_worst(metric) for label, tally in tallies.items()}
        at_worst = paired_tests([gaps(worst, pool) for pool in plain], metric.rate, measure.span)
    of_a_set: dict[str, Any] = {"metric": metric.name, "set": measure.set} if measure.set else {}
    return [
        replace(_difference(pair, name, test, users_needed(each), with_failures, metric.worst is not None), **of_a_set)
        for (pair, each), test, with_failures in zip(plain.items(), tests, at_worst, strict=True)
    ]


def _corrected(tallies: Mapping[str, Tally], pools: Pools, by_text: bool) -> Iterator[Difference]:
    """The difference in `sound` as the labels correct it, for each pool that has enough of them."""
    labelled = {
        label
        for label, tally in tallies.items()
        if any(each.judged.label is not None and not each.judged.certain for each in tally.answers.values())
    }
    tests = {}
    for pool, members in pools.items():
        if not all(map(labelled.issuperset, members)):
            continue
        cases = [
            minus(mine.judged, theirs.judged, mine.text == theirs.text)
            for agent, baseline in members
            for key, mine in tallies[agent].answers.items()
            if (theirs := tallies[baseline].answers.get(key))
        ]
        estimate, p = corrected_difference(cases, by_text)
        if estimate.mean is not None:
            tests[pool] = estimate, p, len({each.user for each in cases if each.label is not None})
    for pair, test in zip(tests, with_holm(list(tests.values())), strict=True):
        yield _difference(pair, CORRECTED, test, None, test, True)


def _difference(
    pair: Pair, name: str, test: PairedTest, needed: int | None, at_worst: PairedTest, has_worst: bool
) -> Difference:
    bounds, worst = (test.mean, test.low, test.high), at_worst.mean if has_worst else None
    return Difference(*pair, name, *bounds, test.p, test.p_holm, test.users, needed, worst, test.clear, at_worst.clear)
