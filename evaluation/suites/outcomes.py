"""Which of a suite's texts break."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from recflect.core.records import CLEAN
from recflect.core.runs import Run
from recflect.core.stress import BREAKS
from recflect.core.text import counted
from recflect.evaluation.report.model import Replayed, Report
from recflect.evaluation.stress.breaks import Trial, breaks
from recflect.store.store import Store


def replayed(store: Store, run: Run) -> Iterator[Replayed]:
    """A text is set against the same agent's for the clean history. One that failed does not pass."""
    for _, results in groupby(store.traces.results(run.id), lambda each: (each.user, each.agent)):
        trials = [Trial(store.runs.case(each.case_id), each) for each in results]
        clean = next((each for each in trials if each.case.kind == CLEAN), None)
        for trial in trials:
            result, case = trial.result, trial.case
            found = breaks(clean or trial, trial) & ({"false"} if trial is clean else set(run.settings.breaks))
            kinds: list[str] = [kind for kind in BREAKS if kind in found] if trial.answered else ["failed"]
            edit = "; ".join(map(str, case.changes.edits)) or case.label
            yield Replayed(
                result.id, result.user, result.agent, case.kind, case.severity, edit, bool(kinds), kinds, result.text
            )


def as_suite(report: Report, run: Run, texts: list[Replayed]) -> Report:
    """A suite's cases were chosen for being hard, often for one agent, so its report names no winner."""
    lines = []
    for arm in run.arms:
        broken = [each.broken for each in texts if each.agent == arm.label]
        of = counted(len(broken), "text")
        lines.append(f"{arm.label}: {f'breaks {sum(broken)} of {of}' if any(broken) else f'passes, on {of}'}.")
    _, _, setting = report.description.partition(" · ")
    description = f"Suite {run.settings.suite}: {counted(report.users, 'user')} · {setting}"
    return replace(report, description=description, verdict=lines, suite=texts)
