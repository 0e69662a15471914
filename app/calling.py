"""Running a job for Python code: in a script, in a notebook, or awaited."""

import asyncio
import contextvars
import logging
import warnings
from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from recflect.core.errors import DataWarning
from recflect.core.interruption import Interruptible, checkpoint
from recflect.core.progress import Progress
from recflect.core.threads import callers_loop

T = TypeVar("T")

# How long a stopped job is waited for. One that is still reading its data stops by itself, before any call.
GRACE_SECONDS = 1.0


class Warner(Progress):
    """Turns what was dropped or assumed in the data into Python warnings, and logs other notes."""

    def note(self, message: str) -> None:
        logging.getLogger("recflect").info(message)

    def warn(self, message: str) -> None:
        warnings.warn(message, DataWarning, stacklevel=2)

    def counting(self, what: str, done: int, planned: int) -> None:
        checkpoint()


def blocking(job: Callable[[], T]) -> T:
    """Run a job to its end. A notebook already runs an event loop, so there the job gets a thread of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(job)
    return job()


def _in_thread(job: Callable[[], T]) -> T:
    running, task = Interruptible(job), asyncio.current_task()
    cancelled = task.cancelling() if task else 0
    try:
        while not wait([running.future], timeout=0.1).done:
            # Under asyncio.run, Ctrl-C raises nothing: it cancels the task that this call is blocking.
            if task and task.cancelling() > cancelled:
                raise asyncio.CancelledError
    except BaseException as stop:
        running.interrupt()
        if wait([running.future], timeout=GRACE_SECONDS).done:
            stop.__notes__ = getattr(running.future.exception(), "__notes__", [])
        raise
    return running.future.result()


async def awaited(job: Callable[[], T]) -> T:
    """Run a job without blocking this loop, in which the user's async agents run. Cancelling stops it resumably."""
    context = contextvars.copy_context()
    context.run(callers_loop.set, asyncio.get_running_loop())
    running = context.run(Interruptible, job)
    try:
        return await asyncio.wrap_future(running.future)
    except asyncio.CancelledError:
        running.interrupt()
        await asyncio.to_thread(wait, [running.future], GRACE_SECONDS)
        raise
