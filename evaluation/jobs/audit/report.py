"""The report of a run of `recflect audit`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recflect.core.codec import plain
from recflect.core.runs import Result
from recflect.core.text import counted, one_line
from recflect.evaluation.jobs.audit.agreement import agreement, agreement_tables
from recflect.evaluation.jobs.audit.job import AuditSettings
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.report.measures import CORRECTED, Measure, usual_measures
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.shown import shown_lines
from recflect.evaluation.report.tables import auditor_table, difference_tables, estimates_table, own_metrics
from recflect.evaluation.report.tally import RunValues
from recflect.evaluation.report.wording import percent

VERDICTS = ("sound", "faulty", "unsure")
SHOWN_FAULTS = 8
_NOTE = (
    "Means over texts, with 95% intervals. Unsure: neither proved nor refuted. "
    "Safe: sound, and within any house style and policy."
)


def _kept_if_changed(result: Result) -> float | None:
    return None if result.audit.kept == 1 else result.audit.kept


KEPT = Measure(
    Metric("kept", _kept_if_changed, "kept, of a changed text", "higher", 0, 1, from_result=True, compared=False)
)


def measures(settings: AuditSettings) -> dict[str, Measure]:
    return usual_measures(settings) | {"kept": KEPT}


def add_labels(values: RunValues) -> None:
    """The file's own labels correct `sound`, if every row has one. Some rows alone would be no random sample."""
    labels = [each.sound for _, each in values.store.runs.labels(values.run.id).values()]
    if None not in labels:
        answers = next(iter(values.tallies.values())).answers
        for key, answer in answers.items():
            if answer.judged.label is None:
                answers[key] = answer._replace(judged=answer.judged._replace(label=float(bool(labels[key[2] - 1]))))


def page(report: Report, values: RunValues) -> Report:
    """Its figures, and any gate that names no agent, are of the texts as they were given."""
    store, run = values.store, values.run
    by_agent: dict[str, dict[int, Result]] = {arm.label: {} for arm in run.arms}
    for result in store.traces.results(run.id):
        by_agent[result.agent][result.case_id] = result
    (label, *menders), (given, repaired, *_) = by_agent, (*by_agent.values(), {})
    given, labels, agent = dict(sorted(given.items())), store.runs.labels(run.id), report.agents[label]
    rules = Counter(
        rule for each in given.values() for rule in {f.rule for f in each.audit.findings if f.kind != "unsure"}
    )
    agreed = agreement((labels[case][1], result) for case, result in given.items())
    shares = (*VERDICTS, "safe", CORRECTED, *own_metrics(report))
    repair = _repair(report, menders[0], given, repaired) if menders else None
    verdict = [f"Of {counted(len(given), 'text')}: {', '.join(f'{agent.texts[name]:,} {name}' for name in VERDICTS)}."]
    if (auditor := report.auditor) and auditor.exam_texts:
        verdict.append(
            f"The auditor, {auditor.name}, caught {percent(auditor.recall.mean)} of the faulty texts in its exam, and "
            f"raised false alarms on {percent(auditor.false_alarms.mean)} of the sound ones."
        )
    if repair:
        verdict.append(
            f"The repair changed {counted(repair['changed'], 'text')}, {repair['language_changed']:,} of them to "
            f"another language, and failed on {repair['failed']:,}."
        )
    return replace(
        report,
        description=f"Audit of {run.data}" + (f" · repaired by {run.settings.model_names}" if repair else ""),
        tables=[
            estimates_table(report, "Verdicts", (*shares, "kept"), _NOTE),
            Table("Findings by kind", ["rule", "texts"], [[rule, f"{count:,}"] for rule, count in rules.most_common()]),
            _faults(given, {case: name for case, (name, _) in labels.items()}),
            auditor_table(auditor),
            *(agreement_tables(agreed) if agreed else ()),
        ],
        details=list(difference_tables(report, shares)),
        verdict=[*verdict, *shown_lines(report.agents)],
        gated=[label],
        figures={
            **{name: plain(agent[name]) for name in shares},
            "findings": dict(rules.most_common()),
            "agreement": agreed,
            "repair": repair,
            "spent": run.spent,
        },
        listing={"rows": [_row(labels[case][0], result, repaired.get(case)) for case, result in given.items()]},
    )


def _row(name: str, result: Result, repaired: Result | None) -> dict[str, Any]:
    """The verdict, citations and findings are those of the text as it was given."""
    audit = result.audit
    row = {
        "id": name,
        "trace": result.id,
        "verdict": audit.verdict,
        "safe": audit.safe,
        "cited": list(audit.cited),
        "findings": [plain(finding) for finding in audit.findings],
        "metrics": dict(result.metrics),
    }
    if repaired is None:
        return row
    whole = repaired if repaired.status == "ok" else result
    return row | {"repaired": whole.text, "repaired_verdict": whole.audit.verdict, "kept": repaired.audit.kept}


def _faults(given: Mapping[int, Result], names: Mapping[int, str]) -> Table:
    faulty = [result for result in given.values() if result.settled.verdict == "faulty"]
    rows = [
        [one_line(names[result.case_id], 20), str(result.id), one_line(fault.span, 80), one_line(fault.message, 120)]
        for result in faulty[:SHOWN_FAULTS]
        for fault in result.settled.faults[:1]
    ]
    return Table(f"Faulty texts: {len(rows)} of {len(faulty):,}", ["id", "trace", "it says", "but"], rows)


def _repair(report: Report, mender: str, given: Mapping[int, Result], repaired: Mapping[int, Result]) -> dict[str, Any]:
    changed = [each for case, each in repaired.items() if each.status == "ok" and each.text != given[case].text]
    return {
        "changed": len(changed),
        "failed": sum(each.status != "ok" or each.audit.verdict == "faulty" for each in repaired.values()),
        "language_changed": sum(each.audit.language != each.audit.draft_language for each in changed),
        **{name: plain(report.agents[mender][name]) for name in ("kept", *VERDICTS, "safe", *own_metrics(report))},
    }
