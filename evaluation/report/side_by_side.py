"""Texts side by side: a row for each case, and a column for each agent or version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recflect.core.records import Case
from recflect.core.runs import Result, Run
from recflect.store.store import Store


class Column(NamedTuple):
    title: str
    run: int
    agent: str


@dataclass(frozen=True)
class CaseRow:
    """`traces` has None where a column lacks the case. They `differ` in their verdict, or in being safe."""

    traces: tuple[int | None, ...]
    differ: bool

    def read(self, store: Store) -> tuple[Case, list[Result | None]]:
        results = [store.traces.result(trace) if trace else None for trace in self.traces]
        return store.runs.case(next(filter(None, results)).case_id), results


def columns_of(run: Run) -> list[Column]:
    """The versions of one agent stand together."""
    agents = list(dict.fromkeys(arm.agent for arm in run.arms))
    return [Column(arm.label, run.id, arm.label) for arm in sorted(run.arms, key=lambda arm: agents.index(arm.agent))]


def case_rows(store: Store, columns: Sequence[Column]) -> list[CaseRow]:
    """In the order of the cases. No text is read."""
    states = [store.traces.states(column.run, column.agent) for column in columns]
    rows = []
    for case in dict.fromkeys(case for each in sorted(states, key=len, reverse=True) for case in each):
        found = [each.get(case) for each in states]
        differ = len({each[1:] for each in found if each}) > 1
        rows.append(CaseRow(tuple(each[0] if each else None for each in found), differ))
    return rows
