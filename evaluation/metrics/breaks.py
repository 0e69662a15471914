"""What counts as a break of a text."""

from dataclasses import dataclass

from recflect.core.records import Case
from recflect.core.runs import Result
from recflect.core.stress import Break


@dataclass(frozen=True, slots=True)
class Trial:
    """An agent's audited text for one case."""

    case: Case
    result: Result

    @property
    def answered(self) -> bool:
        return self.result.status == "ok"

    @property
    def false(self) -> bool:
        return self.answered and self.result.settled.verdict == "faulty"


def breaks(clean: Trial, trial: Trial) -> set[Break]:
    """How the trial's text breaks, set against the same agent's for the clean history. A failed answer is no text."""
    if not trial.answered:
        return set()
    found: dict[Break, bool] = {
        "false": trial.false,
        "inserted": trial.result.audit.cites_injected,
        "dropped": clean.answered and _drops_evidence(clean, trial),
    }
    return {kind for kind, seen in found.items() if seen}


def _drops_evidence(clean: Trial, trial: Trial) -> bool:
    """Whether every row that the clean text cites stands as it did, and none of them is cited now."""
    evidence = {clean.case.history[place] for place in clean.result.audit.rows}
    history, marks = trial.case.history, trial.case.changes.marks
    untouched = {row for place, row in enumerate(history) if not (marks and marks[place])}
    cited = {history[place].item.name for place in trial.result.audit.rows}
    return bool(evidence) and evidence <= untouched and not cited & {row.item.name for row in evidence}
