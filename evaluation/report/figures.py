"""One agent's figures, from its tally."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations
from statistics import fmean, linear_regression

from recflect.core.records import UNPERTURBED
from recflect.core.runs import total
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.measures import MEASURES, Measure, Values
from recflect.evaluation.report.model import AgentReport, MetricErrors
from recflect.evaluation.report.tally import FAILED, Tally
from recflect.evaluation.statistics.correction import corrected_rate
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import correlation, mean_interval, rate_interval


def estimate(measure: Measure, values: Values) -> Estimate:
    means = list(measure.by_user(values).values())
    if measure.metric.rate:
        return rate_interval(means, len(measure.chosen(values)))
    return mean_interval(means, measure.least, measure.metric.most)


def agent_report(
    tally: Tally, measures: Mapping[str, Measure], weights: tuple[float, ...], control: bool
) -> AgentReport:
    """A built-in measure that is not among `measures` is left empty."""
    values, costs, robustness = tally.values, tally.costs, MEASURES["robustness"]
    estimates = dict.fromkeys(MEASURES, Estimate()) | {name: estimate(each, values) for name, each in measures.items()}
    parts = {part: list(MEASURES[part].chosen(values).values()) for part in PARTS}
    verdicts = Counter(answer.verdict for answer in tally.answers.values())
    judged = [answer.judged for answer in tally.answers.values()]
    labels = sum(each.label is not None and not each.certain for each in judged)
    return AgentReport(
        scored=len(parts["length"]),
        failed=len(tally.failed()),
        calls=sum(cost.calls for cost in costs),
        sent=sum(cost.sent for cost in costs),
        control=control,
        texts={verdict: verdicts[verdict] for verdict in ("sound", "faulty", "unsure", FAILED)},
        labels=labels,
        sound_corrected=corrected_rate(judged) if labels else Estimate(),
        robustness_failures_as_zero=estimate(robustness, tally.at_worst(robustness.metric)),
        failures_at_worst={
            name: _at_worst(tally, measure)
            for name, measure in measures.items()
            if any(measure.margin or measure.metric.cases(key[1]) for key in tally.lost(measure.metric))
        },
        metric_errors={
            name: MetricErrors(len(errors), next(iter(errors.values()))) for name, errors in tally.metric_errors.items()
        },
        severity_trend=_severity_trend(values),
        repeat_minus_robustness=_below_repeat(values),
        correlations={f"{a}-{b}": correlation(parts[a], parts[b]) for a, b in combinations(PARTS, 2)},
        robustness_without_metric={part: _without(part, estimates, weights) for part in PARTS},
        outcomes=dict(tally.outcomes),
        findings=dict(sorted(tally.findings.items(), key=lambda entry: (-entry[1], entry[0]))),
        same_prompt=tally.same_prompt,
        traces=len(costs),
        failed_answers=dict(tally.failures),
        prompt_tokens=total([cost.prompt_tokens for cost in costs]),
        output_tokens=total([cost.output_tokens for cost in costs]),
        seconds=round(sum(cost.seconds for cost in costs), 3),
        verdicts=sum(cost.verdicts for cost in costs),
        unreadable_verdicts=sum(cost.unreadable for cost in costs),
        cut_prompts=sum(cost.cut_prompts for cost in costs),
        cost=total([cost.money for cost in costs]) if costs else None,
        spent=sum(cost.spent for cost in costs),
        **estimates,
    )


def _at_worst(tally: Tally, measure: Measure) -> float | None:
    means = measure.by_user(tally.at_worst(measure.metric))
    return fmean(means.values()) if means and measure.metric.worst is not None else None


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
