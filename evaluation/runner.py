"""Running a stored run's outstanding cases. Each trace is committed as it finishes."""

import asyncio
from collections.abc import Iterator
from functools import partial
from itertools import islice

from recflect.agents.explanation.task import Explanation
from recflect.agents.graph import run_agent
from recflect.agents.own import run_own_agent
from recflect.agents.specs import AGENTS
from recflect.agents.state import Context
from recflect.core.errors import RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Arm, Run
from recflect.core.seeds import digest
from recflect.core.settings import is_own_agent
from recflect.core.trace import Trace
from recflect.evaluation.judge import Judge
from recflect.models.caller import Caller
from recflect.models.session import Models, Servers, connect
from recflect.prompts.pack import Pack
from recflect.store.store import Store

STOP_POLL_SECONDS = 0.5

Work = Iterator[tuple[int, tuple[str, ...]]]


def generate(store: Store, run: Run, servers: Servers, progress: Progress) -> None:
    """The caller holds the run's claim."""

    async def work() -> None:
        async with connect(servers, run.settings, progress) as models:
            await _Runner(store, run, models, progress).finish()

    asyncio.run(work())


class _Runner:
    def __init__(self, store: Store, run: Run, models: Models, progress: Progress) -> None:
        self._store, self._run, self._models, self._progress = store, run, models, progress
        self._task = Explanation(store.runs.catalogue(run.id))
        self._judge = Judge(store, run.id, self._task, run.settings)
        self._arms = {arm.label: arm for arm in run.arms}
        self._packs = {arm.pack: Pack(arm.pack_name, store.runs.templates(arm.pack)) for arm in run.arms}

    async def finish(self) -> None:
        """Returns when no case is left, or when another process asks the run to stop."""
        outstanding = self._store.traces.outstanding(self._run.id, list(self._arms))
        left = sum(len(agents) for _, agents in outstanding)
        self._progress.started(self._run.id, self._run.planned - left, self._run.planned)
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._work_through(iter(outstanding))),
                    group.create_task(self._stop_asked()),
                ]
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as errors:
            raise _first(errors.subgroup(RecflectError) or errors) from None
        self._judge.catch_up()

    async def _work_through(self, work: Work) -> None:
        # One case goes alone: a wrong key costs one call, and the first text is not held up by the others.
        await self._worker(islice(work, 1))
        async with asyncio.TaskGroup() as group:
            for _ in range(self._models.concurrency):
                group.create_task(self._worker(work))

    async def _stop_asked(self) -> None:
        while not self._store.runs.stop_requested(self._run.id):
            await asyncio.sleep(STOP_POLL_SECONDS)

    async def _worker(self, work: Work) -> None:
        """A case's agents go one after another, so they share its first draft and the server's prefix cache."""
        settings = self._run.settings
        for case_id, labels in work:
            case = self._store.runs.case(case_id)
            identity = digest(settings.seed, case.user, case.kind, case.severity)
            caller = Caller(identity, self._store.replies if settings.cache else None)
            for label in labels:
                self._judge.record(case_id, case, label, await self._trace(self._arms[label], case, caller))
                self._progress.advanced()

    async def _trace(self, arm: Arm, case: Case, caller: Caller) -> Trace:
        settings = self._run.settings
        if is_own_agent(arm.agent):
            trace = await run_own_agent(arm.agent, case.brief, self._task, caller.seed(), settings.timeout)
            self._progress.step(arm.label, case, trace.steps[0])
            return trace
        actor = self._models.actors[arm.model]
        context = Context(
            brief=case.brief,
            task=self._task,
            spec=AGENTS[arm.agent],
            pack=self._packs[arm.pack],
            actor=actor,
            reflector=self._models.reflector or actor,
            caller=caller,
            settings=settings,
            on_step=partial(self._progress.step, arm.label, case),
        )
        return await run_agent(context)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
