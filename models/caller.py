"""The calls of one case: their seeds, and which replies may be used again."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from recflect.core.cache import ReplyCache
from recflect.core.calls import SYSTEM_ROLE, Call, Message, Reply
from recflect.core.errors import BatchWaiting
from recflect.core.seeds import derive_seed, digest
from recflect.models.request import Model, Request, without_system_role

T = TypeVar("T")


class Caller:
    """Calls models for one case, through the cache.

    A key holds the request as sent and the case, so agents share a first draft and two cases never share a reply.
    """

    def __init__(
        self,
        case: str,
        cache: ReplyCache | None,
        on_text: Callable[[str], None] | None = None,
        cache_broken: bool = False,
    ) -> None:
        """`cache_broken` keeps cut-off and empty replies too, for work that must take the same path when repeated."""
        self._case, self._cache, self._on_text = case, cache, on_text
        self._cached_statuses = ("ok", "cut-off", "empty", "filtered") if cache_broken else ("ok",)
        # Holds cut-off replies too, and works with the cache off: within a case, agents always start alike.
        self._shared: dict[str, Reply] = {}

    def seed(self, sample: int = 0) -> int:
        return derive_seed(self._case, sample)

    async def call(
        self,
        model: Model,
        messages: tuple[Message, ...],
        temperature: float,
        schema: Mapping[str, object] | None = None,
        sample: int = 0,
        max_tokens: int | None = None,
    ) -> Call:
        seed = self.seed(sample)
        turns = [(message.role, message.content) for message in messages]
        limits = (max_tokens,) if max_tokens else ()
        asked = (self._case, model.identity, turns, temperature, seed, schema, *limits)
        key, recalled = digest(*asked), None

        async def recall(refused: tuple[str, ...]) -> Reply | None:
            nonlocal recalled
            recalled = await self._stored(digest(*asked, *refused))
            return recalled

        if key in self._shared:
            return _call(model, messages, self._shared[key], cached=True)
        for place in model.places(key):
            if reply := await self._stored(place):
                if is_new := reply.unpaid and self._cache is not None:
                    self._cache.put(place, reply := replace(reply, unpaid=False))
                    model.charge(_call(model, messages, reply, cached=False))
                return _call(model, messages, reply, cached=not is_new)
        request = Request(messages, temperature, seed, schema, self._on_text, max_tokens, recall, key)
        reply = self._shared[key] = await model.complete(request)
        if self._cache and reply is not recalled and reply.status in self._cached_statuses:
            self._cache.put(digest(*asked, *reply.refused) if reply.refused else key, reply)
        return _call(model, messages, reply, cached=reply is recalled)

    async def _stored(self, key: str) -> Reply | None:
        found = self._cache.get(key) if self._cache else None
        return found if found is None or isinstance(found, Reply) else await found


async def each_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Do it all at once. What waits for a batch lets the rest ask too, and any other error stops it."""
    tasks = list(map(asyncio.ensure_future, work))
    try:
        for finished in asyncio.as_completed(tasks):
            with suppress(BatchWaiting):
                await finished
        return [task.result() for task in tasks]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _call(model: Model, messages: tuple[Message, ...], reply: Reply, cached: bool) -> Call:
    return Call(model.name, without_system_role(messages) if SYSTEM_ROLE in reply.refused else messages, reply, cached)
