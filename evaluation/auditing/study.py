"""The report of a run of `recflect audit`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from recflect.core.codec import plain
from recflect.core.records import Case
from recflect.core.runs import Result, Run
from recflect.core.text import counted, one_line
from recflect.evaluation.auditing.agreement import agreement, agreement_tables
from recflect.evaluation.report.auditor import auditor_of
from recflect.evaluation.report.measures import user_means
from recflect.evaluation.report.saved import save_audit
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table, auditor_table, interval
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.report.warnings import MANY_UNSURE, about_auditor
from recflect.evaluation.report.wording import percent
from recflect.evaluation.statistics.correction import Judged, corrected_rate
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.store.store import Store

VERDICTS = ("sound", "faulty", "unsure")
SHOWN_FAULTS = 8


def audit_study(store: Store, run: Run) -> Study:
    tallies = {arm.label: Tally() for arm in run.arms}
    by_agent: dict[str, dict[int, Result]] = {arm.label: {} for arm in run.arms}
    for result in store.traces.results(run.id):
        tallies[result.agent].add(result)
        by_agent[result.agent][result.case_id] = result
    given, repaired, *_ = *by_agent.values(), {}
    texts = [(_without_history(store.runs.case(case_id)), given[case_id]) for case_id in sorted(given)]
    results, auditor = list(given.values()), auditor_of(store, run, tallies)
    shares = _verdicts(results)
    shares["grounded"] = _rate(results, lambda each: each.audit.grounded)
    shares["sound_corrected"] = (
        corrected_rate([Judged(each.user, each.audit.verdict == "sound", each.label) for each in results])
        if any(each.label is not None for each in results)
        else Estimate()
    )
    rules = Counter(
        rule
        for each in results
        for rule in {finding.rule for finding in each.audit.findings if finding.kind != "unsure"}
    )
    agreed = agreement(
        [
            (replace(case.labels, sound=result.label) if case.labels.sound is None else case.labels, result.audit)
            for case, result in texts
        ]
    )
    repair = _repair(given, repaired) if len(run.arms) > 1 else None
    counts = Counter(each.audit.verdict for each in results)
    tables = [
        Table(
            "Verdicts",
            ["", "share"],
            [[name.replace("_", ", "), interval(share)] for name, share in shares.items() if share.mean is not None],
            "Means with 95% intervals over users. Unsure: neither proved nor refuted. Grounded: no fault, "
            "and no house rule broken.",
        ),
        Table("Findings by kind", ["rule", "texts"], [[rule, f"{count:,}"] for rule, count in rules.most_common()]),
        _faults(texts),
        auditor_table(auditor),
        *(agreement_tables(agreed) if agreed else ()),
        *([_repair_table(repair)] if repair else ()),
    ]
    verdict = [
        f"Of {counted(len(results), 'text')}: {', '.join(f'{counts[name]:,} {name}' for name in VERDICTS)}.",  # type: ignore[index]
        *(
            [
                f"The auditor, {auditor.name}, caught {percent(auditor.recall.mean)} of the faulty texts in "
                f"its exam, and raised false alarms on {percent(auditor.false_alarms.mean)} of the sound "
                "ones."
            ]
            if auditor and auditor.exam_texts
            else []
        ),
    ]
    warnings = [f"This run is not finished: {run.done:,} of {run.planned:,} traces."] * (run.status != "complete")
    warnings += about_auditor(auditor) if auditor else ()
    if (shares["unsure"].mean or 0) > MANY_UNSURE and not run.settings.judge_model:
        warnings.append("Many texts are unsure, which never counts as sound. --judge-model would settle them.")
    figures = {
        **{name: plain(share) for name, share in shares.items()},
        "findings": dict(rules.most_common()),
        "auditor": auditor and plain(auditor),
        "agreement": agreed,
        "repair": repair,
        "spent": run.spent,
        "rows": [_row(case, result, repaired.get(result.case_id)) for case, result in texts],
    }
    description = f"Audit of {run.data}" + (f" · repaired by {run.settings.model_names}" if repair else "")
    shown = [table for table in tables if table.rows]
    return save_audit(store, run, Study(run.id, run.status, description, shown, verdict, warnings, figures))


def _without_history(case: Case) -> Case:
    """The histories are most of a large file, and the report needs none."""
    return replace(case, inputs=replace(case.inputs, history=()))


def _verdicts(results: Sequence[Result]) -> dict[str, Estimate]:
    return {name: _rate(results, partial(_has_verdict, name)) for name in VERDICTS}


def _has_verdict(verdict: str, result: Result) -> bool:
    return result.audit.verdict == verdict


def _rate(results: Sequence[Result], holds: Callable[[Result], bool]) -> Estimate:
    shares = user_means({(each.user, each.kind, each.severity): float(holds(each)) for each in results})
    return rate_interval(list(shares.values()), len(results))


def _row(case: Case, result: Result, repaired: Result | None) -> dict[str, Any]:
    """The verdict, citations and findings are those of the text as it was given."""
    audit = result.audit
    row = {
        "id": case.given_id,
        "trace": result.id,
        "verdict": audit.verdict,
        "cited": list(audit.cited),
        "findings": [plain(finding) for finding in audit.findings],
    }
    if repaired is None:
        return row
    whole = repaired.status == "ok"
    return row | {
        "repaired": repaired.text if whole else case.given,
        "repaired_verdict": repaired.audit.verdict if whole else audit.verdict,
        "kept": repaired.audit.kept,
    }


def _faults(texts: Sequence[tuple[Case, Result]]) -> Table:
    faulty = [(case, result) for case, result in texts if result.audit.faults]
    rows = [
        [one_line(case.given_id, 20), str(result.id), one_line(fault.span, 80), one_line(fault.message, 120)]
        for case, result in faulty[:SHOWN_FAULTS]
        for fault in result.audit.faults[:1]
    ]
    return Table(f"Faulty texts: {len(rows)} of {len(faulty):,}", ["id", "trace", "it says", "but"], rows)


def _repair(given: dict[int, Result], repaired: dict[int, Result]) -> dict[str, Any]:
    whole = [each for each in repaired.values() if each.status == "ok"]
    changed = [each for each in whole if each.text != given[each.case_id].text]
    kept = user_means({(each.user, each.kind, each.severity): each.audit.kept or 0.0 for each in changed})
    return {
        "changed": len(changed),
        "failed": len(repaired) - len(whole),
        "language_changed": sum(each.audit.language != each.audit.draft_language for each in changed),
        "kept": plain(mean_interval(list(kept.values()))),
        **{name: plain(share) for name, share in _verdicts(list(repaired.values())).items()},
    }


def _repair_table(repair: dict[str, Any]) -> Table:
    rows = [[name.replace("_", " "), f"{repair[name]:,}"] for name in ("changed", "failed", "language_changed")]
    rows += [[name, interval(Estimate(**repair[name]))] for name in ("kept", *VERDICTS)]
    return Table("After repair", ["", ""], rows, "Kept is the share of its characters that a changed text keeps.")
