"""Which agents are set against which, and the paired differences between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from recflect.core.agent_names import BASELINE, REFRESH, STALE, TEMPLATE, is_control, split_agent
from recflect.core.runs import Arm
from recflect.evaluation.report.labelling import minus
from recflect.evaluation.report.measures import CORRECTED, Measure, Values, paired
from recflect.evaluation.report.model import Difference
from recflect.evaluation.report.tally import Pair, Tally
from recflect.evaluation.statistics.correction import corrected_difference
from recflect.evaluation.statistics.paired import PairedTest, paired_tests, users_needed, with_holm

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


def baseline_of(arms: Sequence[Arm]) -> Arm:
    """The first arm of `single-pass`, or else the first that is no control."""
    return min(arms, key=lambda arm: (arm.agent != BASELINE, is_control(arm.agent), split_agent(arm.agent)[0]))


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
    compared = {name: each for name, each in measures.items() if each.metric.compared}
    found = [each for name, measure in compared.items() for each in _tested(tallies, contrasts, name, measure)]
    found += _corrected(tallies, contrasts, measures["sound"].by_text) if "sound" in measures else ()
    return sorted(found, key=lambda each: contrasts.index((each.agent, each.baseline)))


def _tested(tallies: Mapping[str, Tally], contrasts: Sequence[Pair], name: str, measure: Measure) -> list[Difference]:
    metric = measure.metric

    def gaps(agent: Values, baseline: Values) -> list[float]:
        return list(measure.by_user({metric.name: paired(agent, baseline, metric.name)}).values())

    plain = {(a, b): gaps(tallies[a].values, tallies[b].values) for a, b in contrasts}
    plain = {pair: each for pair, each in plain.items() if each or name in ALWAYS}
    tests = at_worst = paired_tests(list(plain.values()), metric.rate, measure.span)
    if any(tally.lost(metric) for tally in tallies.values()):
        worst = {label: tally.at_worst(metric) for label, tally in tallies.items()}
        at_worst = paired_tests([gaps(worst[a], worst[b]) for a, b in plain], metric.rate, measure.span)
    of_a_set: dict[str, Any] = {"metric": metric.name, "set": measure.set} if measure.set else {}
    return [
        replace(_difference(pair, name, test, users_needed(each), with_failures, metric.worst is not None), **of_a_set)
        for (pair, each), test, with_failures in zip(plain.items(), tests, at_worst, strict=True)
    ]


def _corrected(tallies: Mapping[str, Tally], contrasts: Sequence[Pair], by_text: bool) -> Iterator[Difference]:
    """The difference in `sound` as the labels correct it, for each pair that has enough of them."""
    labelled = {
        label
        for label, tally in tallies.items()
        if any(each.judged.label is not None and not each.judged.certain for each in tally.answers.values())
    }
    tests = {}
    for agent, baseline in filter(labelled.issuperset, contrasts):
        theirs = tallies[baseline].answers
        cases = [
            minus(mine.judged, theirs[key].judged, mine.text == theirs[key].text)
            for key, mine in tallies[agent].answers.items()
            if key in theirs
        ]
        estimate, p = corrected_difference(cases, by_text)
        if estimate.mean is not None:
            tests[agent, baseline] = estimate, p, len({each.user for each in cases if each.label is not None})
    for pair, test in zip(tests, with_holm(list(tests.values())), strict=True):
        yield _difference(pair, CORRECTED, test, None, test, True)


def _difference(
    pair: Pair, name: str, test: PairedTest, needed: int | None, at_worst: PairedTest, has_worst: bool
) -> Difference:
    bounds, worst = (test.mean, test.low, test.high), at_worst.mean if has_worst else None
    return Difference(*pair, name, *bounds, test.p, test.p_holm, test.users, needed, worst, test.clear, at_worst.clear)
