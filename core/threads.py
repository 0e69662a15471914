"""Threads that never hold up the program's exit, for code that may not return, such as the user's own."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(function: Callable[..., T], *arguments: Any, **keywords: Any) -> Future[T]:
    """Call a function at once in a new daemon thread, with the caller's context variables."""
    future: Future[T] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments, **keywords))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(call,), daemon=True).start()
    return future


class _Unqueued(ThreadPoolExecutor):
    """Gives each call a thread. In a pool, a call's time limit would run while it waits for one."""

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        return in_thread(function, *arguments, **keywords)


class LoopThread:
    """An event loop in a daemon thread. Any thread, or any other loop, may hand it work."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(_Unqueued())
        self._ended = in_thread(self._run)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Start the work, with none of the caller's context variables. Cancelling the future cancels it."""
        return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, self.loop)

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._ended.result()

    def _run(self) -> None:
        while not self.loop.is_closed():
            # asyncio lets sys.exit() in one task end the loop for all. That task has failed; the others go on.
            with suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()
                self.loop.close()


_creating = threading.Lock()
callers_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("loop", default=None)


def loop_for_users_code() -> asyncio.AbstractEventLoop:
    """The loop that awaited Recflect, or else one that lasts as long as the process.

    An async client works only in the loop that first used it, and the user's may outlive a run.
    """
    with _creating:
        return callers_loop.get() or _lasting(os.getpid()).loop


@cache
def _lasting(process: int) -> LoopThread:
    return LoopThread()
