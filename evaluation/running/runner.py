"""Running a stored run's outstanding cases. Each trace is committed as it finishes."""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice

from recflect.agents.own.allowance import Allowance
from recflect.agents.tasks import TASKS
from recflect.core.errors import BudgetError, ModelError, RecflectError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.runs import RESUMABLE_JOBS, Run
from recflect.evaluation.auditing.audit import audit, judge_of
from recflect.evaluation.auditing.exam import examine
from recflect.evaluation.running.meter import Meter
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.writing.packs import pack_of
from recflect.evaluation.writing.write import Agent, case_identity, write
from recflect.models.caller import Caller
from recflect.models.session import Models, Servers, connect
from recflect.store.store import Store, db_flag

STOP_POLL_SECONDS = 0.5
SPARE_WORKERS = 8  # for every 32
OBJECTS_BETWEEN_COLLECTIONS = 20_000
TOKENS_FOR_REASONING = 8192

Work = Iterator[tuple[int, tuple[str, ...]]]


def generate(store: Store, run: Run, servers: Servers, progress: Progress) -> None:
    """Write, audit and store the run's outstanding cases. The caller holds the run's claim."""
    meter = Meter(store, run)

    async def work() -> None:
        async with connect(servers, run.settings, progress, meter.answered) as models:
            await _Runner(store, run, models, progress, meter).finish()

    with _less_collecting():
        run_loop(work())


@contextmanager
def _less_collecting() -> Iterator[None]:
    """Collect garbage seldom, or the collector keeps walking the libraries' objects and the calls in flight."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


class _Runner:
    def __init__(self, store: Store, run: Run, models: Models, progress: Progress, meter: Meter) -> None:
        self._meter = meter
        self._store, self._run, self._models, self._progress = store, run, models, progress
        self._task = TASKS[run.settings.task](store.runs.catalogue(run.id), run.settings)
        self._recorder = Recorder(store, run.id, run.settings)
        self._stopped_by_budget = False
        self._arms = {arm.label: arm for arm in run.arms}
        self._agents = {
            arm: Agent.of(
                arm.agent,
                pack_of(store, run, arm),
                self._task,
                models,
                arm.model,
                Allowance(run.settings, meter.answered),
            )
            for arm in run.arms
        }

    async def finish(self) -> None:
        """Returns when no case is left, or when another process asks the run to stop."""
        outstanding = self._store.traces.outstanding(self._run.id, list(self._arms))
        left = sum(len(agents) for _, agents in outstanding)
        self._first_case = outstanding[0][0] if outstanding else None
        self._progress.started(self._run.id, self._run.planned - left, self._run.planned)
        with first_error():
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._work_through(iter(outstanding))),
                    group.create_task(self._stop_asked()),
                ]
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in tasks:
                    task.cancel()
        self._recorder.catch_up()
        if self._stopped_by_budget:
            spent = self._store.runs.spent(self._run.id)
            raise BudgetError(
                f"The run has spent {spent:.4g} of its budget of {self._run.settings.budget:g}. Give a larger --budget."
            )

    async def _work_through(self, work: Work) -> None:
        # One case goes alone: a wrong key costs one call, and the first text is not held up by the others.
        await self._worker(islice(work, 1))
        if self._task.proves:
            await examine(self._store, self._run, self._models, self._progress)
        # The engine's slots share nothing, so one takes all of a user's cases and reads their common start once.
        users = (list(cases) for _, cases in groupby(work, lambda each: self._store.runs.case(each[0]).user))
        embedded = any(model.embedded for model in self._models.actors.values())
        async with asyncio.TaskGroup() as group:
            # At high concurrency, spare workers have the next request ready while others check and store.
            for _ in range(self._models.concurrency + self._models.concurrency // 32 * SPARE_WORKERS):
                group.create_task(self._worker(chain.from_iterable(users) if embedded else work))

    async def _stop_asked(self) -> None:
        while not self._store.runs.stop_requested(self._run.id):
            await asyncio.sleep(STOP_POLL_SECONDS)

    async def _worker(self, work: Work) -> None:
        """Take cases in turn. A case's agents go one by one, to share its first draft and the server's prefix cache."""
        settings = self._run.settings
        for case_id, labels in work:
            case = self._store.runs.case(case_id)
            cache = self._store.replies if settings.cache else None
            identity = case_identity(settings.seed, case)
            caller, judge = Caller(identity, cache), judge_of(self._models, cache, settings, identity)
            for arm in map(self._arms.__getitem__, labels):
                if self._over_budget():
                    return
                on_step = partial(self._progress.step, arm.label, case)
                trace = await write(case, self._agents[arm], caller, settings, on_step)
                audited = await audit(case, trace, self._task, judge)
                self._recorder.record(case_id, case, arm.label, trace, audited)
                self._meter.stored(calls := (*trace.calls, *audited.calls))
                self._progress.advanced()
                if case_id == self._first_case and any(call.reply.crowded_out for call in calls):
                    self._stop_for_want_of_tokens()

    def _stop_for_want_of_tokens(self) -> None:
        """Stop a new run that has the default token limit, before its other cases are paid for and cut off too."""
        run, larger = self._run, f"--max-tokens {TOKENS_FOR_REASONING}"
        if not run.done and run.planned > len(run.arms) and run.settings.max_tokens is None:
            resume = f"recflect resume {run.id} {larger}{db_flag(self._store.path)}"
            raise ModelError(
                "Reasoning left no room for the answer in the first case, so the run has stopped. "
                f"Go on with: {resume if run.job in RESUMABLE_JOBS else f'the same command and {larger}'}"
            )

    def _over_budget(self) -> bool:
        """Whether to start no more traces. Those under way are finished, as their calls are paid for already."""
        budget = self._run.settings.budget
        self._stopped_by_budget = budget is not None and self._store.runs.spent(self._run.id) >= budget
        return self._stopped_by_budget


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
