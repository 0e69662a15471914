"""A time limit for requests that does not count their wait in the server's queue."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Deadline:
    """Starts a request's clock again each time the server answers another.

    Ollama takes any number of requests and works on one at a time, so the last of eight waits for seven others.
    A request that has been overtaken by more than could be queued before it is stuck, and gets no more time.
    """

    def __init__(self, seconds: float, most_in_flight: int) -> None:
        self._seconds, self._most_ahead = seconds, 2 * most_in_flight
        self._answers, self._last_answer = 0, 0.0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raise TimeoutError if the body takes too long."""
        loop, alarm = asyncio.get_running_loop(), list[asyncio.TimerHandle]()
        async with asyncio.timeout(None) as timeout:
            alarm.append(loop.call_later(self._seconds, self._ring, alarm, timeout, self._answers))
            try:
                yield
            finally:
                alarm[0].cancel()
        self._answers, self._last_answer = self._answers + 1, loop.time()

    def _ring(self, alarm: list[asyncio.TimerHandle], timeout: asyncio.Timeout, answers_before: int) -> None:
        """No closure: one that names itself would keep the whole case alive until the next collection."""
        loop, due = asyncio.get_running_loop(), self._last_answer + self._seconds
        if 0 < self._answers - answers_before <= self._most_ahead and due > loop.time():
            alarm[0] = loop.call_at(due, self._ring, alarm, timeout, answers_before)
        else:
            timeout.reschedule(loop.time())
