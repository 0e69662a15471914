"""A worker's side: a `LocalWorker` whose reply cache, budget, notes and pauses are the driver's."""

import asyncio
import os
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from recflect.core.calls import Call, Reply
from recflect.core.errors import InputError, RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.evaluation.distributed.mailbox import Mailbox, Requests
from recflect.evaluation.distributed.plug_ins import PlugIns
from recflect.evaluation.running.pool import less_collecting
from recflect.evaluation.running.worker import Finished, LocalWorker, Plan
from recflect.evaluation.writing.serving import Explanation
from recflect.models.endpoint import Endpoint
from recflect.models.session import Servers, connect
from recflect.models.throttle import Throttle


@dataclass(frozen=True)
class Setup:
    """What every worker of a job needs, but the keys. `folder` is the driver's current one."""

    plan: Plan
    plug_ins: PlugIns
    cached: bool
    folder: str
    version: str


class WorkerActor:
    """The Ray actor. It asks the driver for all that it needs, so a restarted one starts as the first did.

    Ray records a constructor's arguments, so they hold no key. An error that the user can mend is returned: raised,
    it would come back wrapped in a traceback.
    """

    def __init__(self, concurrency: int) -> None:
        self._concurrency, self._mailbox, self._clients = concurrency, Mailbox(), AsyncExitStack()
        self._throttles: dict[str, Throttle] = {}
        self._starting: asyncio.Task[LocalWorker] | None = None

    async def exchange(self, answers: Mapping[int, Any]) -> Requests:
        return await self._mailbox.exchange(answers)

    async def ready(self) -> RecflectError | None:
        try:
            await self._worker()
        except RecflectError as error:
            return error
        return None

    async def traces(self, case: Case, labels: Sequence[str]) -> list[Finished | RecflectError]:
        results: list[Finished | RecflectError] = []
        try:
            async for finished in (await self._worker()).traces(case, labels, Progress().step, lambda: True):
                results.append(finished)
        except RecflectError as error:
            results.append(error)
        await self._mailbox.delivered()  # a call is charged before its trace is stored
        return results

    async def explain(self, case: Case) -> Explanation | RecflectError:
        result: Explanation | RecflectError
        try:
            result = await (await self._worker()).explain(case)
        except RecflectError as error:
            result = error
        await self._mailbox.delivered()
        return result

    async def back_off(self, model: str, seconds: float) -> None:
        """Another worker has been refused by this model's server."""
        if throttle := self._throttles.get(model):
            Throttle.back_off(throttle, seconds)

    def _worker(self) -> Awaitable[LocalWorker]:
        self._starting = self._starting or asyncio.create_task(self._start())
        return self._starting

    async def _start(self) -> LocalWorker:
        mailbox = self._mailbox
        setup: Setup = await mailbox.post("setup")
        if (here := version("recflect")) != setup.version:
            raise InputError(f"A Ray node has Recflect {here}, and this is {setup.version}. Install the same on all.")
        with suppress(OSError):  # on another machine it may not exist
            os.chdir(setup.folder)
        setup.plug_ins.install()
        # Asked for alone, the keys are too small for Ray to put in its object store, which may spill to disk.
        servers: Servers = await mailbox.post("servers")
        settings = setup.plan.settings.model_copy(update={"concurrency": self._concurrency})

        def answered(call: Call) -> None:
            if settings.price:
                mailbox.post("answered", call)

        def throttle_for(endpoint: Endpoint, slots: int) -> Throttle:
            shared = _SharedThrottle(slots, endpoint.identity, mailbox)
            return self._throttles.setdefault(endpoint.identity, shared)

        clients = connect(servers, settings, _Notes(mailbox), answered, throttle_for)
        models = await self._clients.enter_async_context(clients)
        for model, seconds in await mailbox.post("pauses"):
            await self.back_off(model, seconds)
        self._clients.enter_context(less_collecting())
        return LocalWorker(setup.plan, models, _Replies(mailbox) if setup.cached else None, answered)


class _Replies:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox

    def get(self, key: str) -> Awaitable[Reply | None]:
        return self._mailbox.post("cached", key)

    def put(self, key: str, reply: Reply) -> None:
        self._mailbox.post("cache", key, reply)


class _Notes(Progress):
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox

    def note(self, message: str) -> None:
        self._mailbox.post("note", message)

    def waiting(self, seconds: float) -> None:
        self._mailbox.post("waiting", seconds)


class _SharedThrottle(Throttle):
    def __init__(self, ceiling: int, model: str, mailbox: Mailbox) -> None:
        super().__init__(ceiling)
        self._model, self._mailbox = model, mailbox

    def back_off(self, seconds: float) -> bool:
        self._mailbox.post("back_off", self._model, seconds)
        return super().back_off(seconds)
