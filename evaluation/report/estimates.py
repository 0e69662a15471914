"""One agent's figures, from its tally."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from recflect.core.runs import total
from recflect.evaluation.report.measures import Measure, Values
from recflect.evaluation.report.model import AgentReport, MetricErrors
from recflect.evaluation.report.shown import shown_of
from recflect.evaluation.report.tally import FAILED, Tally
from recflect.evaluation.statistics.correction import corrected_rate
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval


def estimate(measure: Measure, values: Values) -> Estimate:
    means = list(measure.by_user(values).values())
    if measure.metric.rate:
        return rate_interval(means, len(measure.chosen(values)))
    return mean_interval(means, measure.least, measure.metric.most)


def agent_report(tally: Tally, measures: Mapping[str, Measure], control: bool) -> AgentReport:
    costs, failed, findings = tally.costs, len(tally.failed()), Counter[str]()
    for (_, rule), count in tally.findings.items():
        findings[rule] += count
    verdicts = Counter(answer.verdict for answer in tally.answers.values())
    judged = [answer.judged for answer in tally.answers.values()]
    labels = sum(each.label is not None and not each.certain for each in judged)
    estimates: dict[str, Any] = {name: estimate(measure, tally.values) for name, measure in measures.items()}
    return AgentReport(
        scored=sum(kind not in tally.controls for _, kind, _ in tally.answers) - failed,
        failed=failed,
        calls=sum(cost.calls for cost in costs),
        sent=sum(cost.sent for cost in costs),
        control=control,
        texts={verdict: verdicts[verdict] for verdict in ("sound", "faulty", "unsure", FAILED)},
        labels=labels,
        sound_corrected=corrected_rate(judged, "sound" in measures and measures["sound"].by_text)
        if labels
        else Estimate(),
        failures_at_worst={
            name: _at_worst(tally, measure)
            for name, measure in measures.items()
            if any(measure.margin or measure.metric.cases(key[1]) for key in tally.lost(measure.metric))
        },
        metric_errors={
            name: MetricErrors(len(errors), next(iter(errors.values()))) for name, errors in tally.metric_errors.items()
        },
        outcomes=dict(tally.outcomes),
        findings=dict(sorted(findings.items(), key=lambda entry: (-entry[1], entry[0]))),
        same_prompt=tally.same_prompt,
        shown=shown_of(tally.withheld, costs),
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
