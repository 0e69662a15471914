"""A worker's side: a `Worker` whose items, results, reply cache, budget, notes and pauses are the driver's."""

import asyncio
import os
from collections.abc import Awaitable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from recflect.core.calls import Reply
from recflect.core.codec import dump
from recflect.core.errors import BudgetError, InputError, RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.telemetry import unset_tracing
from recflect.core.trace import Step
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.distributed.mailbox import Mailbox, Requests
from recflect.evaluation.running.distributed.plug_ins import PlugIns
from recflect.evaluation.running.loop import Work, first_error
from recflect.evaluation.running.worker import Worker
from recflect.models.endpoint import Endpoint
from recflect.models.session import Servers, connect
from recflect.models.throttle import Throttle


@dataclass(frozen=True)
class Setup:
    """What every worker of a job needs, but the keys. Ray shares it once. `folder` is the driver's current one.

    `cached` holds the `short_key` of each stored reply, in order, and is None if the cache is off.
    """

    plan: Plan
    work: Work[Any, Any]
    plug_ins: PlugIns
    cached: np.ndarray | None
    folder: str


def short_key(key: str) -> int:
    return int(key[:15], 16)


class WorkerActor:
    """The Ray actor. It asks the driver for all that it needs, so a restarted one starts as the first did.

    Ray records a constructor's arguments, so they hold no key. An error that the user can mend is returned: raised,
    it would come back wrapped in a traceback.
    """

    def __init__(self, concurrency: int, items_at_once: int) -> None:
        unset_tracing()
        self._concurrency, self._mailbox, self._clients = concurrency, Mailbox(), AsyncExitStack()
        self._slots = asyncio.Semaphore(items_at_once)
        self._throttles: dict[str, Throttle] = {}
        self._starting: asyncio.Task[tuple[Worker, Work[Any, Any]]] | None = None

    async def exchange(self, answers: Mapping[int, Any]) -> Requests:
        return await self._mailbox.exchange(answers)

    async def ready(self) -> RecflectError | None:
        try:
            await self._started()
        except RecflectError as error:
            return error
        return None

    async def work(self, block: int) -> RecflectError | None:
        """Work on those items of the block that the driver still lacks, as Ray may be trying it again."""
        spent: list[BudgetError] = []
        try:
            with first_error():
                await self._started()
                async with asyncio.TaskGroup() as group:
                    for number, item in await self._mailbox.ask("unfinished", block):
                        group.create_task(self._work_on(block, number, item, spent))
        except RecflectError as error:
            return error
        finally:
            await self._mailbox.ask("spent")  # so that the driver has every result before the block ends
        return spent[-1] if spent else None

    async def back_off(self, model: str, seconds: float) -> None:
        """Another worker has been refused by this model's server."""
        if throttle := self._throttles.get(model):
            Throttle.back_off(throttle, seconds)

    async def _work_on(self, block: int, number: int, item: object, spent: list[BudgetError]) -> None:
        (worker, work), results = await self._started(), []
        async with self._slots:
            try:
                if worker.budget.limit:
                    worker.budget.spent = max(await self._mailbox.ask("spent"), worker.budget.spent)
                async for result in work(worker, item):
                    results.append(result)
            except BudgetError as error:
                spent.append(error)
            finally:
                self._mailbox.tell("finished", block, number, results)

    def _started(self) -> Awaitable[tuple[Worker, Work[Any, Any]]]:
        self._starting = self._starting or asyncio.create_task(self._start())
        return self._starting

    async def _start(self) -> tuple[Worker, Work[Any, Any]]:
        mailbox = self._mailbox
        theirs, shared = await mailbox.ask("setup")
        if (here := version("recflect")) != theirs:
            raise InputError(f"A Ray node has Recflect {here}, and this is {theirs}. Install the same on all.")
        setup: Setup = await shared
        with suppress(OSError):  # on another machine it may not exist
            os.chdir(setup.folder)
        setup.plug_ins.install()
        # Asked for alone, the keys are too small for Ray to put in its object store, which may spill to disk.
        servers: Servers = await mailbox.ask("servers")
        settings, progress = setup.plan.settings.changed(concurrency=self._concurrency), _Notes(mailbox)
        budget = Budget(settings, progress)
        budget.record = lambda amount: (mailbox.ask if budget.limit else mailbox.tell)("charge", amount)

        def throttle_for(endpoint: Endpoint, slots: int) -> Throttle:
            return self._throttles.setdefault(endpoint.identity, _SharedThrottle(slots, endpoint.identity, mailbox))

        clients = connect(servers, settings, progress, budget.charge, throttle_for)
        models = await self._clients.enter_async_context(clients)
        for model, seconds in await mailbox.ask("pauses"):
            await self.back_off(model, seconds)
        replies = None if setup.cached is None else _Replies(mailbox, setup.cached)
        return Worker(setup.plan, models, replies, budget, progress), setup.work


class _Replies:
    """Asks the driver only for a reply that it had at the start."""

    def __init__(self, mailbox: Mailbox, cached: np.ndarray) -> None:
        self._mailbox, self._cached = mailbox, cached

    def get(self, key: str) -> Awaitable[Reply | None] | None:
        place = self._cached.searchsorted(wanted := short_key(key))
        return self._mailbox.ask("cached", key) if wanted in self._cached[place : place + 1] else None

    def put(self, key: str, reply: Reply) -> None:
        self._mailbox.tell("cache", key, dump(reply))


class _Notes(Progress):
    """Of the steps, it passes on those of the first case, which the command line shows."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._first: Case | None = None

    def note(self, message: str) -> None:
        self._mailbox.tell("tell_once", "note", message)

    def warn(self, message: str) -> None:
        self._mailbox.tell("tell_once", "warn", message)

    def waiting(self, seconds: float) -> None:
        self._mailbox.tell("waiting", seconds)

    def step(self, agent: str, case: Case, step: Step) -> None:
        self._first = self._first or case
        if case is self._first:
            self._mailbox.tell("step", agent, case, step)


class _SharedThrottle(Throttle):
    def __init__(self, ceiling: int, model: str, mailbox: Mailbox) -> None:
        super().__init__(ceiling)
        self._model, self._mailbox = model, mailbox

    def back_off(self, seconds: float) -> bool:
        self._mailbox.ask("back_off", self._model, seconds)
        return super().back_off(seconds)
