"""Writing a fork and storing it, as a small run of its own. The parent is only read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from recflect.agents.own.allowance import Allowance
from recflect.agents.prompting import Prompter
from recflect.agents.task import Task
from recflect.core.progress import Progress
from recflect.core.records import CLEAN, UNPERTURBED, Case
from recflect.core.runs import Job
from recflect.core.trace import Step, Trace
from recflect.evaluation.auditing.audit import audit, judge_of
from recflect.evaluation.forks.plan import Fork
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.writing.write import Agent, case_identity, write
from recflect.models.caller import Caller
from recflect.models.request import Request
from recflect.models.session import Servers, connect
from recflect.store.store import Store


@dataclass(frozen=True)
class Watcher:
    on_text: Callable[[str], None]
    on_step: Callable[[Step], None]
    on_clean: Callable[[], None]


async def write_fork(store: Store, fork: Fork, task: Task, servers: Servers, watcher: Watcher) -> int:
    """Returns the new trace."""
    settings, parent = fork.settings, fork.parent
    cache = store.replies if settings.cache else None
    async with connect(servers, settings, Progress()) as models:
        agent = Agent.of(fork.arm.agent, fork.pack, task, models, fork.arm.model, Allowance(settings))
        # The parent's seed: what differs is then the edit's doing, not the sampling's.
        caller = Caller(case_identity(settings.seed, parent.case), cache, watcher.on_text)
        trace = await write(fork.case, agent, caller, settings, watcher.on_step, fork.earlier, fork.start)
        written: list[tuple[Case, Trace]] = [(fork.case, trace)]
        reference = parent.clean or (parent.result if parent.case.kind == CLEAN != fork.case.kind else None)
        if reference:
            case, clean = store.runs.case(reference.case_id), store.traces.trace(reference.id).reused()
            if fork.of_agent and (earlier := fork.kept_of(clean)) is not None:
                watcher.on_clean()
                caller = Caller(case_identity(settings.seed, case), cache)
                clean = await write(case, agent, caller, settings, earlier=earlier, start=fork.start)
            written.insert(0, (case, clean))
        audits = [await audit(case, trace, task, judge_of(models, cache, settings)) for case, trace in written]
    run = _create(store, fork, [case for case, _ in written], "fork")
    recorder, done = Recorder(store, run, settings), zip(store.runs.case_ids(run), written, audits, strict=True)
    return [recorder.record(id_, case, fork.arm.label, trace, found) for id_, (case, trace), found in done][-1]


async def read_ahead(fork: Fork, task: Task, servers: Servers) -> None:
    """Have the embedded engine read the prompt while the user is still editing. A server that charges gets nothing."""
    if not fork.template:
        return
    endpoint = (fork.by_reflector and servers.reflector) or servers.actors[fork.arm.model]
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
    controls = {"compare": UNPERTURBED, "stress": (CLEAN,)}.get(source.job, ())
    cases = [
        store.runs.case(case_id)
        for case_id, user, kind in store.runs.case_keys(source.id)
        if case_id in chosen or (user in users and kind in controls)
    ]
    pace = {
        "users": len(users),
        "rotate": source.settings.rotating,
        **source.settings.model_dump(include={"concurrency", "budget"}),
        **({"suite": f"from run {source.id}"} if source.job == "stress" else {}),
    }
    trial = replace(fork, settings=fork.settings.model_copy(update=pace))
    return _create(store, trial, cases, "reviews" if source.job == "reviews" else "compare")


def _create(store: Store, fork: Fork, cases: Sequence[Case], job: Job) -> int:
    parent = fork.parent.result
    data, catalogue = store.runs.get(parent.run).data, store.runs.catalogue(parent.run)
    packs = {fork.pack.hash: fork.pack.document}
    return store.runs.create(fork.settings, data, [fork.arm], packs, catalogue, cases, job, parent.id)
