"""Taking one case through one agent. Batches, forks, the prompt search, `generate` and `Explainer` all do it here."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from recflect.agents.graph import run_agent
from recflect.agents.own.run import run_own_agent
from recflect.agents.prompting import Prompter
from recflect.agents.refreshing import checked, is_beyond_mending, marked
from recflect.agents.specs import AgentSpec
from recflect.agents.state import Context
from recflect.agents.task import Task
from recflect.checks.judge import Judge
from recflect.core.agent_names import agent_label, split_agent
from recflect.core.audit import Trust
from recflect.core.calls import Call
from recflect.core.options.writing import EvidencePolicy, WritingOptions
from recflect.core.records import GIVEN, Case
from recflect.core.seeds import digest
from recflect.core.trace import Node, Step, Trace
from recflect.models.caller import Caller
from recflect.models.request import Model
from recflect.prompts.pack import Pack

OnStep = Callable[[Step], None]

# A caller serves one case. An own agent runs once for it, so that it and its reflective twin share a first draft.
_own_drafts: WeakKeyDictionary[Caller, dict[str, Trace]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Agent:
    """An agent with all that it needs to write. `actor` is None if Recflect calls no model for it.

    `columns` are those that the user lets its reflector see.
    """

    reference: str
    spec: AgentSpec
    pack: Pack
    task: Task
    actor: Model | None
    reflector: Model | None
    columns: Collection[str]
    trust: Callable[[Model, str], Awaitable[Trust]]  # in a reflector with a template
    charge: Callable[[Sequence[Call]], None]  # for the calls of an own agent

    @property
    def needs_judge(self) -> bool:
        """Whether its critic takes in the run's judge, if there is one."""
        return self.task.policy.needs_reading and self.spec.reviews_with_check


def case_identity(seed: int, case: Case) -> str:
    """What a case's seeds and cache keys rest on. Edits name a case themselves, whenever a search comes to them."""
    if edits := case.changes.edits:
        return digest(seed, case.user, [edit.key for edit in edits], case.changes.repeat)
    return digest(seed, case.user, case.kind, case.severity)


async def write(
    case: Case,
    agent: Agent,
    caller: Caller,
    options: WritingOptions,
    on_step: OnStep = lambda step: None,
    earlier: tuple[Step, ...] = (),
    start: Node = "reason",
    judge: Judge | None = None,
) -> Trace:
    """Have the agent write for the case. A fork gives the `earlier` steps that it keeps, and the node to go on from.

    A refresh gives the previous text as the one earlier step, and starts at reflect. The `judge` is the critic of
    such a text or a given one, whose repair must mend what its audit finds. It is also that of any text with criteria
    or a language to meet.
    """
    if earlier and earlier[0].node == "previous":
        return await _refresh(case, agent, caller, options, on_step, earlier, start, judge)
    if agent.spec.own is not None:
        return await _write_own(case, agent, caller, options, on_step, earlier, start, judge)
    if agent.spec.reason is None:
        text = case.given if agent.spec.as_given else agent.task.template_text(case.inputs)
        await agent.task.read_aside(text, case.inputs)
        on_step(step := Step("reason", text, cited=agent.task.check(text, case.inputs).rows))
        return Trace((step,), "single-call")
    if case.kind == GIVEN and not earlier:
        await agent.task.read_aside(case.given, case.inputs)
        on_step(step := _given_draft(case, agent.task))
        earlier, start = (step,), "reflect"
    context = _context(case, agent, caller, options, on_step, judge)
    if judge and case.kind == GIVEN:
        context = replace(context, judge=judge, reflector=agent.reflector)
    return await run_agent(context, earlier, start)


async def _refresh(
    case: Case,
    agent: Agent,
    caller: Caller,
    options: WritingOptions,
    on_step: OnStep,
    earlier: tuple[Step, ...],
    start: Node,
    judge: Judge | None,
) -> Trace:
    """Keep or mend the previous text. If neither will do, write a new one, whose steps follow those of the try."""
    inputs, task, spec, first = case.inputs, agent.task, agent.spec, ("own", "reason")
    if len(earlier) == 1:
        await task.read_aside(earlier[0].text, inputs)
        on_step((earlier := (marked(earlier[0], inputs, task),))[0])
    if spec.keeps_previous:
        return Trace(earlier[:1], "unread")
    place = next((place for place, step in enumerate(earlier) if step.node in first), len(earlier))
    if place == len(earlier) and start not in first:
        if spec.refine and spec.check:
            context = _context(case, agent, caller, options.changed(evidence=_evidence(agent, options)), on_step, judge)
            context = replace(context, judge=judge, reflector=agent.reflector) if judge else context
            tried = await run_agent(context, earlier, start)
        else:
            on_step(review := await checked(earlier[0], inputs, task, judge))
            tried = Trace((earlier[0], review), "accepted")
        if not is_beyond_mending(tried, inputs, task):
            return tried
        earlier, start, place = tried.steps, "reason", len(tried.steps)
    rest = await write(case, agent, caller, options, on_step, earlier[place:], start, judge)
    return replace(rest, steps=(*earlier[:place], *rest.steps), kept=place + rest.kept)


def _evidence(agent: Agent, options: WritingOptions) -> EvidencePolicy:
    return "drivers" if agent.spec.evidence_under(options.evidence, agent.pack) == "drivers" else "keep"


def _given_draft(case: Case, task: Task) -> Step:
    text, span = case.given, case.marked_false
    marked = (task.marked_false(text, span, case.inputs),) if span and span in text else ()
    return Step("reason", text, findings=marked, cited=task.check(text, case.inputs).rows)


async def _write_own(
    case: Case,
    agent: Agent,
    caller: Caller,
    options: WritingOptions,
    on_step: OnStep,
    earlier: tuple[Step, ...],
    start: Node,
    judge: Judge | None,
) -> Trace:
    """The own agent's answer enters the reflect loop as its first draft. The loop never sees the nodes before it."""
    if start in ("own", "reason"):
        draft = await _own_draft(case, agent, caller, options, on_step, earlier)
        if draft.status == "error" or not agent.spec.refine:
            return draft
        earlier, start = draft.steps, "reflect"
    nodes = sum(step.node == "own" for step in earlier)
    rest = await run_agent(_context(case, agent, caller, options, on_step, judge), earlier[nodes:], start)
    return replace(rest, steps=(*earlier[:nodes], *rest.steps), kept=nodes + rest.kept)


async def _own_draft(
    case: Case, agent: Agent, caller: Caller, options: WritingOptions, on_step: OnStep, kept: tuple[Step, ...]
) -> Trace:
    drafts, (_, own) = _own_drafts.setdefault(caller, {}), split_agent(agent.reference)
    if own in drafts:
        for step in (draft := drafts[own].reused()).steps:
            on_step(step)
        return draft
    drafts[own] = await run_own_agent(
        agent_label(own), agent.spec.own, case.inputs, agent.task, caller.seed(), options, agent.charge, on_step, kept
    )
    return drafts[own]


def _context(
    case: Case, agent: Agent, caller: Caller, options: WritingOptions, on_step: OnStep, judge: Judge | None
) -> Context:
    assert agent.actor
    prompter = Prompter(
        case.inputs, agent.task, agent.spec, agent.pack, options.evidence, case.kind == GIVEN, agent.columns
    )
    critic, reflector = judge if agent.needs_judge else None, agent.reflector or agent.actor
    return Context(prompter, agent.actor, reflector, agent.trust, caller, options, on_step, critic)
