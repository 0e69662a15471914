"""The one loop: items go to workers, here or on Ray, and what they make goes to a sink."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from recflect.core.errors import BatchWaiting, BudgetError, RecflectError

if TYPE_CHECKING:
    from recflect.evaluation.running.worker import Worker

T = TypeVar("T")
R = TypeVar("R")
# What a job does with one item. On Ray it is pickled, and shared with the workers once.
Work = Callable[["Worker", T], AsyncIterator[R]]

SECONDS_BETWEEN_FLUSHES = 0.1  # a commit costs as much as writing several traces


class Sink(Generic[T, R]):
    """Where results go. This one keeps them in a list."""

    def __init__(self) -> None:
        self.pending: list[tuple[T, R]] = []

    def add(self, item: T, result: R) -> None:
        self.pending.append((item, result))

    def flush(self) -> None:
        """Make what was added last. It is called several times a second, and however the work ends."""

    def is_stopped(self) -> bool:
        """Whether another process has asked for the work to stop."""
        return False


class Executor(Protocol):
    """Somewhere that items are worked on. It takes `slots` calls of `take` at once to keep it busy."""

    slots: int

    async def ready(self) -> None: ...

    async def take(self, items: Iterator[Any]) -> None: ...


class LocalExecutor(Generic[T, R]):
    def __init__(self, worker: "Worker", work: Work[T, R], deliver: Callable[[T, R], None]) -> None:
        self._worker, self._work, self._deliver = worker, work, deliver
        # At high concurrency, spare items have the next request ready while others are checked and stored.
        self.slots = worker.models.concurrency + worker.models.concurrency // 32 * 8

    async def ready(self) -> None:
        pass

    async def take(self, items: Iterator[T]) -> None:
        for item in items:
            with suppress(BatchWaiting):
                async for result in self._work(self._worker, item):
                    self._deliver(item, result)
            await asyncio.sleep(0)  # an agent with no model never waits, and Ctrl-C is heard only here


async def share(
    executors: Sequence[Executor],
    batches: Iterable[Sequence[T]],
    after_first: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """Deal out the items until none is left. Those of one batch go to one slot.

    With `after_first`, one item goes alone before it is called: a wrong key then costs one call, and the first text is
    not held up by the others. A spent budget ends each slot as it comes to its next text, and is raised at the end.
    """
    left, spent, first_done = iter(batches), list[BudgetError](), asyncio.Event()
    first, unready = [after_first] if after_first else [], set[asyncio.Task[None]]()

    async def within_budget(work: Awaitable[None]) -> None:
        try:
            await work
        except BudgetError as error:
            spent.append(error)

    async def keep_busy(executor: Executor) -> None:
        await executor.ready()
        unready.discard(tasks[executor])
        mine = chain.from_iterable(left)
        if first:
            then = first.pop()
            await executor.take(islice(mine, 1))
            await then()
            first_done.set()
        if after_first:
            await first_done.wait()
        async with asyncio.TaskGroup() as slots:
            for items in (mine, *(chain.from_iterable(left) for _ in range(executor.slots - 1))):
                slots.create_task(within_budget(executor.take(items)))
        for task in unready:  # nothing is left for them
            task.cancel()

    async with asyncio.TaskGroup() as group:
        tasks = {executor: group.create_task(keep_busy(executor)) for executor in executors}
        unready.update(tasks.values())
    if spent:
        raise spent[-1]


async def into(sink: Sink[T, R], work: Awaitable[None]) -> None:
    """Do the work while flushing the sink, and give it up if the sink is stopped."""
    task = asyncio.ensure_future(work)
    try:
        while not task.done() and not sink.is_stopped():
            await asyncio.wait([task], timeout=SECONDS_BETWEEN_FLUSHES)
            sink.flush()
    finally:
        task.cancel()
        await asyncio.wait([task])
        sink.flush()
    if not task.cancelled():
        task.result()


@contextmanager
def first_error() -> Iterator[None]:
    """Of the errors that end a group of tasks, raise the one that the user can act on."""
    try:
        yield
    except ExceptionGroup as errors:
        error = _first(errors.subgroup(RecflectError) or errors)
        if isinstance(error, RecflectError):
            error.__notes__ = []  # LangGraph adds the name and id of its task
        raise error from None


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
