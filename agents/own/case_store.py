"""The store that a user's graph sees in one case."""

import asyncio
from collections.abc import Iterable
from typing import Any

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, Op, PutOp, Result, SearchOp
from langgraph.store.memory import InMemoryStore


class CaseStore(BaseStore):
    """Reads fall through to the owner's store, and writes stay here."""

    def __init__(self, owners: BaseStore) -> None:
        self._owners, self._own, self._written = owners, InMemoryStore(), set[tuple[tuple[str, ...], str]]()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._done(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        # An async store takes plain calls only from outside its own loop.
        return await asyncio.to_thread(self.batch, list(ops))

    def _done(self, op: Op) -> Any:
        if isinstance(op, PutOp):
            self._written.add((op.namespace, op.key))
            return self._own.batch([op])[0]
        if isinstance(op, GetOp):
            store = self._own if (op.namespace, op.key) in self._written else self._owners
            return store.batch([op._replace(refresh_ttl=False)])[0]
        whole = op._replace(offset=0, limit=op.offset + op.limit + len(self._written))
        whole = whole._replace(refresh_ttl=False) if isinstance(whole, SearchOp) else whole
        own: Any = self._own.batch([whole])[0]
        theirs: Any = self._owners.batch([whole])[0]
        if isinstance(op, ListNamespacesOp):
            found = sorted({*own, *theirs})
        else:
            found = [*own, *(each for each in theirs if (each.namespace, each.key) not in self._written)]
        return found[op.offset : op.offset + op.limit]
