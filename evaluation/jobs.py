"""The jobs that the command line, the terminal UI and the Python API all call."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from recflect.agents.explanation.task import Explanation
from recflect.core.errors import InputError, RecflectError
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Run, TraceRecord
from recflect.core.settings import Settings
from recflect.data.dataset import Dataset
from recflect.data.load import load_dataset
from recflect.evaluation.cases import CaseMaker
from recflect.evaluation.packs import load_packs
from recflect.evaluation.plan import check_names, make_arms
from recflect.evaluation.report.build import build_report
from recflect.evaluation.report.model import Report
from recflect.models.session import start_servers
from recflect.store.query import Query
from recflect.store.store import Store, db_flag

QUICK_LOOK = "Quick look: 8 users, one perturbation each. For the full cross give --users N, or --full for the paper's."


def compare(db: str, settings: Settings, progress: Progress) -> Report:
    dataset = _checked_data(settings, progress)
    with _new_run(db, settings, dataset, CaseMaker(dataset, settings).cases(), progress) as (store, run):
        return build_report(store, run)


def explain(db: str, settings: Settings, user: str | None, item: str | None, progress: Progress) -> TraceRecord:
    """A run of one clean case."""
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1:
        raise InputError("explain takes one model and one prompt pack. To set several side by side, use compare.")
    settings = settings.model_copy(update={"users": 1})
    dataset = _checked_data(settings, progress)
    with _new_run(db, settings, dataset, [CaseMaker(dataset, settings).one(user, item)], progress) as (store, run):
        return store.traces.record(store.traces.find(Query(run.id))[0])


def resume(db: str, name: int | str, progress: Progress, **changes: object) -> Report:
    """`changes` are settings that have no say in the results, such as concurrency."""
    with Store(db) as store:
        run = store.runs.get(name)
        with _claimed(store, run.id):
            if store.traces.outstanding(run.id, [arm.label for arm in run.arms]):
                from recflect.evaluation.runner import generate

                run = run.with_settings(changes)
                with start_servers(run.settings, progress) as servers:
                    generate(store, run, servers, progress)
        return build_report(store, store.runs.get(run.id))


def rescore(db: str, name: int | str, **changes: object) -> Report:
    """A copy of the run, with the same texts checked and scored again. The first stays as it was."""
    from recflect.evaluation.judge import Judge

    with Store(db) as store:
        old = store.runs.get(name)
        if old.status != "complete":
            raise InputError(f"Run {old.id} is not finished. Finish it first: recflect resume {old.id}")
        settings, catalogue = old.with_settings(changes).settings, store.runs.catalogue(old.id)
        packs = {arm.pack: store.runs.templates(arm.pack) for arm in old.arms}
        old_ids = store.runs.case_ids(old.id)
        new = store.runs.create(settings, old.data, old.arms, packs, catalogue, map(store.runs.case, old_ids))
        with _claimed(store, new):
            judge = Judge(store, new, Explanation(catalogue), settings)
            for old_id, new_id in zip(old_ids, store.runs.case_ids(new), strict=True):
                case = store.runs.case(new_id)
                for result in store.traces.of_case(old_id):
                    trace_id = judge.record(new_id, case, result.agent, store.traces.trace(result.id))
                    if result.mark or result.note:
                        store.traces.annotate(trace_id, result.mark, result.note)
        return build_report(store, store.runs.get(new))


def _checked_data(settings: Settings, progress: Progress) -> Dataset:
    check_names(settings)
    dataset = load_dataset(settings)
    for warning in dataset.warnings:
        progress.note(warning)
    return dataset


@contextmanager
def _new_run(
    db: str, settings: Settings, dataset: Dataset, cases: Iterable[Case], progress: Progress
) -> Iterator[tuple[Store, Run]]:
    """Every input is checked before a model is fetched or a run is stored."""
    packs = load_packs(settings)
    planned = iter(cases)
    first = next(planned)
    # Importing LangGraph takes seconds, which a mistyped file name should not have to wait for.
    from recflect.evaluation.runner import generate

    with Store(db, create=True) as store:
        with start_servers(settings, progress) as servers:
            templates = {pack.hash: pack.templates for pack in packs}
            arms = make_arms(settings, packs)
            run = store.runs.create(
                settings, dataset.name, arms, templates, dataset.catalogue(), chain([first], planned)
            )
            if settings.quick:
                progress.note(QUICK_LOOK)
            with _claimed(store, run):
                generate(store, store.runs.get(run), servers, progress)
        yield store, store.runs.get(run)


@contextmanager
def _claimed(store: Store, run: int) -> Iterator[None]:
    """If the work stops early, the run remembers why and the error says how to go on."""
    with store.runs.claim(run):
        try:
            yield
        except (RecflectError, KeyboardInterrupt) as error:
            with suppress(RecflectError):
                store.runs.set_problem(run, str(error) or "Interrupted.")
                if store.runs.get(run).done:
                    error.add_note(
                        f"What was finished is saved. Go on with: recflect resume {run}{db_flag(store.path)}"
                    )
            raise
