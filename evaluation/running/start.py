"""Starting a stored run, and holding it while it is worked on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain

from recflect.agents.tasks import TASKS
from recflect.core.errors import RecflectError
from recflect.core.options.cases import TaskName
from recflect.core.progress import Progress
from recflect.core.records import SUBJECT, Case, Knowledge
from recflect.core.runs import Job, Run
from recflect.core.settings import KNOWLEDGE_WINDOW, Settings
from recflect.data.dataset import Dataset
from recflect.data.load import load_dataset
from recflect.evaluation.cases.subjects import Subjects
from recflect.evaluation.distributed.cluster import check_cluster, joined
from recflect.evaluation.running.arms import check_budget, check_names, make_arms
from recflect.evaluation.writing.packs import load_packs
from recflect.models.session import Servers, start_servers
from recflect.prompts.pack import Pack
from recflect.store.store import Store, db_flag

QUICK_LOOK = "Quick look: 8 users, one perturbation each. For the full cross give --users N, or --full for the paper's."


def checked_data(settings: Settings, progress: Progress, recommends: bool = True) -> Dataset:
    """Check the settings and load the data. `recommends` is false for a job that takes its items from the log."""
    check_names(settings)
    check_budget(settings)
    check_cluster(settings)
    dataset = load_dataset(settings)
    if dataset.reading:
        progress.note(dataset.summary())
    for warning in dataset.warnings:
        progress.warn(warning)
    if settings.recommendations and (TASKS[settings.task].subject == "review" or not recommends):
        progress.warn("--recommendations is not used here: this job takes its items from the log.")
    return dataset


@contextmanager
def new_run(
    db: str,
    settings: Settings,
    dataset: Dataset,
    cases: Iterable[Case],
    progress: Progress,
    job: Job = "compare",
    packs: Sequence[Pack] = (),
    servers: Servers | None = None,
    staged: bool = False,
) -> Iterator[tuple[Store, Run]]:
    """Store the run and generate it. Every input is checked before a model is fetched or anything is stored."""
    packs = list(packs) or load_packs(settings, dataset)
    planned = iter(cases)
    planned = chain([next(planned)], planned)
    # Importing LangGraph takes seconds, which a mistyped file name should not have to wait for.
    from recflect.evaluation.running.runner import generate

    with Store(db, create=True) as store:
        with nullcontext(servers) if servers else start_servers(settings, progress) as running, joined(settings.ray):
            if settings.knowledge:
                planned = _with_knowledge(db, settings, dataset, list(planned), progress, running)
            templates = {pack.hash: pack.document for pack in packs}
            arms = make_arms(settings, packs)
            run = store.runs.create(settings, dataset.name, arms, templates, dataset.catalogue(), planned, job)
            if job == "compare" and settings.quick:
                progress.note(QUICK_LOOK)
            with claimed(store, run, staged):
                generate(store, store.runs.get(run), running, progress, settings.ray)
        yield store, store.runs.get(run)


@contextmanager
def claimed(store: Store, run: int, staged: bool = False) -> Iterator[None]:
    """Hold the run. If the work stops early, the run remembers why and the error says how to go on.

    `staged` says that the command has work left after this run, which `resume` would not do.
    """
    with store.runs.claim(run):
        try:
            yield
        except (RecflectError, KeyboardInterrupt) as error:
            with suppress(RecflectError):
                store.runs.set_problem(run, str(error) or "Interrupted.")
                if (stopped := store.runs.get(run)).done and "Go on with" not in str(error):
                    again = staged or stopped.job in ("teach", "ctr", "knowledge")
                    way = "the same command" if again else f"recflect resume {run}{db_flag(store.path)}"
                    error.add_note(f"What was finished is saved. Go on with: {way}")
            raise


def _with_knowledge(
    db: str, settings: Settings, dataset: Dataset, cases: list[Case], progress: Progress, servers: Servers
) -> Iterator[Case]:
    """Add knowledge to the cases. A user's is written from each case's own history, to keep the clean one out."""

    def write(task: TaskName, subjects: Iterable[Case]) -> dict[tuple[str, str, int], str]:
        changes = {"task": task, "knowledge": False, "prompts": None, "model": settings.model[:1]}
        own = settings.model_copy(update={**changes, "agents": ("reflective",)})
        with new_run(db, own, dataset, subjects, progress, "knowledge", servers=servers) as (store, run):
            require_finished(run)
            return {(r.user, r.kind, r.severity): r.text for r in store.traces.results(run.id) if r.status == "ok"}

    audiences = Subjects(dataset, settings.model_copy(update={"task": "item-knowledge", "window": KNOWLEDGE_WINDOW}))
    items = dict.fromkeys(case.inputs.item for case in cases)
    of_users = write("user-knowledge", cases)
    of_items = write("item-knowledge", (Case(item.id, SUBJECT, 0, audiences.audience(item)[1]) for item in items))

    def informed(case: Case) -> Case:
        user = of_users.get((case.user, case.kind, case.severity), "")
        item = of_items.get((case.inputs.item.id, SUBJECT, 0), "")
        return replace(case, inputs=replace(case.inputs, knowledge=Knowledge(user, item)))

    return map(informed, cases)


def require_finished(run: Run) -> None:
    """Stop a job of several runs if one of them was stopped from another process."""
    if run.status != "complete":
        raise RecflectError(f"Run {run.id} was stopped. Give the same command again: what was written is reused.")
