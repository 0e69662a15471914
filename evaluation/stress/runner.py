"""Running the searches that a stored run has left."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from recflect.agents.specs import resolve_agent
from recflect.core.errors import InputError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.runs import Run
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.cases.subjects import Subject
from recflect.evaluation.running.meter import Meter
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.running.runner import first_error, plan_of, until_stopped
from recflect.evaluation.running.worker import LocalWorker
from recflect.evaluation.stress.proposals import Proposals
from recflect.evaluation.stress.search import Searcher
from recflect.evaluation.stress.trials import Context, Trials
from recflect.models.session import Servers, connect
from recflect.store.store import Store

Left = dict[str, list[str]]  # by user, the agents whose search is not finished


def searches_left(store: Store, run: Run) -> Left:
    """A search that met a server's failure is not finished."""
    finished = {(each.user, each.agent) for each in store.searches.of(run.id)}
    finished -= {(each.user, each.agent) for each in store.traces.results(run.id) if each.status == "error"}
    users = dict.fromkeys(user for _, user, _ in store.runs.case_keys(run.id))
    left = {user: [arm.label for arm in run.arms if (user, arm.label) not in finished] for user in users}
    return {user: labels for user, labels in left.items() if labels}


def search_all(store: Store, run: Run, dataset: Dataset, servers: Servers, progress: Progress) -> None:
    """The caller holds the run's claim."""
    meter, settings = Meter(store, run), run.settings
    maker, recorder = CaseMaker(dataset, settings), Recorder(store, run.id, settings)

    async def work() -> None:
        with first_error():
            async with connect(servers, settings, progress, meter.answered) as models:
                worker = LocalWorker(
                    plan_of(store, run), models, store.replies if settings.cache else None, meter.answered
                )
                runner = _Runner(Context(store, run, maker, worker, recorder, meter, progress), dataset)
                await until_stopped(store, run, runner.finish())

    run_loop(work())


class _Runner:
    def __init__(self, shared: Context, dataset: Dataset) -> None:
        self._shared, self._store, self._run, self._data = shared, shared.store, shared.run, dataset
        self._case_ids = defaultdict[str, list[int]](list)
        for case_id, user, _ in self._store.runs.case_keys(self._run.id):
            self._case_ids[user].append(case_id)
        self._left = searches_left(self._store, self._run)
        self._searches_left = sum(map(len, self._left.values()))

    async def finish(self) -> None:
        self._count()
        users = iter(self._left)
        # The first text goes alone, so that a wrong key costs one call.
        for user in islice(self._left, 1):
            await Trials(self._shared, self._subject(user), self._case_ids[user]).ask(self._left[user][0], (), 0)
        async with asyncio.TaskGroup() as group:
            for _ in range(self._shared.worker.cases_at_once):
                group.create_task(self._worker(users))

    async def _worker(self, users: Iterator[str]) -> None:
        settings = self._run.settings
        most_calls = {arm.label: resolve_agent(arm.agent).most_calls(settings) for arm in self._run.arms}
        for user in users:
            subject = self._subject(user)
            trials = Trials(self._shared, subject, self._case_ids[user])
            for label in self._left[user]:
                proposals = Proposals(trials.clean.inputs, self._shared.maker.sampler(subject, "stress"))
                searcher = Searcher(partial(trials.ask, label), settings.calls, most_calls[label], settings.breaks)
                search = await searcher.search(proposals.random if settings.strategy == "random" else proposals.guided)
                self._store.searches.save(self._run.id, search)
                self._searches_left -= 1
                self._count()

    def _subject(self, user: str) -> Subject:
        """Edits draw on the data, so it must be what the stored case was made from."""
        data, clean = self._data, self._store.runs.case(self._case_ids[user][0])
        known = user in data.user_index and clean.item.id in data.index_of
        subject = self._shared.maker.subject(data.user_index[user], clean.item) if known else None
        if subject is None or subject.inputs.history != clean.history:
            raise InputError(
                f"User {user} has another history in {data.name} than run {self._run.id} began with. "
                "Put the data back as it was, or start again with: recflect stress"
            )
        return subject

    def _count(self) -> None:
        """Plan more texts than the searches can take, so that the run is complete only when the last has ended."""
        planned = len(self._case_ids) * len(self._run.arms)
        self._store.searches.set_texts_left(self._run.id, self._searches_left * (self._run.settings.calls + 1))
        self._shared.progress.counting("Searches", planned - self._searches_left, planned)
