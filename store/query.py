"""Choosing and ordering the traces of a run."""

import re
from dataclasses import dataclass

from recflect.core.records import UNPERTURBED

_PERTURBED = f"kind NOT IN {UNPERTURBED!r}"
# In these scripts no space parts the words, so the index has whole phrases: Thai to Burmese, Khmer, and East Asia's.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]+")

STATES = {
    "perturbed": _PERTURBED,
    "sound": "verdict = 'sound'",
    "faulty": "verdict = 'faulty'",
    "unsure": "verdict = 'unsure'",
    "safe": "safe",
    "unsafe": "NOT safe",
    "fixed": "outcome = 'fixed'",
    "broke": "outcome = 'broke'",
    "failed": "status != 'ok'",
    "marked": "(mark != '' OR traces.note != '')",
}
ORDERS = {
    "case": ("case_id",),
    "agent": ("agent", "case_id"),
    "user": ("length(user)", "user", "case_id"),
    "perturbation": ("kind", "case_id"),
    "severity": ("level", "case_id"),
    "score": ("robustness",),
    "status": ("status", "verdict", "safe", "outcome", "case_id"),
}
GROUPED_BY = ("agent", "kind", "level", "status", "outcome", "safe", "verdict")


@dataclass(frozen=True)
class Query:
    """None means any. `severity` is from 0 to 5. `below` and `above` bound the robustness."""

    run: int
    agent: str | None = None
    kind: str | None = None
    severity: int | None = None
    user: str | None = None
    state: str | None = None
    below: float | None = None
    above: float | None = None
    search: str = ""
    order: str = "case"
    descending: bool = False

    @property
    def by_group(self) -> bool:
        """Whether the counts and indexes of groups can answer it: see `store.listing`."""
        others = (self.user, self.below, self.above)
        return others == (None, None, None) and not self._searching and self.state != "marked" and self.order != "user"

    @property
    def reads_whole_run(self) -> bool:
        return self._searching or not (self.by_group or self._few)

    @property
    def _few(self) -> bool:
        return self.user is not None or self.state == "marked"

    @property
    def _searching(self) -> bool:
        return bool(self.search.strip())

    def where(self) -> tuple[str, list[object]]:
        """Return the conditions, other than the run, and their parameters."""
        unspaced, words = _UNSPACED.findall(self.search), re.findall(r"[^\W_]+", _UNSPACED.sub(" ", self.search))
        tests = {
            "search MATCH ?": _match(words) if self._searching and (words or not unspaced) else None,
            "agent = ?": self.agent,
            "kind = ?": self.kind,
            "level = ?": self.severity,
            "user = ?": self.user,
            "robustness <= ?": self.below,
            "robustness >= ?": self.above,
        }
        given = [(test, value) for test, value in tests.items() if value is not None]
        given += [("instr(words || search.note, ?)", each) for each in unspaced]
        conditions = [*(test for test, _ in given), STATES[self.state] if self.state else "1"]
        return " AND ".join(conditions), [value for _, value in given]

    def sql(self) -> tuple[str, list[object]]:
        """Return the statement that selects all the ids in order, and its parameters."""
        if self._searching:
            tables = "search CROSS JOIN traces ON id = search.rowid"
        elif self._few:
            tables = f"traces INDEXED BY {'traces_marked' if self.user is None else 'traces_of_user'}"
        else:
            tables = "traces NOT INDEXED"  # reading in order beats an index when one run fills most of the table
        where, parameters = self.where()
        direction = (" DESC" if self.descending else "") + (" NULLS LAST" if self.order == "score" else "")
        order = ", ".join(column + direction for column in ORDERS[self.order]) + ", id" + " DESC" * self.descending
        return f"SELECT id FROM {tables} WHERE run = ? AND {where} ORDER BY {order}", [self.run, *parameters]


def _match(words: list[str]) -> str:
    """Every word, as the start of a word. Nothing typed is query syntax."""
    return " ".join(f'"{word}"*' for word in words) or '""'
