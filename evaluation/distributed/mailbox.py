"""A worker's requests to the driver. Ray can't call a driver, so the driver collects them and brings the answers."""

import asyncio
import time
from collections.abc import Mapping
from itertools import count
from typing import Any

Requests = dict[int, tuple[str, tuple[Any, ...]]]  # by number: the name of a method, and its arguments


class Mailbox:
    """A request is handed out until it is answered, so that an exchange which Ray tries again loses none."""

    def __init__(self) -> None:
        # A restarted worker must not take the answers to its predecessor's requests for its own.
        self._numbers = count(time.time_ns())
        self._requests: Requests = {}
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._posted = asyncio.Event()

    def post(self, method: str, *arguments: Any) -> "asyncio.Future[Any]":
        """Have the driver call one of its methods. The answer need not be awaited."""
        number = next(self._numbers)
        self._requests[number] = method, arguments
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        self._posted.set()
        return answer

    async def delivered(self) -> None:
        """Wait until the driver has dealt with all that has been posted so far."""
        if waiting := [answer for answer in self._answers.values() if not answer.done()]:
            await asyncio.wait(waiting[-1:])

    async def exchange(self, answers: Mapping[int, Any]) -> Requests:
        """Take the answers to the last requests, and wait for more. The busier the driver, the more go at once."""
        for number, value in answers.items():
            if self._requests.pop(number, None) and not (answer := self._answers.pop(number)).done():
                answer.set_result(value)
        while not self._requests:
            self._posted.clear()
            await self._posted.wait()
        return dict(self._requests)
