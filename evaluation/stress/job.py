"""`recflect stress`: planning a run of searches, and finishing one."""

from collections.abc import Iterable, Sequence
from itertools import islice

from recflect.agents.specs import resolve_agent
from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.records import CLEAN, Case
from recflect.core.runs import Run, TraceRecord
from recflect.core.settings import Settings, agent_label
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.report.study import Study
from recflect.evaluation.running.arms import make_arms
from recflect.evaluation.running.start import checked_data, claimed
from recflect.evaluation.stress.search import FEWEST_TEXTS
from recflect.evaluation.stress.study import stress_study
from recflect.evaluation.suites.saving import check_new_file, save_counterexamples
from recflect.evaluation.writing.packs import load_packs
from recflect.models.session import start_servers
from recflect.store.store import Store


def stress(db: str, settings: Settings, users: Sequence[str], out: str, progress: Progress) -> Study:
    """Search the histories of these `users`, or else of the run's first. `out` is a suite to save the results as."""
    settings = settings.model_copy(update={"suite": None, "ray": None})
    _check(settings)
    if out:
        check_new_file(out)
    dataset = checked_data(settings, progress)
    packs, cases = load_packs(settings, dataset), list(_clean_cases(dataset, settings, users))
    from recflect.evaluation.stress.runner import search_all

    with Store(db, create=True) as store:
        with start_servers(settings, progress) as servers:
            documents, arms = {pack.hash: pack.document for pack in packs}, make_arms(settings, packs)
            run = store.runs.create(settings, dataset.name, arms, documents, dataset.catalogue(), cases, "stress")
            store.searches.set_texts_left(run, len(cases) * len(arms) * (settings.calls + 1))
            progress.note(f"Run {run}: up to {settings.calls} calls a search. Ctrl-C stops it and loses nothing.")
            with claimed(store, run):
                search_all(store, store.runs.get(run), dataset, servers, progress)
        if out:
            progress.note(save_counterexamples(store, store.runs.get(run), out))
        return stress_study(store, store.runs.get(run))


def plan_for_trace(store: Store, record: TraceRecord) -> int:
    """Store a search of this trace's user, by its agent, model and pack, for `resume` to run."""
    source, result = store.runs.get(record.result.run), record.result
    clean = record.case if record.case.kind == CLEAN else record.clean and store.runs.case(record.clean.case_id)
    if not clean or source.settings.suite:
        raise InputError("The search edits a history from the data. Start it from a trace of compare or explain.")
    arm = next(arm for arm in source.arms if arm.label == result.agent)
    settings = source.settings.model_copy(update={"agents": (arm.agent,), "model": (arm.model,), "users": 1})
    _check(settings)
    packs, catalogue = {arm.pack: store.runs.templates(arm.pack)}, store.runs.catalogue(source.id)
    run = store.runs.create(settings, source.data, [arm], packs, catalogue, [clean], "stress", result.id)
    store.searches.set_texts_left(run, settings.calls + 1)
    return run


def finish_searches(store: Store, run: Run, progress: Progress) -> None:
    """Run the searches that are left. The caller holds the run's claim. Unlike a grid, they need the data again."""
    from recflect.evaluation.stress.runner import search_all, searches_left

    if searches_left(store, run) or run.status != "complete":
        try:
            dataset = checked_data(run.settings, progress)
        except InputError as error:
            error.add_note("A search draws its edits from the data. Go on in the folder where the run began.")
            raise
        with start_servers(run.settings, progress) as servers:
            search_all(store, run, dataset, servers, progress)


def _check(settings: Settings) -> None:
    if settings.task != "explanation" or settings.knowledge:
        raise InputError("The search is for plain explanations. It takes no other task, and no knowledge.")
    for agent in settings.agents:
        if settings.calls < (fewest := FEWEST_TEXTS * resolve_agent(agent).most_calls(settings)):
            raise InputError(
                f"{agent_label(agent)} needs --calls {fewest} or more, to try one edit and confirm what it shows."
            )


def _clean_cases(dataset: Dataset, settings: Settings, users: Sequence[str]) -> Iterable[Case]:
    maker = CaseMaker(dataset, settings)
    if users:
        return (maker.clean(maker.named(user, None)) for user in dict.fromkeys(users))
    return map(maker.clean, islice(maker.subjects(), settings.user_count))
