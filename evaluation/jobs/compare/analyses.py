"""RobustExplain's analyses of one agent's robustness: its trend, its parts, and its distance from the ceiling."""

from collections import defaultdict
from itertools import combinations
from statistics import fmean, linear_regression

from recflect.core.records import REPEAT, STRANGER, UNPERTURBED
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.measures import MEASURES, Values, user_means
from recflect.evaluation.report.model import AgentReport
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import correlation, mean_interval


def analysed(agent: AgentReport, values: Values, weights: tuple[float, ...]) -> AgentReport:
    """With the analyses, and an empty estimate for each built-in measure that the run lacks."""
    estimates = {name: agent[name] for name in MEASURES}
    parts = {part: list(MEASURES[part].chosen(values).values()) for part in PARTS}
    analyses = {
        "severity_trend": _severity_trend(values),
        "repeat_minus_robustness": _below_repeat(values),
        "correlations": {f"{a}-{b}": correlation(parts[a], parts[b]) for a, b in combinations(PARTS, 2)},
        "parts_in_controls": {kind: _parts_in(kind, values) for kind in (REPEAT, STRANGER)},
        "robustness_without_metric": {part: _without(part, estimates, weights) for part in PARTS},
    }
    return agent.model_copy(update=estimates | analyses)


def _parts_in(control: str, values: Values) -> dict[str, Estimate]:
    cases = {part: {key: value for key, value in values.get(part, {}).items() if key[1] == control} for part in PARTS}
    return {part: mean_interval(list(user_means(each).values())) for part, each in cases.items()}


def _below_repeat(values: Values) -> Estimate:
    """What the perturbations cost beyond the model's own sampling."""
    repeats, perturbed = (MEASURES[name].by_user(values) for name in ("repeat", "robustness"))
    return mean_interval([repeats[user] - mean for user, mean in perturbed.items() if user in repeats], least=-1)


def _severity_trend(values: Values) -> Estimate:
    """The mean, over users, of the slope of robustness against severity."""
    points = defaultdict(list)
    for (user, kind, severity), value in values["robustness"].items():
        if kind not in UNPERTURBED:
            points[user, kind].append((severity, value))
    slopes = defaultdict(list)
    for (user, _), each in points.items():
        if len(each) > 1:
            slopes[user].append(linear_regression(*zip(*each, strict=True)).slope)
    return mean_interval([fmean(each) for each in slopes.values()], least=-1)


def _without(left_out: str, estimates: dict[str, Estimate], weights: tuple[float, ...]) -> float | None:
    kept = [(estimates[part].mean, weight) for part, weight in zip(PARTS, weights, strict=True) if part != left_out]
    weight = sum(weight for mean, weight in kept if mean is not None)
    return sum((mean or 0) * each for mean, each in kept) / weight if weight else None
