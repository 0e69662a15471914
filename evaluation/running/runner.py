"""What one command holds while it works: the store, the models, the budget, and the loop that uses them."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from recflect.core.errors import BatchWaiting, InputError
from recflect.core.interruption import run_loop
from recflect.core.options.data import DataOptions
from recflect.core.progress import Progress
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.data.private import public_log
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.distributed.cluster import check_cluster, joined
from recflect.evaluation.running.loop import Executor, LocalExecutor, R, Sink, T, Work, first_error, into, share
from recflect.models.batch.requests import BatchFiles
from recflect.models.session import Models, Servers, connect, start_servers
from recflect.store.replies import Replies
from recflect.store.store import Store, db_flag

if TYPE_CHECKING:
    from recflect.data.dataset import Dataset
    from recflect.evaluation.running.worker import Worker


class Runner:
    """Each thing is opened when it is first needed, so that bad input is refused before anything slow happens.

    `job` is the name that the command was started by. `stages` are the runs that it has made, and `earlier` those that
    it made before it was stopped and has not come to again.
    """

    def __init__(self, db: str, job: str, settings: Settings, progress: Progress, earlier: Sequence[Run] = ()) -> None:
        self.db, self.job, self.settings, self.progress = db, job, settings, progress
        self.stages, self.earlier = list[Run](), list(earlier)
        self.gates: Sequence[Sequence[str]] = (), ()  # under and over, to be stored for `resume`
        self.budget = Budget(settings, progress, sum(run.spent for run in earlier))
        if settings.batch_file and (settings.ray or not settings.cache):
            raise InputError(
                "A batch file is written here, and answered through the cache. Leave out --ray and --no-cache."
            )
        check_cluster(settings)
        self._opened, self._has_begun = ExitStack(), False
        self._dataset: Dataset | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._opened.__exit__(*exception)

    @cached_property
    def store(self) -> Store:
        return self._opened.enter_context(Store(self.db, create=True))

    @cached_property
    def replies(self) -> Replies | None:
        """Under --no-cache, a store that is open anyway takes the new replies in place of the old."""
        if not (self.settings.needs_model or self.settings.judge_model):
            return None
        if self.settings.cache:
            return self.store.replies
        return self.store.replies.fresh() if "store" in vars(self) else None

    @cached_property
    def servers(self) -> Servers:
        """The models' servers, with any engine started and any cluster joined."""
        servers = self._opened.enter_context(start_servers(self.settings, self.progress))
        self._opened.enter_context(joined(self.settings.ray))
        if servers.endpoints and self.replies and not self.settings.batch_file:
            servers = self.wait(servers.as_served(self.store.replies, self.store.replies.fresh()))
        return servers

    @cached_property
    def models(self) -> Models:
        """This process's own clients. With workers on Ray, they serve only for exams."""
        opening = connect(self.servers, self.settings, self.progress, self.budget.charge, batch=self.batch)
        models = self.wait((clients := AsyncExitStack()).enter_async_context(opening))
        self._opened.callback(lambda: self._loop.run(clients.aclose()))
        return models

    def dataset(self, options: DataOptions) -> "Dataset":
        """The command's data, read once, and without its private rows. The user is told how it was read."""
        from recflect.data.load import load_dataset

        if self._dataset is None:
            self._dataset = public_log(load_dataset(options), self.settings.policy)
            if self._dataset.reading:
                self.progress.note(self._dataset.summary())
            for warning in self._dataset.warnings:
                self.progress.warn(warning)
        return self._dataset

    def wait(self, work: Coroutine[Any, Any, R]) -> R:
        """Run a coroutine in the command's event loop, the only one in which its clients work."""
        with first_error():
            return run_loop(work, self._loop)

    def worker(self, plan: Plan) -> "Worker":
        # Importing LangGraph takes seconds, which a mistyped file name should not have to wait for.
        from recflect.evaluation.running.worker import Worker

        return Worker(plan, self.models, self.replies, self.budget, self.progress, self.replies)

    def work_through(
        self,
        plan: Plan,
        batches: Iterable[Sequence[T]],
        work: Work[T, R],
        sink: Sink[T, R],
        after_first: Callable[["Worker"], Awaitable[None]] | None = None,
    ) -> None:
        """Do the `work` on each item, until none is left, the budget is spent or the sink is stopped.

        With a batch file, each item goes as far as the cache takes it, and then the wait is raised.
        """
        worker, is_first, self._has_begun = self.worker(plan), not self._has_begun, True

        async def begun() -> None:
            if after_first:
                with suppress(BatchWaiting):
                    await after_first(worker)

        async def everywhere() -> None:
            async with AsyncExitStack() as stack:
                executors: Sequence[Executor] = [LocalExecutor(worker, work, sink.add)]
                if (self.settings.ray or self.batch) and worker.task.proves:
                    with suppress(BatchWaiting):
                        await worker.sit_exams()  # before any worker or wave needs the result
                if self.settings.ray:
                    from recflect.evaluation.running.distributed.driver import remote_executors

                    examined = replace(plan, exams=worker.examiner.answers)
                    executors = await stack.enter_async_context(remote_executors(self, examined, work, sink.add))
                await share(executors, batches, begun if is_first or after_first else None)

        self.wait(into(sink, everywhere()))
        if self.batch and self.batch.files:
            written = ", ".join(
                f"{counted(file.requests, 'request')} for {model} in {file.path}" for file, model in self.batch.files
            )
            raise BatchWaiting(
                f"Nothing was sent. There are {written}.\nHave them answered, and then run: "
                f"recflect batch load RESULTS{db_flag(self.db)}\nThe same command then goes on."
            )

    @cached_property
    def batch(self) -> BatchFiles | None:
        if not self.settings.batch_file:
            return None
        return self._opened.enter_context(
            closing(BatchFiles(self.settings.batch_file, self.store.replies, self.budget.reserve))
        )

    @cached_property
    def _loop(self) -> asyncio.Runner:
        return self._opened.enter_context(asyncio.Runner())
