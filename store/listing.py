"""The traces that match a query, read only as far as they are looked at.

A group is the traces of a run that agree in every column that a list filters by. The store counts each group, and
indexes it by case and by score. A listing's length is then a sum, and its order a merge of its groups.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, overload

from recflect.core.arms import Arm
from recflect.store.database import Database
from recflect.store.query import GROUPED_BY, ORDERS, Query

READ_AT_ONCE = 200
_FIRST_BATCH = 4


class Listing(Sequence[int]):
    """Trace ids, as of the moment it was made. It reads from whichever end is nearer, and keeps what it has read."""

    def __init__(self, db: Database, query: Query, arms: Sequence[Arm]) -> None:
        self._db, self._query = db, query
        where, parameters = query.where(arms)
        sql = f"SELECT size, (SELECT max(id) FROM traces), {', '.join(GROUPED_BY)} FROM trace_groups"
        rows = list(db.rows(f"{sql} WHERE size AND run = ? AND {where}", [query.run, *parameters]))
        self._groups = [dict(zip(GROUPED_BY, row[2:], strict=True)) for row in rows]
        self._newest = rows[0][1] if rows else 0
        self._forward, self._backward = self._merged(query.descending), self._merged(not query.descending)
        self._head, self._tail = list(islice(self._forward, READ_AT_ONCE)), list[int]()
        self._length: int = sum(row[0] for row in rows) if len(self._head) == READ_AT_ONCE else len(self._head)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> list[int]: ...

    def __getitem__(self, index: int | slice) -> int | list[int]:
        if isinstance(index, slice):
            return [self[each] for each in range(self._length)[index]]
        place = range(self._length)[index]
        read, unread, from_end = self._head, self._forward, self._length - 1 - place
        if from_end - len(self._tail) < place - len(self._head) >= 0:
            read, unread, place = self._tail, self._backward, from_end
        read.extend(islice(unread, max(0, place + 1 - len(read))))
        # It falls short if a retry has since moved a trace to another group.
        return read[place] if place < len(read) else self._head[-1]

    def _merged(self, descending: bool) -> Iterator[int]:
        for *_, trace in heapq.merge(*(self._of(group, descending) for group in self._groups), reverse=descending):
            yield trace

    def _of(self, group: dict[str, Any], descending: bool) -> Iterator[tuple[Any, ...]]:
        """Yield the sort key of each trace in the group. The key ends with the id."""
        query = self._query
        *shared, column = ORDERS[query.order]
        start = [group[name] for name in shared]
        direction = "DESC" if descending else "ASC"
        # A trace with no score comes last in either order, and so first when the listing is read from its end.
        nulls = f"NULLS {'LAST' if descending == query.descending else 'FIRST'}" * (column == "robustness")
        unscored = -math.inf if query.descending else math.inf
        sql = (
            f"SELECT {column}, id FROM traces WHERE run = ? AND {' AND '.join(f'{name} IS ?' for name in group)} "
            f"AND +id <= ? ORDER BY {column} {direction} {nulls}, id {direction} LIMIT ? OFFSET ?"
        )
        parameters = [query.run, *(group | {"verdict": group["verdict"] or None}).values(), self._newest]
        offset, batch = 0, _FIRST_BATCH
        while rows := list(self._db.rows(sql, [*parameters, batch, offset])):
            yield from ((*start, unscored if value is None else value, trace) for value, trace in rows)
            offset, batch = offset + len(rows), batch * 2
