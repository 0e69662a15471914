"""`recflect.Explainer`: the agent and pack that you chose, inside your own program."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from recflect.agents.own.allowance import Allowance
from recflect.agents.tasks import TASKS
from recflect.calling import Warner
from recflect.checking import ItemLike, RowLike
from recflect.core.errors import BudgetError, InputError, RecflectError
from recflect.core.options.checking import CheckOptions
from recflect.core.options.models import ModelOptions
from recflect.core.options.writing import WritingOptions
from recflect.core.records import CLEAN, Case, Catalogue
from recflect.core.settings import make_settings
from recflect.core.text import require_known
from recflect.core.threads import LoopThread, callers_loop, in_thread
from recflect.data.plain import columns_from, inputs_from
from recflect.evaluation.auditing.audit import judge_of
from recflect.evaluation.running.arms import check_agents, check_budget, require_one_arm
from recflect.evaluation.writing.packs import load_packs
from recflect.evaluation.writing.serving import Explanation, explain
from recflect.evaluation.writing.write import Agent, case_identity
from recflect.models.caller import Caller
from recflect.models.session import Servers, connect, start_servers

# Callers are waiting, so they queue at the server, whose rate limit lowers this, rather than here.
REMOTE_CONCURRENCY = 256
_SETTINGS = sorted(
    {*ModelOptions.model_fields, *WritingOptions.model_fields, *CheckOptions.model_fields, "seed", "window"}
)


class Explainer:
    """Explains recommendations from histories in memory. It writes no file and keeps one model client for all calls.

    Any number of threads and event loops may share it. Use it in `with` or `async with`; otherwise it opens at the
    first call, and `close` ends it. `settings` are the model, writing and checking flags of `compare`.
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
        **settings: Any,
    ) -> None:
        for name in settings:
            require_known("setting of an Explainer:", name, _SETTINGS)
        chosen = {"model": model, "base_url": base_url, "agents": [agent], "prompts": prompts}
        self._settings = make_settings({**settings, **chosen})
        require_one_arm(self._settings, "An Explainer")
        check_agents(self._settings)
        check_budget(self._settings)
        [self._pack] = load_packs(self._settings, None)
        self._task = TASKS[self._settings.task](Catalogue(tuple(catalogue)), self._settings)
        self._scale, self._deadline, self._spent = scale, _seconds(deadline), 0.0
        self._opening, self._stack = threading.Lock(), ExitStack()
        self._submitting, self._calls = threading.Lock(), set[asyncio.Task[Any]]()
        self._thread: LoopThread | None = None
        self._closed = False

    @property
    def spent(self) -> float:
        """The cost of the explanations so far, at the `price` given."""
        return self._spent

    def explain(
        self,
        history: Iterable[RowLike],
        item: ItemLike,
        scale: Sequence[float] | None = None,
        *,
        user: Mapping[str, Any] | str | int | None = None,
        deadline: float | None = None,
    ) -> Explanation:
        """Explain `item` from the latest `window` rows of `history`, within `deadline` seconds.

        `user` is an id, or a dict with `id` and whatever else the prompts use. A failed or late answer is a result
        that is not `safe`. Only what would fail every call raises, such as a refused key.
        """
        case = self._case(history, item, scale, user)
        self._open()
        future = self._submit(case, deadline, None)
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
    ) -> Explanation:
        """`explain`, awaited. Cancelling it drops its request, and leaves other calls alone."""
        case = self._case(history, item, scale, user)
        if self._thread is None:
            await self.__aenter__()
        try:
            return await asyncio.wrap_future(self._submit(case, deadline, asyncio.get_running_loop()))
        except asyncio.CancelledError:
            if self._closed and (task := asyncio.current_task()) and not task.cancelling():
                raise _closed() from None
            raise

    def close(self) -> None:
        """End the calls in flight, the client, and the embedded engine if there is one."""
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

    def _open(self) -> None:
        """The client lives in a loop of its own, because it works only in the loop that made it."""
        with self._opening, ExitStack() as stack:
            if self._thread or self._closed:
                return
            servers = stack.enter_context(start_servers(self._settings, Warner()))
            thread, clients = LoopThread(), AsyncExitStack()
            stack.callback(thread.close)
            stack.callback(lambda: thread.submit(self._disconnect(clients)).result())
            thread.submit(self._connect(servers, clients)).result()
            self._thread, self._stack = thread, stack.pop_all()

    async def _connect(self, servers: Servers, clients: AsyncExitStack) -> None:
        settings = self._settings
        if not any(each.embedded for each in (*servers.actors.values(), servers.reflector, servers.judge) if each):
            settings = settings.with_defaults(concurrency=REMOTE_CONCURRENCY)
        self._models = await clients.enter_async_context(connect(servers, settings, Warner()))
        self._agent = Agent.of(
            settings.agents[0], self._pack, self._task, self._models, settings.model[0], Allowance(settings)
        )

    async def _disconnect(self, clients: AsyncExitStack) -> None:
        for call in (calls := list(self._calls)):
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await clients.aclose()

    def _case(self, history: Any, item: Any, scale: Any, user: Any) -> Case:
        inputs = inputs_from(history, item, self._scale if scale is None else scale)
        profile = dict(columns_from(user if isinstance(user, Mapping) else {"id": user}))
        who, rows = profile.pop("id", ""), inputs.history[-self._settings.window :]
        return Case(who, CLEAN, 0, replace(inputs, history=rows, profile=tuple(profile.items()), user=who))

    def _submit(
        self, case: Case, deadline: float | None, loop: asyncio.AbstractEventLoop | None
    ) -> Future[Explanation]:
        seconds, budget = _seconds(deadline) or self._deadline, self._settings.budget
        if budget and self._spent >= budget:
            raise BudgetError(f"The Explainer has spent its budget of {budget:g}. Make another with a larger one.")
        with self._submitting:
            if self._closed or self._thread is None:
                raise _closed()
            return self._thread.submit(self._explain(case, seconds and time.monotonic() + seconds, loop))

    async def _explain(self, case: Case, until: float | None, loop: asyncio.AbstractEventLoop | None) -> Explanation:
        settings, task = self._settings, asyncio.current_task()
        assert task
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        callers_loop.set(loop)
        caller, judge = Caller(case_identity(settings.seed, case), None), judge_of(self._models, None, settings)
        result = await explain(case, self._agent, caller, judge, settings, settings.prices, until)
        self._spent += result.cost
        return result


def _seconds(deadline: float | None) -> float | None:
    if deadline is not None and not (isinstance(deadline, int | float) and deadline > 0):
        raise InputError(f"Bad deadline {deadline!r}. Give a number of seconds above 0.")
    return deadline


def _closed() -> RecflectError:
    return RecflectError("The Explainer is closed. Keep it open for as long as it is used, or make another.")
