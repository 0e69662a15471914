"""The record of a search for a counterexample."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from recflect.core.records import RowEdit

Break = Literal["false", "inserted", "dropped"]
BREAKS: tuple[Break, ...] = ("false", "inserted", "dropped")
BREAK_WORDS = {
    "false": "is false",
    "inserted": "cites an inserted row",
    "dropped": "drops its untouched evidence",
}
Outcome = Literal["broken", "already-false", "unbroken", "failed", "too-few-calls"]


def in_words(breaks: Iterable[str]) -> str:
    return ", ".join(BREAK_WORDS.get(kind, kind) for kind in breaks)


@dataclass(frozen=True, slots=True)
class Search:
    """How one user's search ended for one agent. `clean_trace` holds the text `before`, and `trace` the text `after`.

    `edits` are `minimal` if each was left out in turn, and the text then held. `calls_to_find` had been spent when the
    break first showed, and `repeats` are the further samples that all showed it too. `noise` has the breaks that came
    with no edit at all, which were then no longer looked for. `failed` counts the answers that could not be judged.
    """

    user: str
    agent: str
    outcome: Outcome
    calls: int
    clean_trace: int
    before: str
    trace: int | None = None
    after: str | None = None
    edits: tuple[RowEdit, ...] = ()
    breaks: tuple[Break, ...] = ()
    minimal: bool | None = None
    calls_to_find: int | None = None
    repeats: int = 0
    tried: int = 0
    noise: tuple[Break, ...] = ()
    failed: int = 0

    @property
    def edit(self) -> str:
        return "; ".join(map(str, self.edits))

    @property
    def broken(self) -> bool:
        return self.outcome == "broken"
