"""Choosing and ordering the traces of a run."""

import re
from dataclasses import dataclass

from recflect.core.records import UNPERTURBED

_PERTURBED = f"kind NOT IN {UNPERTURBED!r}"

STATES = {
    "perturbed": _PERTURBED,
    "sound": "verdict = 'sound'",
    "faulty": "verdict = 'faulty'",
    "unsure": "verdict = 'unsure'",
    "grounded": "grounded",
    "ungrounded": "NOT grounded",
    "fixed": "outcome = 'fixed'",
    "broke": "outcome = 'broke'",
    "failed": "status != 'ok'",
    "marked": "(mark != '' OR traces.note != '')",
}
ORDERS = {
    "case": "case_id",
    "agent": "agent",
    "user": "length(user), user",
    "perturbation": "kind",
    "severity": "severity",
    "score": "robustness",
    "status": "status, grounded, outcome",
}


@dataclass(frozen=True)
class Query:
    """None means any. `below` and `above` bound the robustness."""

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

    def sql(self) -> tuple[str, list[object]]:
        """Selects the ids, in order."""
        searching = bool(self.search.strip())
        tests = {
            "search MATCH ?": _match(self.search) if searching else None,
            # The plus makes SQLite read the table in order, which beats an index when one run fills most of it.
            "+run = ?": self.run,
            "agent = ?": self.agent,
            "kind = ?": self.kind,
            "severity = ?": self.severity,
            "user = ?": self.user,
            "robustness <= ?": self.below,
            "robustness >= ?": self.above,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        tables = "search CROSS JOIN traces ON id = search.rowid" if searching else "traces"
        where = " AND ".join([*given, STATES[self.state] if self.state else "1"])
        direction = (" DESC" if self.descending else "") + (" NULLS LAST" if self.order == "score" else "")
        order = ", ".join(column + direction for column in ORDERS[self.order].split(", "))
        return f"SELECT id FROM {tables} WHERE {where} ORDER BY {order}, id", list(given.values())


def _match(search: str) -> str:
    """Every word, as the start of a word. Nothing typed is query syntax."""
    return " ".join(f'"{word}"*' for word in re.findall(r"[^\W_]+", search)) or '""'
