"""Which of a suite's texts break."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from recflect.core.records import CLEAN
from recflect.core.stress import BREAKS, in_words
from recflect.core.text import counted
from recflect.evaluation.jobs.compare.report import with_grid
from recflect.evaluation.jobs.suite.job import SuiteSettings
from recflect.evaluation.metrics.breaks import Trial, breaks
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.report import tables
from recflect.evaluation.report.measures import MEASURES, OF_REFRESHING, Measure, own_measures
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.shown import shown_lines
from recflect.evaluation.report.tables import LISTED
from recflect.evaluation.report.tally import RunValues
from recflect.evaluation.report.verdict import setting

BROKEN = Measure(
    Metric("broken", None, "broken or failed", "lower", 0, 1, rate=True, mapped=False), by_text=True, doubt="unsure"
)


def measures(settings: SuiteSettings) -> dict[str, Measure]:
    usual = {
        name: each for name, each in MEASURES.items() if not each.metric.needs_recommender and name not in OF_REFRESHING
    }
    return {"broken": BROKEN} | usual | own_measures(settings)


def add_breaks(values: RunValues) -> None:
    values.texts = list(_replayed(values))
    for text in values.texts:
        values.tallies[text["agent"]].put("broken", (text["user"], text["kind"], text["severity"]), text["broken"])


def _replayed(values: RunValues) -> Iterator[dict[str, Any]]:
    """A text is set against the same agent's for the clean history. One that failed does not pass."""
    store, wanted = values.store, set(values.run.settings.part(SuiteSettings).breaks)
    for _, results in groupby(store.traces.results(values.run.id), lambda each: (each.user, each.agent)):
        trials = [Trial(store.runs.case(each.case_id), each) for each in results]
        clean = next((each for each in trials if each.case.kind == CLEAN), None)
        for trial in trials:
            result, case = trial.result, trial.case
            found = breaks(clean or trial, trial) & ({"false"} if trial is clean else wanted)
            kinds = [kind for kind in BREAKS if kind in found] if trial.answered else ["failed"]
            yield {
                "trace": result.id,
                "user": result.user,
                "agent": result.agent,
                "kind": case.kind,
                "severity": case.severity,
                "edit": "; ".join(map(str, case.changes.edits)) or case.label,
                "broken": bool(kinds),
                "breaks": kinds,
                "text": result.text,
            }


def page(usual: Report, values: RunValues) -> Report:
    """A suite's cases were chosen for being hard, often for one agent, so its report names no winner."""
    report, broken = with_grid(usual, values), [text for text in values.texts if text["broken"]]
    lines = []
    for label, agent in report.agents.items():
        count, of = sum(text["agent"] == label for text in broken), counted(agent.traces, "text")
        lines.append(f"{label}: breaks {count} of {of}." if count else f"{label}: passes, on {of}.")
    rows = [[str(t["trace"]), t["user"], t["agent"], t["edit"], in_words(t["breaks"])] for t in broken[:LISTED]]
    more = f"The first {LISTED} of {len(broken):,}; --json has all." if len(broken) > LISTED else ""
    own, note = tables.own_metrics(report), "Shares of texts, with 95% intervals."
    suite = values.run.settings.part(SuiteSettings).suite
    return replace(
        report,
        description=f"Suite {suite}: {counted(report.figures['users'], 'user')} · {setting(values)}",
        tables=[
            Table("Broken", ["trace", "user", "agent", "case", "the text"], rows, more, brief=True),
            tables.estimates_table(
                report, "Agents", ("broken", "sound", "faulty", "unsure", "safe", "personal", *own), note, True
            ),
            *tables.difference_tables(report, ["broken", "sound", "safe", *own]),
            tables.cost_table(report),
        ],
        details=[tables.findings_table(report)],
        verdict=[*lines, *shown_lines(report.agents)],
        figures=report.figures | {"suite": values.texts},
        further=[(f"show {text['trace']}", "the first that breaks") for text in broken[:1]],
    )
