"""The result of a job other than a comparison, in the one form that the command line and the TUI show."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from recflect.core.codec import dump, load
from recflect.core.runs import Run
from recflect.evaluation.report.tables import Table
from recflect.store.store import Store


@dataclass(frozen=True)
class Study:
    """`figures` are the keys that the job adds to the JSON. A job that stores no traces has no `run`."""

    run: int | None
    status: str
    description: str
    tables: list[Table]
    verdict: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    def json(self) -> dict[str, Any]:
        head = {"run": self.run, "status": self.status, "description": self.description}
        return {**head, **self.figures, "verdict": self.verdict, "warnings": self.warnings}

    def saved(self, store: Store, *also_under: int) -> "Study":
        for run in filter(None, (self.run, *also_under)):
            store.runs.save_study(run, dump(self))
        return self


def study_of(store: Store, run: Run) -> Study:
    """The study that the job saved, or else a count of what has been written."""
    if run.job == "audit":
        from recflect.evaluation.auditing.study import audit_study  # it builds on this module

        return audit_study(store, run)
    if run.job == "stress":
        from recflect.evaluation.stress.study import stress_study

        return stress_study(store, run)
    if body := store.runs.study(run.id):
        return load(Study, body)
    description = f"{run.job} · {run.settings.task} · {run.data}"
    if run.job == "fork":
        description = f"A fork of trace {run.parent}" if run.parent else "A fork of a trace that has been deleted"
        return Study(run.id, run.status, description, [written(store, run)])
    if run.job == "knowledge":
        return Study(run.id, run.status, f"Knowledge for a run of explanations · {run.data}", [written(store, run)])
    cure = f"This run has no results yet. Give the same `recflect {run.job}` again: what was written is reused."
    return Study(run.id, run.status, description, [written(store, run)], warnings=[] if run.running else [cure])


def written(store: Store, run: Run) -> Table:
    counts = {arm.label: Counter[str]() for arm in run.arms}
    for result in store.traces.results(run.id):
        counts[result.agent].update(
            {
                "texts": 1,
                "failed": result.status != "ok",
                "pass the check": result.audit.grounded,
                "fixed": result.audit.outcome == "fixed",
                "calls": result.cost.calls,
            }
        )
    names = ("texts", "failed", "pass the check", "fixed", "calls")
    rows = [[name, *(f"{each[name]:,}" for each in counts.values())] for name in names]
    return Table(f"Written in run {run.id} ({run.settings.task})", ["", *counts], rows, by_agent=True)
