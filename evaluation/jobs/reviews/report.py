"""The report of a run of reviews."""

from dataclasses import replace
from typing import Any

from recflect.core.codec import plain
from recflect.core.records import SIMPLE
from recflect.evaluation.jobs.reviews.job import ReviewSettings
from recflect.evaluation.jobs.reviews.values import LAST_REVIEW, SETS, TRUE_REVIEW, WITHOUT_REPEATS
from recflect.evaluation.report.estimates import estimate
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.tables import difference_tables, findings_table, known
from recflect.evaluation.report.tally import RunValues
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.paired import standing

ROUGE = ("rouge1", "rougeL")

Json = dict[str, Any]


def page(report: Report, values: RunValues) -> Report:
    settings, first = values.run.settings.part(ReviewSettings), values.run.arms[0].label
    agents = {label: {kind: _figures(report, values, label, kind) for kind in SETS} for label in values.tallies}
    true, last = agents.pop(TRUE_REVIEW), values.tallies[LAST_REVIEW].values
    repeats = [key[1] for key in last["rougeL"] if key not in last[WITHOUT_REPEATS]]
    targets = {kind: {"repeats": repeats.count(kind), "wrong_tone": true[kind]["wrong_tone"]} for kind in SETS}
    filled = [kind for kind in SETS if agents[LAST_REVIEW][kind]["cases"]]
    warnings = [f"The {kind} set is empty: the data has no such review." for kind in SETS if kind not in filled]
    if report.status == "complete" and not last["embedding"]:
        warnings.append("The embedding model could not be downloaded, so that measure is left out.")
    compared = [name for name, each in values.measures.items() if each.own or each.metric.name.startswith("rouge")]
    written = replace(report, agents={arm.label: report.agents[arm.label] for arm in values.run.arms})
    return replace(
        report,
        description=(
            f"Reviews · {values.run.data}, {settings.pool} pool · {settings.model_names} · "
            f"{settings.window} earlier rows{'' if settings.ratings else ', no ratings'}"
        ),
        tables=[
            *(_table(values, kind, agents, targets[kind]) for kind in filled),
            *difference_tables(report, compared),
            findings_table(written),
        ],
        details=[],
        verdict=_verdict(report),
        warnings=[*report.warnings, *warnings],
        figures={**agents[first], "agents": agents, "targets": targets},
    )


def _figures(report: Report, values: RunValues, label: str, kind: str) -> Json:
    tally, measures = values.tallies[label], {m.metric.name: m for m in values.measures.values() if m.set == kind}
    failed = sum(key[1] == kind for key in tally.failed())
    at_worst = {name: estimate(measures[name], tally.at_worst(measures[name].metric)) for name in ROUGE}
    return {
        "cases": len(measures["rouge1"].chosen(tally.values)) + failed,
        "failed": failed,
        **{name: plain(report.agents[label][f"{kind}.{name}"]) for name in measures},
        **{f"{name}_failures_as_zero": plain(each) for name, each in at_worst.items()},
        "findings": {rule: count for (of, rule), count in tally.findings.most_common() if of == kind},
    }


def _table(values: RunValues, kind: str, agents: dict[str, Json], targets: Json) -> Table:
    columns = [sets[kind] for sets in agents.values()]
    metrics = (measure.metric for measure in values.measures.values() if measure.set == kind)
    shown = {metric.name: metric.label.removesuffix(f", {kind} set") for metric in metrics}
    if any(each["failed"] for each in columns):
        shown |= {f"{name}_failures_as_zero": f"{shown[name]}, failed = 0" for name in ROUGE}
    rows = [[label, *(interval(Estimate(**each[name]), digits=3) for each in columns)] for name, label in shown.items()]
    rows.append(["cases / failed", *(f"{each['cases']} / {each['failed']}" for each in columns)])
    note = "Each user's latest review." if kind == SIMPLE else "Negative reviews: 2 stars of 5, or fewer."
    note += f" Targets that nearly repeat an earlier review: {targets['repeats']}."
    if (misread := targets["wrong_tone"]["mean"]) is not None:
        note += f" The check calls the tone of {misread:.0%} of the true reviews wrong."
    return Table(f"The {kind} set", ["", *agents], known(rows), f"{note} Means with 95% intervals over users.", True)


def _verdict(report: Report) -> list[str]:
    said: dict[str, list[str]] = {}
    for gap in report.differences:
        if gap.metric == "rougeL":
            part = f"{standing(gap.mean or 0, gap.clear, gap.users)} on the {gap.set} set"
            said.setdefault(f"{gap.agent} against {gap.baseline}", []).append(part)
    return [f"{pair}: by ROUGE-L, {'; '.join(parts)}." for pair, parts in said.items()]
