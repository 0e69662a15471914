"""`recflect.Explainer`: the agent and pack that you chose, inside your own program."""

import asyncio
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from recflect.calling import Warner
from recflect.checking import ItemLike, RowLike
from recflect.checks.readers import reader_named
from recflect.checks.rules import chosen_rules
from recflect.core.errors import BudgetError, InputError, ModelError, RecflectError
from recflect.core.options.base import never
from recflect.core.options.metrics import MetricOptions
from recflect.core.records import CLEAN, Case
from recflect.core.registry import lent
from recflect.core.settings import Settings
from recflect.core.text import whole_characters
from recflect.core.threads import LoopThread, callers_loop, in_thread
from recflect.core.trace import Step
from recflect.data.plain import catalogue_of, columns_from, inputs_from
from recflect.data.private import public_inputs
from recflect.evaluation.running.arms import Plan, check_agents, require_one_arm
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.packs import load_packs, notices
from recflect.evaluation.running.policy import check_policy
from recflect.evaluation.running.serving import Explanation
from recflect.evaluation.running.worker import Worker
from recflect.models.session import Servers, connect, start_servers
from recflect.store.store import DEFAULT_DB

# Callers are waiting, so they queue at the server, whose rate limit lowers this, rather than here.
REMOTE_CONCURRENCY = 256


class ExplainerSettings(Settings):
    window: int = Field(20, ge=1, le=500)
    cache: bool = False

    def unused(self) -> Mapping[str, str]:
        caching = {"cache": "as it caches nothing"} if self.cache else {}
        return {**super().unused(), **never("task", "ray", "batch_file", *MetricOptions.model_fields), **caching}


class Explainer:
    """Explains recommendations from histories in memory. It writes no file and keeps one model client for all calls.

    Any number of threads and event loops may share it. Use it in `with` or `async with`; otherwise it opens at the
    first call, and `close` ends it. `settings` are the model, writing and checking flags of `compare`.
    `db` is opened, and so migrated, only if `prompts` names a stored version.
    """

    def __init__(
        self,
        *,
        model: str | None = None,
        base_url: str | None = None,
        agent: str | Callable[..., Any] | Any = "reflective",
        prompts: str | Path | None = None,
        scale: Sequence[float] = (1, 5),
        deadline: float | None = None,
        catalogue: Iterable[str] = (),
        exams: Mapping[str, str] | None = None,
        db: str | Path = DEFAULT_DB,
        **settings: Any,
    ) -> None:
        if "agents" in settings:
            raise InputError("An Explainer has no use for agents. Give its one agent as agent=.")
        # Its Python objects are known by reference only for as long as it lasts.
        self._lent = ExitStack()
        weakref.finalize(self, self._lent.close)
        given = {**settings, "model": model, "base_url": base_url, "agents": [agent], "prompts": prompts}
        given |= {name: self._lent.enter_context(lent(given.get(name))) for name in ("agents", "rules")}
        self._settings = ExplainerSettings.of(given, taker="An Explainer")
        require_one_arm(self._settings, "An Explainer")
        check_agents(self._settings)
        chosen_rules(self._settings)
        reader_named(self._settings.reader)
        check_policy(self._settings)
        self._budget = Budget(self._settings, Warner())
        packs = load_packs(str(db), self._settings, None)
        for notice in notices(packs):
            Warner().warn(notice)
        self._plan = Plan.of(self._settings, catalogue_of(catalogue), packs)
        self._plan = replace(self._plan, exams=_exams(exams or {}))
        self._scale, self._deadline = scale, _seconds(deadline)
        self._opened_in: int | None = None
        self._opening, self._stack = threading.Lock(), ExitStack()
        self._submitting, self._calls = threading.Lock(), set[asyncio.Task[Any]]()
        self._thread: LoopThread | None = None
        self._closed = False

    @property
    def spent(self) -> float:
        """The cost of the explanations so far, at the `price` given."""
        return self._budget.spent

    @property
    def exams(self) -> dict[str, str]:
        """What its models answered in their exams. Give it to another Explainer as `exams`, and they sit none."""
        return dict(self._worker.examiner.answers if self._thread else self._plan.exams)

    def explain(
        self,
        history: Iterable[RowLike],
        item: ItemLike,
        scale: Sequence[float] | None = None,
        *,
        user: Mapping[str, Any] | str | int | None = None,
        deadline: float | None = None,
        previous: Explanation | str | None = None,
    ) -> Explanation:
        """Explain `item` from the latest `window` rows of `history`, within `deadline` seconds.

        `user` is an id, or a dict with `id` and whatever else the prompts use. A failed or late answer is a result
        that is not `safe`. Only what would fail every call raises, such as a refused key.

        A `previous` text stands if it still holds, and is mended if it can be. Give the earlier result itself, if you
        have it: it knows which rows the text rested on.
        """
        case = self._case(history, item, scale, user)
        self._open()
        future = self._submit(case, previous, deadline, None)
        try:
            return future.result()
        except CancelledError:
            raise _closed() from None
        finally:
            future.cancel()

    async def aexplain(
        self,
        history: Iterable[RowLike],
        item: ItemLike,
        scale: Sequence[float] | None = None,
        *,
        user: Mapping[str, Any] | str | int | None = None,
        deadline: float | None = None,
        previous: Explanation | str | None = None,
    ) -> Explanation:
        """`explain`, awaited. Cancelling it drops its request, and leaves other calls alone."""
        case = self._case(history, item, scale, user)
        if self._thread is None or self._is_forked:
            await self.__aenter__()
        try:
            return await asyncio.wrap_future(self._submit(case, previous, deadline, asyncio.get_running_loop()))
        except asyncio.CancelledError:
            if self._closed and (task := asyncio.current_task()) and not task.cancelling():
                raise _closed() from None
            raise

    def close(self) -> None:
        """End the calls in flight, the client, and the embedded engine if there is one."""
        if self._is_forked:
            return  # they are the parent's
        with self._opening:
            with self._submitting:
                self._closed = True
            self._stack.close()

    async def aclose(self) -> None:
        await asyncio.wrap_future(in_thread(self.close))

    def __enter__(self) -> Self:
        self._open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await asyncio.wrap_future(in_thread(self._open))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    @property
    def _is_forked(self) -> bool:
        return self._opened_in not in (None, os.getpid())

    def _open(self) -> None:
        """The client lives in a loop of its own, because it works only in the loop that made it."""
        if self._is_forked:
            raise RecflectError(
                "This Explainer was opened before the process forked, and its thread stayed behind. "
                "Open it in each worker, or leave it to open at its first call there."
            )
        with self._opening, ExitStack() as stack:
            if self._thread or self._closed:
                return
            servers = stack.enter_context(start_servers(self._settings, Warner()))
            thread, clients = LoopThread(), AsyncExitStack()
            stack.callback(thread.close)
            stack.callback(lambda: thread.submit(self._disconnect(clients)).result())
            thread.submit(self._connect(servers, clients)).result()
            self._thread, self._stack, self._opened_in = thread, stack.pop_all(), os.getpid()

    async def _connect(self, servers: Servers, clients: AsyncExitStack) -> None:
        settings = self._settings
        if not any(each.embedded for each in (*servers.actors.values(), servers.reflector, servers.judge) if each):
            settings = settings.changed(concurrency=settings.concurrency or REMOTE_CONCURRENCY)
        models = await clients.enter_async_context(connect(servers, settings, Warner(), self._budget.charge))
        self._worker = Worker(self._plan, models, None, self._budget, Warner())
        with suppress(ModelError, BudgetError):  # the first call tries again, and raises
            await self._worker.sit_exams()

    async def _disconnect(self, clients: AsyncExitStack) -> None:
        for call in (calls := list(self._calls)):
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await clients.aclose()

    def _case(self, history: Any, item: Any, scale: Any, user: Any) -> Case:
        inputs = public_inputs(
            inputs_from(history, item, self._scale if scale is None else scale), self._settings.policy
        )
        profile = dict(columns_from(user if isinstance(user, Mapping) else {"id": user}))
        who, inputs = profile.pop("id", ""), inputs.within(self._settings.window)
        return Case(who, CLEAN, 0, replace(inputs, profile=tuple(profile.items()), user=who))

    def _submit(
        self, case: Case, previous: Any, deadline: float | None, loop: asyncio.AbstractEventLoop | None
    ) -> Future[Explanation]:
        seconds, before = _seconds(deadline) or self._deadline, _previous(previous)
        with self._submitting:
            if self._closed or self._thread is None:
                raise _closed()
            return self._thread.submit(self._explain(case, before, seconds and time.monotonic() + seconds, loop))

    async def _explain(
        self, case: Case, previous: Step | None, until: float | None, loop: asyncio.AbstractEventLoop | None
    ) -> Explanation:
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        callers_loop.set(loop)
        return await self._worker.explain(case, until, previous)


def _seconds(deadline: float | None) -> float | None:
    if deadline is not None and not (isinstance(deadline, int | float) and deadline > 0):
        raise InputError(f"Bad deadline {deadline!r}. Give a number of seconds above 0.")
    return deadline


def _previous(given: Any) -> Step | None:
    text, basis = (given.text, given.basis) if isinstance(given, Explanation) else ("" if given is None else given, "")
    if not isinstance(text, str):
        raise InputError(f"Bad previous, of type {type(given).__name__}. Give an earlier Explanation, or its text.")
    return Step("previous", whole_characters(text), saved=basis) if text.strip() else None


def _exams(given: Any) -> dict[str, str]:
    if not (isinstance(given, Mapping) and all(re.fullmatch("[sfu-]+", str(each)) for each in given.values())):
        raise InputError("Bad exams. Give the `exams` of an earlier Explainer, or none.")
    return dict(given)


def _closed() -> RecflectError:
    return RecflectError("The Explainer is closed. Keep it open for as long as it is used, or make another.")
