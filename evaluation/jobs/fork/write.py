"""Writing a fork and storing it, as a small run of its own. The parent is only read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from recflect.agents.prompting import Prompter
from recflect.agents.tasks import TASKS
from recflect.core.options.cases import CaseOptions
from recflect.core.progress import Progress
from recflect.core.records import BEFORE_NEXT, CLEAN, CONTROLS, EDITED, Case, Catalogue, clean_kind
from recflect.core.trace import Step, Trace
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.registry import job_of
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.recorder import Outstanding, Recorder
from recflect.evaluation.running.versions import keep_version
from recflect.evaluation.running.worker import Worker
from recflect.evaluation.writing.write import case_identity
from recflect.models.caller import Caller
from recflect.models.request import Request
from recflect.models.session import Servers, connect
from recflect.store.store import Store


@dataclass(frozen=True)
class Watcher:
    on_text: Callable[[str], None]
    on_step: Callable[[Step], None]
    on_clean: Callable[[], None]


async def write_fork(store: Store, fork: Fork, catalogue: Catalogue, servers: Servers, watcher: Watcher) -> int:
    """Returns the new trace."""
    settings, parent, label, quiet = fork.settings, fork.parent, fork.arm.label, Progress()
    cache, budget = store.replies if settings.cache else store.replies.fresh(), Budget(settings, quiet)
    async with connect(servers, settings, quiet, budget.charge) as models:
        plan = Plan(settings, catalogue, [fork.arm], {fork.pack.hash: fork.pack.document})
        worker = Worker(plan, models, cache, budget, quiet, store.replies)
        # The parent's seed: what differs is then the edit's doing, not the sampling's.
        caller = Caller(case_identity(settings.seed, parent.case), cache, watcher.on_text)
        trace = await worker.write(fork.case, label, caller, watcher.on_step, earlier=fork.earlier, start=fork.start)
        written: list[tuple[Case, Trace]] = [(fork.case, trace)]
        reference = parent.clean or (
            parent.result if parent.case.kind in (CLEAN, BEFORE_NEXT) and fork.case.kind == EDITED else None
        )
        if reference:
            case, clean = store.runs.case(reference.case_id), store.traces.trace(reference.id).reused()
            case = replace(case, kind=clean_kind(fork.case.kind))
            if fork.of_agent and (earlier := fork.kept_of(clean)) is not None:
                watcher.on_clean()
                clean = await worker.write(case, label, worker.caller(case), earlier=earlier, start=fork.start)
            written.insert(0, (case, clean))
        finished = [await worker.finish(case, label, trace, worker.caller(case)) for case, trace in written]
    cases = [case for case, _ in written]
    store.runs.add_spent(run := _create(store, fork, cases, "fork"), budget.spent)
    recorder = Recorder(store, store.runs.get(run), quiet)
    items = (
        Outstanding(case_id, case, (label,)) for case_id, case in zip(store.runs.case_ids(run), cases, strict=True)
    )
    return list(map(recorder.record, items, finished))[-1]


async def read_ahead(fork: Fork, catalogue: Catalogue, servers: Servers) -> None:
    """Have the embedded engine read the prompt while the user is still editing. A server that charges gets nothing."""
    if not fork.template:
        return
    endpoint = (fork.by_reflector and servers.reflector) or servers.actors[fork.arm.model]
    task = TASKS[fork.settings.task](catalogue, fork.settings)
    prompter = Prompter(fork.case.inputs, task, fork.spec, fork.pack, fork.settings.evidence)
    if endpoint.embedded and prompter.has_template(fork.start):
        messages = prompter.messages(fork.start, fork.earlier)
        async with connect(Servers({"reader": endpoint}, None), fork.settings, Progress()) as models:
            await models.actors["reader"].complete(Request(messages, 0, 0, max_tokens=1))


def plan_trial(store: Store, fork: Fork, traces: Sequence[int]) -> int:
    """Store a run of the fork's agent on these traces' cases, with their users' controls, for `resume` to write.

    The cases of a search are replayed as a suite, beside their clean ones.
    """
    results = [store.traces.result(trace) for trace in traces]
    users, chosen = {result.user for result in results}, {result.case_id for result in results}
    source = store.runs.get(results[0].run)
    job = job_of(source).trial
    controls = (CLEAN,) if job == "suite" else CONTROLS
    cases = [
        store.runs.case(case_id)
        for case_id, user, kind in store.runs.case_keys(source.id)
        if case_id in chosen or (user in users and kind in controls)
    ]
    settings = fork.settings.changed(
        users=len(users),
        rotate=source.settings.part(CaseOptions).rotating,
        suite=f"from run {source.id}" if job == "suite" else None,
        **source.settings.model_dump(include={"concurrency", "budget"}),
    )
    return _create(store, replace(fork, settings=settings), cases, job)


def _create(store: Store, fork: Fork, cases: Sequence[Case], job: str) -> int:
    parent = fork.parent.result
    source, catalogue = store.runs.get(parent.run), store.runs.catalogue(parent.run)
    forked = next(arm.pack for arm in source.arms if arm.label == parent.agent)
    arm = replace(fork.arm, pack_name=keep_version(store, replace(fork.pack, edit_of=forked)).name)
    packs = {fork.pack.hash: fork.pack.document}
    return store.runs.create(fork.settings, source.data, [arm], packs, catalogue, cases, job, parent=parent.id)
