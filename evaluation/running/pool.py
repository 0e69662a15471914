"""A job's workers, in this process or on Ray, and how its cases are shared among them."""

import asyncio
import gc
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import TypeVar

from recflect.core.cache import ReplyCache
from recflect.core.calls import Call
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.evaluation.running.ordering import by_shared_start
from recflect.evaluation.running.worker import LocalWorker, Plan, Worker
from recflect.models.session import Models, Servers, connect

T = TypeVar("T")

LARGEST_SHARD = 64
OBJECTS_BETWEEN_COLLECTIONS = 20_000


@dataclass(frozen=True)
class Pool:
    """`models` are this process's own clients. With workers on Ray it has only the judge's, for the exam."""

    workers: Sequence[Worker]
    models: Models

    async def work_through(
        self,
        work: Iterator[T],
        case_of: Callable[[T], Case],
        take: Callable[[Worker, Iterator[T]], Coroutine[None, None, None]],
        after_first: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """Run many `take`s at once, each of which takes cases in turn. A user's cases go to one worker."""
        shards, begun, first_done = _shards(work, lambda each: case_of(each).user), False, asyncio.Event()
        # The engine's slots share nothing, so each takes whole users, and reads their cases' common start once.
        embedded = any(model.embedded for model in self.models.actors.values())
        if embedded:
            shards = (by_shared_start(shard, case_of) for shard in shards)
        unready: set[asyncio.Task[None]] = set()

        async def employ(worker: Worker) -> None:
            nonlocal begun
            await worker.ready()
            unready.discard(tasks[worker])
            mine = chain.from_iterable(shards) if embedded or len(self.workers) > 1 else work
            if not begun:
                begun = True
                # One case goes alone: a wrong key costs one call, and the first text is not held up by the others.
                await take(worker, islice(mine, 1))
                if after_first:
                    await after_first()
                first_done.set()
            await first_done.wait()
            async with asyncio.TaskGroup() as group:
                for slot in range(worker.cases_at_once):
                    group.create_task(take(worker, chain.from_iterable(shards) if embedded and slot else mine))
            for task in unready:  # nothing is left for them
                task.cancel()

        async with asyncio.TaskGroup() as group:
            tasks = {worker: group.create_task(employ(worker)) for worker in self.workers}
            unready.update(tasks.values())


@asynccontextmanager
async def open_pool(
    plan: Plan,
    servers: Servers,
    cache: ReplyCache | None,
    progress: Progress,
    on_answer: Callable[[Call], None] = lambda call: None,
) -> AsyncIterator[Pool]:
    """With `ray` in the plan's settings, the caller has joined that cluster. `on_answer` gets each call to pay for."""
    on_ray = plan.settings.ray is not None
    called_here = Servers({}, None, servers.judge) if on_ray else servers
    async with connect(called_here, plan.settings, progress, on_answer) as models:
        with less_collecting():
            if not on_ray:
                yield Pool([LocalWorker(plan, models, cache, on_answer)], models)
                return
            from recflect.evaluation.distributed.driver import remote_workers

            async with remote_workers(plan, servers, cache, progress, on_answer) as workers:
                yield Pool(workers, models)


@contextmanager
def less_collecting() -> Iterator[None]:
    """Collect garbage seldom, or the collector keeps walking the libraries' objects and the calls in flight."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


def _shards(work: Iterator[T], user_of: Callable[[T], str]) -> Iterator[list[T]]:
    """Each user's cases. A user with very many is split, or one worker would be left with them all."""
    for _, cases in groupby(work, user_of):
        while shard := list(islice(cases, LARGEST_SHARD)):
            yield shard
