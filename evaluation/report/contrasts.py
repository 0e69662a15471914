"""Which agents are set against which, and the paired differences between them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from recflect.agents.specs import BASELINE
from recflect.core.runs import Arm
from recflect.evaluation.report.measures import MEASURES, Values, paired
from recflect.evaluation.report.model import Difference
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.statistics.intervals import holm, is_clear, paired_test, users_needed

COMPARED = (
    "robustness",
    "margin",
    "grounded",
    "evidence",
    "evidence_margin",
    "robustness_without_drift",
    "margin_without_drift",
    "cites_injected",
    "embedding",
)
# Besides the baseline: is reflection more than a better prompt?
RIVALS = (("reflective", "informed-pass"), ("informed-reflective", "informed-pass"))


def pairs(arms: Sequence[Arm]) -> list[tuple[str, str]]:
    """(agent, baseline) labels. The two of a pair differ in one thing: the agent, the model or the pack."""
    label = {(arm.agent, arm.model, arm.pack): arm.label for arm in arms}
    first = arms[0]
    baseline = BASELINE if any(arm.agent == BASELINE for arm in arms) else first.agent
    wanted = [(arm, (baseline, arm.model, arm.pack)) for arm in arms]
    wanted += [(arm, (rival, arm.model, arm.pack)) for agent, rival in RIVALS for arm in arms if arm.agent == agent]
    wanted += [(arm, (arm.agent, first.model, arm.pack)) for arm in arms]
    wanted += [(arm, (arm.agent, arm.model, first.pack)) for arm in arms]
    return list(
        dict.fromkeys((arm.label, label[other]) for arm, other in wanted if label.get(other, arm.label) != arm.label)
    )


def differences(tallies: Mapping[str, Tally], contrasts: Sequence[tuple[str, str]]) -> list[Difference]:
    """Holm's correction runs over all the pairs, for each metric."""
    zeroed = {label: tally.with_failures_as_zero() for label, tally in tallies.items()}
    found = []
    for metric in COMPARED:
        family = []
        for agent, baseline in contrasts:
            gaps = _gaps(metric, tallies[agent].values, tallies[baseline].values)
            if not gaps and metric not in COMPARED[:3]:
                continue
            estimate, p = paired_test(gaps, MEASURES[metric].rate)
            with_zeros = _gaps(metric, zeroed[agent], zeroed[baseline])
            bounds = estimate.mean, estimate.low, estimate.high
            as_zero = fmean(with_zeros) if with_zeros else None
            family.append(
                Difference(agent, baseline, metric, *bounds, p, None, len(gaps), users_needed(gaps), as_zero, False)
            )
        for each, adjusted in zip(family, holm([each.p for each in family]), strict=True):
            clear = is_clear(adjusted, each.users)
            found.append(each if each.p is None else replace(each, p_holm=adjusted, clear=clear))
    return sorted(found, key=lambda each: contrasts.index((each.agent, each.baseline)))


def _gaps(metric: str, agent: Values, baseline: Values) -> list[float]:
    measure = MEASURES[metric]
    return list(measure.by_user({measure.quantity: paired(agent, baseline, measure.quantity)}).values())
