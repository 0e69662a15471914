"""Ctrl-C for a job that runs outside the main thread, where no signal arrives."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from recflect.core.threads import in_thread

T = TypeVar("T")

_current: ContextVar["Interruptible[Any] | None"] = ContextVar("job", default=None)


class Interruptible(Generic[T]):
    """A job in a thread of its own. After `interrupt`, it gets a KeyboardInterrupt from `run_loop` or `checkpoint`."""

    def __init__(self, job: Callable[[], T]) -> None:
        self.interrupted = False
        self.task: asyncio.Task[Any] | None = None
        self.future: Future[T] = in_thread(self._run, job)

    def interrupt(self) -> None:
        self.interrupted = True
        if task := self.task:
            with suppress(RuntimeError):  # its loop has just closed
                task.get_loop().call_soon_threadsafe(task.cancel)

    def _run(self, job: Callable[[], T]) -> T:
        _current.set(self)
        return job()


def checkpoint() -> None:
    """Raise KeyboardInterrupt if this thread's job has been interrupted."""
    if (job := _current.get()) and job.interrupted:
        raise KeyboardInterrupt


def run_loop(work: Coroutine[Any, Any, T], runner: asyncio.Runner | None = None) -> T:
    """Run a coroutine as `asyncio.run` or the runner would, and cancel it if this thread's job is interrupted."""
    job, run = _current.get(), runner.run if runner else asyncio.run

    async def watched(job: Interruptible[Any]) -> T:
        task = job.task = asyncio.ensure_future(work)
        if job.interrupted:
            task.cancel()
        result: T = await task
        return result

    try:
        result: T = run(watched(job) if job else work)
    except asyncio.CancelledError:
        checkpoint()
        raise
    return result
