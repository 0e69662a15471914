"""Running the searches that a stored run has left."""

from collections.abc import AsyncIterator
from functools import partial

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.runs import Run
from recflect.core.stress import Search
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.stress.job import StressSettings
from recflect.evaluation.jobs.stress.proposals import Proposals
from recflect.evaluation.jobs.stress.search import Searcher
from recflect.evaluation.jobs.stress.trials import Trials
from recflect.evaluation.jobs.suite.saving import save_counterexamples
from recflect.evaluation.running.loop import Sink
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import plan_of
from recflect.evaluation.running.worker import Worker
from recflect.store.store import Store

Left = tuple[str, list[str]]  # a user, and the agents whose search of them is not finished


def finish_searches(runner: Runner, run: Run) -> None:
    """Unlike a grid, searches need the data again."""
    store, settings, left = runner.store, run.settings.part(StressSettings), _searches_left(runner.store, run)
    is_whole = (not left and run.status == "complete") or _search(runner, run, settings, left)
    if settings.out and is_whole:
        runner.progress.note(save_counterexamples(store, run, settings.out))


def _search(runner: Runner, run: Run, settings: StressSettings, left: list[Left]) -> bool:
    """Returns whether every search has ended."""
    store = runner.store
    searches = _Searches(store, run, runner.progress, sum(len(labels) for _, labels in left))
    try:
        searches.draw_from(runner.dataset(settings))
    except InputError as error:
        error.add_note("A search draws its edits from the data. Go on in the folder where the run began.")
        raise
    runner.progress.note(f"Run {run.id}: up to {settings.calls} calls a search. Ctrl-C stops it and loses nothing.")
    # With no agent to search, the first item asks only for its user's clean text. It goes alone.
    items: list[Left] = [*((user, []) for user, _ in left[:1]), *left]
    runner.work_through(plan_of(store, run), ([item] for item in items), searches.search, searches)
    return not searches.left


def _searches_left(store: Store, run: Run) -> list[Left]:
    """A search that met a server's failure is not finished."""
    finished = {(each.user, each.agent) for each in store.searches.of(run.id)}
    finished -= {(each.user, each.agent) for each in store.traces.results(run.id) if each.status == "error"}
    users = dict.fromkeys(user for _, user, _ in store.runs.case_keys(run.id))
    left = {user: [arm.label for arm in run.arms if (user, arm.label) not in finished] for user in users}
    return [(user, labels) for user, labels in left.items() if labels]


class _Searches(Sink[Left, Search]):
    def __init__(self, store: Store, run: Run, progress: Progress, left: int) -> None:
        super().__init__()
        self._store, self._run, self._progress, self.left = store, run, progress, left
        self._settings, self._recorder = run.settings.part(StressSettings), Recorder(store, run, progress)
        self._users = len({user for _, user, _ in store.runs.case_keys(run.id)})
        self._count()

    def draw_from(self, dataset: Dataset) -> None:
        self._data, self._maker = dataset, CaseMaker(dataset, self._settings)

    async def search(self, worker: Worker, item: Left) -> AsyncIterator[Search]:
        (user, labels), settings = item, self._settings
        trials = Trials(self._store, self._run, worker, self._recorder, self._maker, self._data, user)
        if not labels:
            await trials.ask(self._run.arms[0].label, (), 0)
        for label in labels:
            proposals = Proposals(trials.clean.inputs, self._maker.sampler(trials.subject, "stress"))
            most_calls = worker.agent(label).spec.most_calls(settings)
            searcher = Searcher(partial(trials.ask, label), settings.calls, most_calls, settings.breaks)
            yield await searcher.search(proposals.random if settings.strategy == "random" else proposals.guided)

    def add(self, item: Left, result: Search) -> None:
        self._store.searches.save(self._run.id, result)
        self.left -= 1
        self._count()

    def is_stopped(self) -> bool:
        return self._recorder.is_stopped()

    def _count(self) -> None:
        """Plan more texts than the searches can take, so that the run is complete only when the last has ended."""
        planned = self._users * len(self._run.arms)
        self._store.searches.set_texts_left(self._run.id, self.left * (self._settings.calls + 1))
        self._progress.counting("Searches", planned - self.left, planned)
