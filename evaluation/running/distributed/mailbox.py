"""A worker's requests to the driver. Ray can't call a driver, so the driver collects them and brings the answers."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

Requests = dict[int, tuple[str, tuple[Any, ...]]]  # by number: the name of a method, and its arguments

# What needs no answer waits this long for company, since an exchange costs the driver as much as dozens of rows.
LONGEST_WAIT_SECONDS = 0.5


class Mailbox:
    """A request is handed out until it is answered, so that an exchange which Ray tries again loses none."""

    def __init__(self) -> None:
        # A restarted worker must not take the answers to its predecessor's requests for its own.
        self._numbers = count(time.time_ns())
        self._requests: Requests = {}
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._urgent = asyncio.Event()

    def tell(self, method: str, *arguments: Any) -> int:
        """Have the driver call one of its methods, with the next block of requests."""
        self._requests[number := next(self._numbers)] = method, arguments
        return number

    def ask(self, method: str, *arguments: Any) -> "asyncio.Future[Any]":
        """Have it call one at once, after all that it has been told. The answer need not be awaited."""
        answer = self._answers[self.tell(method, *arguments)] = asyncio.get_running_loop().create_future()
        self._urgent.set()
        return answer

    async def exchange(self, answers: Mapping[int, Any]) -> Requests:
        """Take the answers to the last requests, and wait for more."""
        for number, value in answers.items():
            self._requests.pop(number, None)
            if (answer := self._answers.pop(number, None)) and not answer.done():
                answer.set_result(value)
        while not self._answers:
            self._urgent.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._urgent.wait(), LONGEST_WAIT_SECONDS)
            if self._requests:
                break
        return dict(self._requests)
