"""How many requests may be in flight: halved when the server says "too many", and regained one at a time."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    def __init__(self, ceiling: int) -> None:
        self.limit = float(ceiling)
        self.ceiling = ceiling
        self._in_flight = 0
        self._paused_until = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while (wait := self._paused_until - time.monotonic()) > 0 or self._in_flight >= int(self.limit):
            if wait > 0:
                await asyncio.sleep(wait)
            else:
                self._freed.clear()
                await self._freed.wait()
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def succeeded(self) -> None:
        self.limit = min(self.ceiling, self.limit + 1 / self.limit)

    def back_off(self, seconds: float) -> bool:
        """Hold every worker back. Refusals during a pause are one event; True for the first of them."""
        now = time.monotonic()
        first = now >= self._paused_until
        if first:
            self.limit = max(1.0, self.limit / 2)
        self._paused_until = max(self._paused_until, now + seconds)
        return first
