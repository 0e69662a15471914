"""The driver's side: an actor for each processor, and the one process that stores, charges and reports for them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import ray
from ray.exceptions import RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from recflect.core.cache import ReplyCache
from recflect.core.calls import Call, Reply
from recflect.core.errors import InputError, RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.text import counted, one_line
from recflect.evaluation.distributed.actor import Setup, WorkerActor
from recflect.evaluation.distributed.plug_ins import PlugIns
from recflect.evaluation.running.worker import Finished, OnStep, Plan
from recflect.evaluation.writing.serving import Explanation
from recflect.models.session import REMOTE_CONCURRENCY, Servers

T = TypeVar("T")

RESTARTS = 5
# A worker mostly waits for the server. Reserving little leaves the other nodes room for those of one that is lost.
RESERVED_CPU = 0.1
SPARE_TASKS = 8  # for calls other than cases


@asynccontextmanager
async def remote_workers(
    plan: Plan, servers: Servers, cache: ReplyCache | None, progress: Progress, on_answer: Callable[[Call], None]
) -> AsyncIterator[list["RemoteWorker"]]:
    """Start the workers, answer their requests meanwhile, and stop them however the job ends."""
    setup = Setup(plan, PlugIns.of(plan.settings), cache is not None, str(Path.cwd()), version("recflect"))
    places = list(_places(plan.settings.concurrency or REMOTE_CONCURRENCY))
    if not places:
        raise InputError("No node of the Ray cluster has a CPU. Add one with: ray start --address HOST:PORT")
    progress.note(f"Ray: {counted(len(places), 'worker')} on {counted(len(dict(places)), 'node')}.")
    workers = [RemoteWorker(*place) for place in places]
    services = _Services(setup, servers, cache, progress, on_answer)
    try:
        async with asyncio.TaskGroup() as group:
            serving = [
                group.create_task(worker.serve(replace(services, _others=set(workers) - {worker})))
                for worker in workers
            ]
            yield workers
            for task in serving:
                task.cancel()
    finally:
        for worker in workers:
            ray.kill(worker.actor)


def _places(concurrency: int) -> Iterator[tuple[str, int]]:
    """Each worker's node, and its share of the requests that the node may have in flight."""
    for node in ray.nodes():
        processors = min(int(node["Resources"].get("CPU", 0)), concurrency) if node["Alive"] else 0
        for number in range(processors):
            yield node["NodeID"], len(range(number, concurrency, processors))


class RemoteWorker:
    """A worker on Ray. If it dies, Ray starts it again and gives it the cases that it had."""

    def __init__(self, node: str, concurrency: int) -> None:
        # A case waits for the driver before and after its calls, and spare ones use its place at the server meanwhile.
        self.cases_at_once = concurrency + concurrency // 2
        kind: Any = ray.remote(WorkerActor)
        self.actor = kind.options(
            num_cpus=RESERVED_CPU,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
            max_restarts=RESTARTS,
            max_task_retries=-1,
            max_concurrency=self.cases_at_once + SPARE_TASKS,
            enable_task_events=False,
        ).remote(concurrency)

    async def ready(self) -> None:
        _unless_error(await self._call("ready"))

    async def traces(
        self, case: Case, labels: Sequence[str], on_step: OnStep, go_on: Callable[[], bool]
    ) -> AsyncIterator[Finished]:
        """A case that has been sent goes through all its arms, and its steps are told once it is back."""
        for result in await self._call("traces", case, labels) if go_on() else ():
            finished: Finished = _unless_error(result)
            for step in finished.trace.steps:
                on_step(finished.label, case, step)
            yield finished

    async def explain(self, case: Case) -> Explanation:
        explanation: Explanation = _unless_error(await self._call("explain", case))
        return explanation

    async def serve(self, services: "_Services") -> None:
        answers: dict[int, object] = {}
        while True:
            requests = await self._call("exchange", answers)
            answers = {number: getattr(services, name)(*given) for number, (name, given) in requests.items()}

    async def _call(self, method: str, *arguments: object) -> Any:
        result = getattr(self.actor, method).remote(*arguments)
        try:
            return await result
        except asyncio.CancelledError:
            ray.cancel(result)  # or Ray would report that it is trying the call again, when the actor is stopped
            raise
        except RayActorError as error:
            raise RecflectError(
                f"A Ray worker could not start, or died more than {RESTARTS} times. Check that every node has Recflect "
                f"and enough memory, and that no plug-in crashes. Ray says: {one_line(str(error)[-400:], 400)}"
            ) from None


def _unless_error(result: T | RecflectError) -> T:
    if isinstance(result, RecflectError):
        raise result
    return result


@dataclass
class _Services:
    """Its methods are what a worker may ask for. Each worker has a copy, and they share `_told` and `_paused`."""

    _setup: Setup
    _servers: Servers
    _cache: ReplyCache | None
    _progress: Progress
    _on_answer: Callable[[Call], None]
    _others: Collection[RemoteWorker] = ()
    _paused: dict[str, float] = field(default_factory=dict)  # by model: until when
    _told: set[str] = field(default_factory=set)

    def setup(self) -> Setup:
        return self._setup

    def servers(self) -> Servers:
        return self._servers

    def cached(self, key: str) -> object:
        assert self._cache
        return self._cache.get(key)

    def cache(self, key: str, reply: Reply) -> None:
        assert self._cache
        self._cache.put(key, reply)

    def answered(self, call: Call) -> None:
        self._on_answer(call)

    def note(self, message: str) -> None:
        """Every worker learns the same things about a server, and one says so."""
        if message not in self._told:
            self._told.add(message)
            self._progress.note(message)

    def waiting(self, seconds: float) -> None:
        self._progress.waiting(seconds)

    def back_off(self, model: str, seconds: float) -> None:
        self._paused[model] = max(self._paused.get(model, 0), time.monotonic() + seconds)
        for worker in self._others:
            worker.actor.back_off.remote(model, seconds)

    def pauses(self) -> list[tuple[str, float]]:
        """What is left of each pause, for a worker that starts during one."""
        now = time.monotonic()
        return [(model, until - now) for model, until in self._paused.items() if until > now]
