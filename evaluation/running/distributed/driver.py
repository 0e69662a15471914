"""The driver's side: an actor for each processor, and the one process that stores, charges and reports for them."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import ray
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from recflect.core.errors import RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.text import counted, one_line
from recflect.core.trace import Step
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.distributed.actor import Setup, WorkerActor, short_key
from recflect.evaluation.running.distributed.mailbox import Requests
from recflect.evaluation.running.distributed.plug_ins import PlugIns
from recflect.evaluation.running.loop import Work
from recflect.evaluation.running.runner import Runner
from recflect.models.session import REMOTE_CONCURRENCY, Servers

RESTARTS = 5
# A worker mostly waits for the server. Reserving little leaves the other nodes room for those of one that is lost.
RESERVED_CPU = 0.1
SPARE_TASKS = 8  # for calls other than blocks
# A block grows until it takes about this long. Longer ones would leave workers idle at the end.
BLOCK_SECONDS = 2.0
LARGEST_BLOCK = 1024


@asynccontextmanager
async def remote_executors(
    runner: Runner, plan: Plan, work: Work[Any, Any], deliver: Callable[[Any, Any], None]
) -> AsyncIterator[list["RemoteExecutor"]]:
    """Start the workers, answer their requests meanwhile, and stop them however the job ends."""
    cached = np.fromiter(map(short_key, runner.replies.keys()), np.int64) if runner.replies else None
    setup = Setup(plan, work, PlugIns.of(runner.settings, plan.recommender), cached, str(Path.cwd()))
    await _room_for_a_worker(runner.progress)
    places = list(_places(runner.settings.concurrency or REMOTE_CONCURRENCY))
    runner.progress.note(f"Ray: {counted(len(places), 'worker')} on {counted(len(dict(places)), 'node')}.")
    services = _Services(runner, ray.put(setup), deliver)
    executors = services.executors = [RemoteExecutor(*place, services) for place in places]
    try:
        async with asyncio.TaskGroup() as group:
            serving = [group.create_task(executor.serve()) for executor in executors]
            yield executors
            for task in serving:
                task.cancel()
    finally:
        for executor in executors:
            ray.kill(executor.actor)


async def _room_for_a_worker(progress: Progress) -> None:
    """A task that waits for a processor is what makes an autoscaler add a node."""
    if ray.available_resources().get("CPU", 0) >= RESERVED_CPU:
        return
    progress.note(
        "Waiting for a free CPU on the Ray cluster. If it does not scale up by itself, end another job, "
        "or add a node with: ray start --address HOST:PORT"
    )
    pending = ray.remote(lambda: None).options(num_cpus=RESERVED_CPU).remote()
    try:
        await pending
    finally:
        ray.cancel(pending)


def _places(concurrency: int) -> Iterator[tuple[str, int]]:
    """Each worker's node, and its share of the requests that the node may have in flight."""
    for node in ray.nodes():
        processors = min(math.ceil(node["Resources"].get("CPU", 0)), concurrency) if node["Alive"] else 0
        for number in range(processors):
            yield node["NodeID"], len(range(number, concurrency, processors))


class RemoteExecutor:
    """A worker on Ray, which takes items in blocks. If it dies, Ray starts it again with the blocks that it had."""

    slots = 2  # the next block is there before this one ends

    def __init__(self, node: str, concurrency: int, services: "_Services") -> None:
        # Spare items use the server while others wait for the driver or the processor.
        self._at_once, self._services = concurrency + concurrency // 2, services
        kind: Any = ray.remote(WorkerActor)
        self.actor = kind.options(
            num_cpus=RESERVED_CPU,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
            max_restarts=RESTARTS,
            max_task_retries=-1,
            max_concurrency=self.slots + SPARE_TASKS,
            enable_task_events=False,
        ).remote(concurrency, self._at_once)

    async def ready(self) -> None:
        await self._call("ready")

    async def take(self, items: Iterator[Any]) -> None:
        size = self._at_once
        while block := list(islice(items, size)):
            began, number = time.monotonic(), self._services.open_block(block)
            await self._call("work", number)
            del self._services.blocks[number]
            is_quick = time.monotonic() - began < BLOCK_SECONDS
            size = max(self._at_once, min(2 * size, LARGEST_BLOCK) if is_quick else size // 2)

    async def serve(self) -> None:
        answers: dict[int, object] = {}
        while True:
            answers = self._services.answer(await self._call("exchange", answers), self)

    async def _call(self, method: str, *arguments: object) -> Any:
        pending = getattr(self.actor, method).remote(*arguments)
        try:
            result = await pending
        except asyncio.CancelledError:
            ray.cancel(pending)  # or Ray would report that it is trying the call again, when the actor is stopped
            raise
        except OutOfMemoryError:
            raise RecflectError(
                "Ray stopped a worker, as its node ran out of memory. Lower --concurrency, or use larger nodes."
            ) from None
        except RayActorError as error:
            raise RecflectError(
                f"A Ray worker could not start, or died more than {RESTARTS} times. Check that every node has Recflect "
                f"and enough memory, and that no plug-in crashes. Ray says: {one_line(str(error)[-400:], 400)}"
            ) from None
        if isinstance(result, RecflectError):
            raise result
        return result


class _Services:
    """Its methods after `answer` are what a worker may ask for. `blocks` holds the items that are out, by number."""

    def __init__(self, runner: Runner, setup: object, deliver: Callable[[Any, Any], None]) -> None:
        self._runner, self._setup, self._deliver, self._numbers = runner, setup, deliver, count()
        self.executors: list[RemoteExecutor] = []
        self.blocks: dict[int, dict[int, object]] = {}
        self._paused: dict[str, float] = {}  # by model: until when
        self._told: set[str] = set()
        self._replies: list[tuple[str, str]] = []

    def open_block(self, items: Sequence[object]) -> int:
        self.blocks[number := next(self._numbers)] = dict(enumerate(items))
        return number

    def answer(self, requests: Requests, asker: RemoteExecutor) -> dict[int, object]:
        self._asker = asker
        try:
            return {number: getattr(self, name)(*given) for number, (name, given) in requests.items()}
        finally:
            if self._replies and self._runner.replies:
                self._runner.replies.put_all(self._replies)
                self._replies.clear()

    def setup(self) -> tuple[str, object]:
        return version("recflect"), self._setup

    def servers(self) -> Servers:
        return self._runner.servers

    def unfinished(self, block: int) -> list[tuple[int, object]]:
        return list(self.blocks[block].items())

    def finished(self, block: int, number: int, results: Sequence[object]) -> None:
        if number in self.blocks.get(block, ()):
            item = self.blocks[block].pop(number)
            for result in results:
                self._deliver(item, result)

    def cached(self, key: str) -> object:
        return self._runner.store.replies.get(key)

    def cache(self, key: str, reply: str) -> None:
        self._replies.append((key, reply))

    def charge(self, amount: float) -> None:
        self._runner.budget.add(amount)

    def spent(self) -> float:
        return self._runner.budget.spent

    def tell_once(self, how: str, message: str) -> None:
        """Every worker learns the same things about a server, and one says so."""
        if message not in self._told:
            self._told.add(message)
            getattr(self._runner.progress, how)(message)

    def step(self, agent: str, case: Case, step: Step) -> None:
        self._runner.progress.step(agent, case, step)

    def waiting(self, seconds: float) -> None:
        self._runner.progress.waiting(seconds)

    def back_off(self, model: str, seconds: float) -> None:
        self._paused[model] = max(self._paused.get(model, 0), time.monotonic() + seconds)
        for executor in self.executors:
            if executor is not self._asker:
                executor.actor.back_off.remote(model, seconds)

    def pauses(self) -> list[tuple[str, float]]:
        """What is left of each pause, for a worker that starts during one."""
        now = time.monotonic()
        return [(model, until - now) for model, until in self._paused.items() if until > now]
