"""Choosing and ordering the traces of a run."""

import re
from dataclasses import dataclass

from recflect.core.records import UNPERTURBED

_PERTURBED = f"kind NOT IN {UNPERTURBED!r}"

STATES = {
    "perturbed": _PERTURBED,
    "grounded": "grounded",
    "ungrounded": "NOT grounded",
    "fixed": "outcome = 'fixed'",
    "broke": "outcome = 'broke'",
    "failed": "status != 'ok'",
    "marked": "(mark != '' OR note != '')",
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

    def where(self) -> tuple[str, list[object]]:
        tests = {
            # The plus makes SQLite read the table in order, which beats an index when one run fills most of it.
            "+run = ?": self.run,
            "agent = ?": self.agent,
            "kind = ?": self.kind,
            "severity = ?": self.severity,
            "user = ?": self.user,
            "robustness <= ?": self.below,
            "robustness >= ?": self.above,
            "+id IN (SELECT rowid FROM search WHERE search MATCH ?)": _match(self.search)
            if self.search.strip()
            else None,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join([*given, STATES[self.state] if self.state else "1"]), list(given.values())

    def order_by(self) -> str:
        direction = " DESC" if self.descending else ""
        return ", ".join(f"{column}{direction} NULLS LAST" for column in ORDERS[self.order].split(", ")) + ", id"


def _match(search: str) -> str:
    """Every word, as the start of a word. Nothing typed is query syntax."""
    return " ".join(f'"{word}"*' for word in re.findall(r"[^\W_]+", search)) or '""'
