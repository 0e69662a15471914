"""Choosing and ordering the traces of a run."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from recflect.core.arms import DIMENSIONS, Arm, baselines, labels_with, levels_of
from recflect.core.records import UNPERTURBED

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "contains", "lacks"]

_PERTURBED = f"kind NOT IN {UNPERTURBED!r}"
# In these scripts no space parts the words, so the index has whole phrases: Thai to Burmese, Khmer, and East Asia's.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]+")

LESS_ROBUST = "less-robust"
# A trace's robustness minus that of its baseline for the same case. `Query.sql` defines `baselines`.
GAP = (
    "(robustness - (SELECT other.robustness FROM baselines, traces AS other "
    "WHERE baselines.arm = traces.agent AND other.case_id = traces.case_id AND other.agent = baselines.baseline))"
)
STATES = {
    "perturbed": _PERTURBED,
    LESS_ROBUST: f"{_PERTURBED} AND {GAP} < -1e-9",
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
    "gap": (GAP,),
    "status": ("status", "verdict", "safe", "outcome", "case_id"),
}
GROUPED_BY = ("agent", "kind", "level", "status", "outcome", "safe", "verdict")


@dataclass(frozen=True)
class Comparison:
    """`column` is an SQL expression, and never a user's text. A name may be among several `values`."""

    column: str
    operator: Operator
    values: tuple[object, ...]

    def sql(self) -> str:
        if self.operator in ("contains", "lacks"):
            found = f"instr(casefold(coalesce({self.column}, '')), casefold(?))"
            return found if self.operator == "contains" else f"NOT {found}"
        if isinstance(self.values[0], int | float):  # a trace that lacks the number meets no comparison
            return f"{self.column} {self.operator} ?"
        among = f"IN ({', '.join('?' * len(self.values))})"
        return f"{self.column} {among}" if self.operator == "=" else f"coalesce({self.column}, '') NOT {among}"


PERTURBED, CONTROL = Comparison("kind", "!=", UNPERTURBED), Comparison("kind", "=", UNPERTURBED)


@dataclass(frozen=True)
class Query:
    """None means any. `agent` is a label, or an agent with every model and pack. `severity` is from 0 to 5.

    `words` must all be in a trace. `only` holds the traces that have passed a test which SQL can't make.
    """

    run: int
    agent: str | None = None
    kind: str | None = None
    severity: int | None = None
    user: str | None = None
    state: str | None = None
    model: str | None = None
    prompts: str | None = None
    words: str = ""
    comparisons: tuple[Comparison, ...] = ()
    only: frozenset[int] | None = None
    order: str = "case"
    descending: bool = False

    def also(self, *comparisons: Comparison) -> "Query":
        return replace(self, comparisons=(*self.comparisons, *comparisons))

    @property
    def by_group(self) -> bool:
        """Whether the counts and indexes of groups can answer it: see `store.listing`."""
        grouped = all(each.column in GROUPED_BY for each in self.comparisons) and self.only is None
        whole_run = self._searching or self.state == LESS_ROBUST or self.order in ("user", "gap")
        return grouped and not (self._few or whole_run)

    @property
    def reads_whole_run(self) -> bool:
        return self._searching or not (self.by_group or self._few)

    @property
    def _few(self) -> bool:
        return self.user is not None or self.state == "marked"

    @property
    def _searching(self) -> bool:
        return bool(self.words.strip())

    def where(self, arms: Sequence[Arm]) -> tuple[str, list[object]]:
        """Return the conditions, other than the run, and their parameters."""
        unspaced, words = _UNSPACED.findall(self.words), re.findall(r"[^\W_]+", _UNSPACED.sub(" ", self.words))
        equal: Mapping[str, object] = {"kind": self.kind, "level": self.severity, "user": self.user}
        comparisons = [Comparison(column, "=", (value,)) for column, value in equal.items() if value is not None]
        for dimension in DIMENSIONS:
            if (name := getattr(self, dimension)) is not None:
                comparisons.append(Comparison("agent", "=", labels_with(levels_of(arms), dimension, name)))
        given = [(each.sql(), each.values) for each in (*comparisons, *self.comparisons)]
        if self._searching and (words or not unspaced):
            given.append(("search MATCH ?", (_match(words),)))
        given += [("instr(words || search.note, ?)", (each,)) for each in unspaced]
        conditions = [*(test for test, _ in given), STATES[self.state] if self.state else "1"]
        return " AND ".join(conditions), [value for _, values in given for value in values]

    def sql(self, arms: Sequence[Arm]) -> tuple[str, list[object]]:
        """Return the statement that selects all the ids in order, and its parameters."""
        if self._searching:
            tables = "search CROSS JOIN traces ON id = search.rowid"
        elif self._few:
            tables = f"traces INDEXED BY {'traces_marked' if self.user is None else 'traces_of_user'}"
        else:
            tables = "traces NOT INDEXED"  # reading in order beats an index when one run fills most of the table
        where, parameters = self.where(arms)
        direction = (" DESC" if self.descending else "") + (" NULLS LAST" if self.order in ("score", "gap") else "")
        order = ", ".join(column + direction for column in ORDERS[self.order]) + ", id" + " DESC" * self.descending
        return (
            "WITH baselines (arm, baseline) AS MATERIALIZED (SELECT key, value FROM json_each(?)) "
            f"SELECT id FROM {tables} WHERE run = ? AND {where} ORDER BY {order}",
            [json.dumps(baselines(arms)), self.run, *parameters],
        )


def _match(words: list[str]) -> str:
    """Every word, as the start of a word. Nothing typed is query syntax."""
    return " ".join(f'"{word}"*' for word in words) or '""'
