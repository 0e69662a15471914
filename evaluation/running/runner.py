"""Running a stored run's outstanding cases. Finished traces are committed several times a second."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from recflect.agents.tasks import TASKS
from recflect.core.errors import BudgetError, ModelError, RecflectError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import RESUMABLE_JOBS, Run
from recflect.evaluation.auditing.exam import examine
from recflect.evaluation.running.meter import Meter
from recflect.evaluation.running.pool import Pool, open_pool
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.running.worker import Finished, Plan, Worker
from recflect.models.session import Servers
from recflect.store.store import Store, db_flag

STOP_POLL_SECONDS = 0.5
SECONDS_BETWEEN_COMMITS = 0.1  # a commit costs as much as writing several traces
TOKENS_FOR_REASONING = 8192

Work = Iterator[tuple[int, Case, tuple[str, ...]]]  # a case's id, the case, and the arms that have yet to do it


def generate(store: Store, run: Run, servers: Servers, progress: Progress, ray: str | None = None) -> None:
    """Write, audit and store the run's outstanding cases.

    The caller holds the run's claim, and has joined the cluster `ray`, which a stored run does not remember.
    """
    run = replace(run, settings=run.settings.model_copy(update={"ray": ray}))
    plan, meter = plan_of(store, run), Meter(store, run)
    cache = store.replies if run.settings.cache else None

    async def work() -> None:
        with first_error():
            async with open_pool(plan, servers, cache, progress, meter.answered) as pool:
                await _Runner(store, run, progress, meter).finish(pool)

    run_loop(work())


def plan_of(store: Store, run: Run) -> Plan:
    packs = {arm.pack: store.runs.templates(arm.pack) for arm in run.arms}
    return Plan(run.settings, store.runs.catalogue(run.id), run.arms, packs)


async def until_stopped(store: Store, run: Run, work: Coroutine[object, None, None]) -> None:
    """Do the work, and give it up if another process asks the run to stop."""

    async def stop_asked() -> None:
        while not store.runs.stop_requested(run.id):
            await asyncio.sleep(STOP_POLL_SECONDS)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(work), group.create_task(stop_asked())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()


def require_budget(store: Store, run: Run) -> None:
    if run.settings.budget is not None and store.runs.spent(run.id) >= run.settings.budget:
        raise _budget_spent(store, run)


def _budget_spent(store: Store, run: Run) -> BudgetError:
    spent, budget = store.runs.spent(run.id), run.settings.budget
    return BudgetError(f"The run has spent {spent:.4g} of its budget of {budget:g}. Give a larger --budget.")


class _Runner:
    def __init__(self, store: Store, run: Run, progress: Progress, meter: Meter) -> None:
        self._store, self._run, self._progress, self._meter = store, run, progress, meter
        self._recorder = Recorder(store, run.id, run.settings)
        self._stopped_by_budget = False
        self._finished: list[tuple[int, Case, Finished]] = []
        self._any_finished = asyncio.Event()

    async def finish(self, pool: Pool) -> None:
        """Returns when no case is left, or when another process asks the run to stop."""
        store, run = self._store, self._run
        outstanding = store.traces.outstanding(run.id, [arm.label for arm in run.arms])
        left = sum(len(agents) for _, agents in outstanding)
        self._first_case = outstanding[0][0] if outstanding else None
        self._progress.started(run.id, run.planned - left, run.planned)
        work = ((case_id, store.runs.case(case_id), labels) for case_id, labels in outstanding)
        exam = partial(examine, store, run, pool.models, self._progress) if TASKS[run.settings.task].proves else None
        try:
            async with asyncio.TaskGroup() as group:
                committing = group.create_task(self._keep_committing())
                await until_stopped(store, run, pool.work_through(work, lambda each: each[1], self._take, exam))
                committing.cancel()
        finally:
            self._commit()
        self._recorder.catch_up()
        if self._stopped_by_budget:
            raise _budget_spent(store, run)

    async def _take(self, worker: Worker, work: Work) -> None:
        for case_id, case, labels in work:
            async for done in worker.traces(case, labels, self._progress.step, self._within_budget):
                self._finished.append((case_id, case, done))
                self._any_finished.set()
                if case_id == self._first_case and any(call.reply.crowded_out for call in done.calls):
                    self._stop_for_want_of_tokens()
            if self._stopped_by_budget:
                return

    async def _keep_committing(self) -> None:
        while await self._any_finished.wait():
            self._commit()
            await asyncio.sleep(SECONDS_BETWEEN_COMMITS)

    def _commit(self) -> None:
        finished, self._finished = self._finished, []
        self._any_finished.clear()
        with self._store.transaction() if finished else nullcontext():
            for case_id, case, done in finished:
                self._recorder.record(case_id, case, done.label, done.trace, done.audit, done.measured)
                self._meter.stored(done.calls)
        for _ in finished:
            self._progress.advanced()

    def _stop_for_want_of_tokens(self) -> None:
        """Stop a new run that has the default token limit, before its other cases are paid for and cut off too."""
        run, larger = self._run, f"--max-tokens {TOKENS_FOR_REASONING}"
        if not run.done and run.planned > len(run.arms) and run.settings.max_tokens is None:
            resume = f"recflect resume {run.id} {larger}{db_flag(self._store.path)}"
            raise ModelError(
                "Reasoning left no room for the answer in the first case, so the run has stopped. "
                f"Go on with: {resume if run.job in RESUMABLE_JOBS else f'the same command and {larger}'}"
            )

    def _within_budget(self) -> bool:
        """Whether to start more traces. Those under way are finished, as their calls are paid for already."""
        budget = self._run.settings.budget
        self._stopped_by_budget |= budget is not None and self._store.runs.spent(self._run.id) >= budget
        return not self._stopped_by_budget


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
