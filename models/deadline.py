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
        loop, answers_before = asyncio.get_running_loop(), self._answers
        alarm: asyncio.TimerHandle

        def check() -> None:
            nonlocal alarm
            due = self._last_answer + self._seconds
            if 0 < self._answers - answers_before <= self._most_ahead and due > loop.time():
                alarm = loop.call_at(due, check)
            else:
                timeout.reschedule(loop.time())

        async with asyncio.timeout(None) as timeout:
            alarm = loop.call_later(self._seconds, check)
            try:
                yield
            finally:
                alarm.cancel()
        self._answers, self._last_answer = self._answers + 1, loop.time()
