"""Runs in the store: starting one, holding it while it is worked on, and writing the cases that it has left."""

import json
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, starmap
from typing import TYPE_CHECKING

from recflect.core.agent_names import gets_previous_text
from recflect.core.codec import dump
from recflect.core.errors import BatchWaiting, InputError, RecflectError
from recflect.core.options.models import PACE
from recflect.core.records import UNCOMPARED, Case, Catalogue
from recflect.core.runs import Command, Run
from recflect.core.settings import Settings
from recflect.core.trace import Trace
from recflect.data.private import public_case
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.loop import Work
from recflect.evaluation.running.ordering import by_shared_start
from recflect.evaluation.running.packs import columns_in, load_packs, notices
from recflect.evaluation.running.policy import check_columns, check_private
from recflect.evaluation.running.recorder import Outstanding, Recorder
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.versions import keep_version
from recflect.prompts.pack import Pack
from recflect.store.store import Store, db_flag

if TYPE_CHECKING:
    from recflect.data.dataset import Dataset
    from recflect.evaluation.running.worker import Finished, Worker


@dataclass(frozen=True)
class Cases:
    """What a run starts from. `data` names where the cases came from. With no `packs`, those of the settings load.

    The source `is_checked` if the policy's columns have been looked for in it.
    """

    settings: Settings
    data: str
    cases: Iterable[Case]
    catalogue: Catalogue = field(default_factory=Catalogue)
    packs: Sequence[Pack] = ()
    is_checked: bool = False

    @classmethod
    def of(
        cls, db: str, settings: Settings, dataset: "Dataset", cases: Iterable[Case], packs: Sequence[Pack] = ()
    ) -> "Cases":
        check_columns(settings, dataset.column_names)
        return cls(settings, dataset.name, cases, dataset.catalogue(), packs or load_packs(db, settings, dataset), True)


def create_run(runner: Runner, job: str, made: Cases) -> Run:
    """Store a run with all its cases, so that finishing it needs no data. A resumed command gets its earlier run."""
    packs, cases = made.packs or load_packs(runner.db, made.settings, None), _public_cases(runner, made)
    if (first := next(cases, None)) is None:
        raise InputError(f"{made.data} gives no case to write. Check the data and the settings.")
    for notice in notices(packs):
        runner.progress.warn(notice)
    plan = versioned(runner.store, Plan.of(made.settings, made.catalogue, packs), packs)
    runs, cases, run = runner.store.runs, chain([first], cases), None
    if runner.earlier:
        if not _has_cases(runner.store, run := runner.earlier.pop(0), plan, list(cases)):
            raise InputError(
                f"The data or the prompts are not those that run {run.id} began with. "
                "Put them back as they were, or give the first command again: cached replies are reused."
            )
    elif made.settings.batch_file:
        run = _waiting_run(runner.store, job, plan, listed := list(cases))
        cases = chain(listed)
        runner.budget.spent += run.spent if run else 0
    if run:
        run = replace(run, settings=made.settings)
        runs.set_limits(run)
    else:
        runner.servers, runner.batch  # noqa: B018  (a model or a file that can't be had leaves no run behind)
        first_stage = runner.stages[0].id if runner.stages else None
        new = runs.create(
            made.settings, made.data, plan.arms, plan.packs, plan.catalogue, cases, job, first_stage=first_stage
        )
        # What the command spent before it had a run, as a search for a prompt does, stands with its first.
        runs.add_spent(new, 0 if runner.stages else runner.budget.spent)
        runs.update(new, gates=json.dumps(runner.gates))
        run = runs.get(new)
    runner.stages.append(run)
    return run


def versioned(store: Store, plan: Plan, packs: Sequence[Pack]) -> Plan:
    """Keep each pack as a version, and give its arms that version's name."""
    names = {pack.hash: keep_version(store, pack).name for pack in packs}
    return replace(plan, arms=[replace(arm, pack_name=names[arm.pack]) for arm in plan.arms])


def run_stage(runner: Runner, job: str, made: Cases) -> Run:
    """Make and finish a run of a command that has more to do. `resume` on that run goes on with the whole command."""
    run, settings = create_run(runner, job, made), runner.settings.model_dump(mode="json", exclude_unset=True)
    runner.store.runs.update(run.id, command=dump(Command(runner.job, settings)))
    with claimed(runner, run):
        write_cases(runner, run)
        if (run := runner.store.runs.get(run.id)).status != "complete":
            raise RecflectError(f"Run {run.id} was stopped.")
    return run


@contextmanager
def claimed(runner: Runner, run: Run) -> Iterator[None]:
    """Hold the run, and charge calls to it. If the work stops, the run keeps why, and the error says how to go on."""
    runs = runner.store.runs
    runner.budget.record = partial(runs.add_spent, run.id)
    with runs.claim(run.id):
        try:
            yield
        except (RecflectError, KeyboardInterrupt) as error:
            with suppress(RecflectError):
                runs.update(run.id, problem=str(error) or "Interrupted.")
                says_how = isinstance(error, BatchWaiting) or "Go on with" in str(error)
                if any(each.done for each in runs.stages(run)) and not says_how:
                    error.add_note(
                        f"What was finished is saved. Go on with: recflect resume {run.id}{db_flag(runner.db)}"
                    )
            raise


def plan_of(store: Store, run: Run) -> Plan:
    packs = {arm.pack: store.runs.templates(arm.pack) for arm in run.arms}
    return Plan(run.settings, store.runs.catalogue(run.id), run.arms, packs)


async def write_case(worker: "Worker", item: Outstanding) -> AsyncIterator["Finished"]:
    """The arms go one by one, to share the case's first draft and the server's prefix cache."""
    case, caller = item.case, worker.caller(item.case)
    for label in item.labels:
        with suppress(BatchWaiting):
            trace = await worker.write_after(item.previous.get(label), case, label, caller)
            yield await worker.finish(case, label, trace, caller)


def write_cases(
    runner: Runner,
    run: Run,
    work: Work[Outstanding, "Finished"] = write_case,
    recorder: Recorder | None = None,
    prepare: Callable[[Outstanding], Outstanding] = lambda item: item,
) -> None:
    """Write, audit, measure and store the run's outstanding cases. The caller holds its claim."""
    store = runner.store
    if not (outstanding := store.traces.outstanding(run.id, [arm.label for arm in run.arms])):
        return
    recorder = recorder or Recorder(store, run, runner.progress)
    runner.progress.started(run.id, run.planned - sum(len(labels) for _, labels in outstanding), run.planned)
    phases = [outstanding]
    # An arm that starts from its text for the clean case needs that written first.
    if refreshing := {arm.label for arm in run.arms if gets_previous_text(arm.agent)}:
        clean = {case_id for case_id, _, kind in store.runs.case_keys(run.id) if kind in UNCOMPARED}
        phases = [[each for each in outstanding if (each[0] in clean) == first] for first in (True, False)]

    def item(case_id: int, labels: tuple[str, ...]) -> Outstanding:
        case = store.runs.case(case_id)
        previous = {label: clean_trace(store, run, case, label) for label in refreshing.intersection(labels)}
        return prepare(Outstanding(case_id, case, labels, previous=previous))

    for phase in filter(None, phases):
        items = starmap(item, phase)
        batches: Iterable[list[Outstanding]] = ([each] for each in items)
        if any(server.embedded for server in runner.servers.actors.values()):
            # The engine's slots share nothing, so each takes whole users, and reads their cases' common start once.
            by_user = groupby(items, lambda each: each.case.user)
            batches = (by_shared_start(list(cases), lambda each: each.case) for _, cases in by_user)
        runner.work_through(plan_of(store, run), batches, work, recorder, partial(_examine, runner, run))
        if recorder.is_stopped():
            break
    recorder.catch_up()


def clean_trace(store: Store, run: Run, case: Case, label: str) -> Trace | None:
    """The arm's trace for the clean case that this one is set against."""
    clean = None if case.kind in UNCOMPARED else store.traces.clean(run.id, case.user, label, case.kind)
    return store.traces.trace(clean.id) if clean else None


async def _examine(runner: Runner, run: Run, worker: "Worker") -> None:
    """Keep the exams of the run's auditor and reflectors with it."""
    if worker.task.proves and not runner.store.audits.exam(run.id):
        runner.store.audits.save_exam(run.id, await worker.sit_exams())


def _public_cases(runner: Runner, made: Cases) -> Iterator[Case]:
    """Those of a log have no private rows already, unless a perturbation of the user's made one."""
    cases, policy = made.cases, made.settings.policy
    if (policy.private or policy.language_column) and not made.is_checked:
        check_columns(made.settings, columns_in(cases := list(cases)))
        for warning in check_private(policy, cases, made.data):
            runner.progress.warn(warning)
    return (public_case(case, policy) for case in cases)


def _has_cases(store: Store, run: Run, plan: Plan, cases: Sequence[Case]) -> bool:
    arms = [[replace(arm, pack_name="") for arm in each] for each in (run.arms, plan.arms)]
    return arms[0] == arms[1] and list(map(store.runs.case, store.runs.case_ids(run.id))) == cases


def _waiting_run(store: Store, job: str, plan: Plan, cases: Sequence[Case]) -> Run | None:
    """The unfinished run that the same command made in an earlier pass over its batch file."""

    def asked(settings: Settings) -> object:
        return json.loads(settings.model_dump_json(exclude=set(PACE)))

    of_job = (run for run in store.runs.all() if run.job == job and not run.source)
    unfinished = (run for run in of_job if run.status != "complete" or run.command)  # a whole stage keeps its command
    alike = (run for run in unfinished if asked(run.settings) == asked(plan.settings))
    return next((run for run in alike if _has_cases(store, run, plan, cases)), None)
