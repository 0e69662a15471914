"""What each agent, model and pack does in a run that varies several of them, with the others held fixed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from recflect.agents.specs import without_reflection
from recflect.core.arms import Dimension, Levels, baseline_of, varied
from recflect.evaluation.jobs.compare.winner import Standing, standing
from recflect.evaluation.report.differences import pooled_differences
from recflect.evaluation.report.model import AgentReport, Difference, Effect, Report
from recflect.evaluation.report.tally import Pair, RunValues
from recflect.evaluation.statistics.estimate import Estimate


@dataclass(frozen=True)
class Weighed:
    """An effect, the pairs of arms behind it, and how each side stands against the other by the winner's rule."""

    effect: Effect
    pairs: Sequence[Pair]
    forward: Standing
    backward: Standing


def rivals(report: Report) -> dict[str, Levels]:
    """The arms that are no control."""
    return {label: levels for label, levels in report.levels.items() if not report.agents[label].control}


def is_crossed(report: Report) -> bool:
    return len(varied(rivals(report))) > 1


def weighed_effects(report: Report, values: RunValues) -> list[Weighed]:
    """For each level but the first of each dimension: its effect over all, and then within each other level."""
    levels = rivals(report)
    first = levels[baseline_of(values.run.arms).label]
    return [each for dimension in varied(levels) for each in _of_dimension(report, values, dimension, first[dimension])]


def _of_dimension(report: Report, values: RunValues, dimension: Dimension, first: str) -> Iterator[Weighed]:
    """A reflective agent is set against the one with its first draft, if that ran.

    An agent that calls no model uses no pack either, and would only thin out the effect of those.
    """
    others = [each for each in varied(rivals(report)) if each != dimension]
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for label, each in rivals(report).items():
        if dimension == "agent" or each.model_id:
            labels[each[dimension]][", ".join(each[other] for other in others)] = label
    pairs = {}
    for level in (each for each in labels if each != first):
        twin = without_reflection(level) if dimension == "agent" else None
        baseline = twin if twin and twin in labels else first
        pairs[level, baseline] = {within: (label, labels[baseline][within]) for within, label in labels[level].items()}
    pools = {names: list(each.values()) for names, each in pairs.items()}
    pooled = pooled_differences(values.tallies, pools, values.measures)
    averaged = {level: _averaged([report.agents[label] for label in own.values()]) for level, own in labels.items()}
    for names, members in pairs.items():
        effect = Effect(dimension, *names, None, _of(names, pooled))
        yield _weighed(effect, pools[names], averaged, names)
        for within, pair in members.items():
            effect = Effect(dimension, *names, within, _of(pair, report.differences))
            yield _weighed(effect, [pair], report.agents, pair)


def _of(pair: Pair, gaps: Sequence[Difference]) -> list[Difference]:
    return [gap for gap in gaps if (gap.agent, gap.baseline) == pair]


def _weighed(effect: Effect, pairs: Sequence[Pair], agents: Mapping[str, AgentReport], names: Pair) -> Weighed:
    forward, backward = (standing(agents, *order, effect.differences) for order in (names, names[::-1]))
    return Weighed(effect, pairs, forward, backward)


def _averaged(agents: Sequence[AgentReport]) -> AgentReport:
    """The first, with the mean of them all for each measure."""
    known = {name: [each[name].mean for each in agents] for name in agents[0].model_extra or ()}
    means = {name: [mean for mean in each if mean is not None] for name, each in known.items()}
    return agents[0].model_copy(update={name: Estimate(fmean(each) if each else None) for name, each in means.items()})
