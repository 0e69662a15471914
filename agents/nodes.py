"""The steps of an agent."""

from collections.abc import Sequence
from typing import cast

from langgraph.runtime import Runtime

from recflect.agents.state import Context, State
from recflect.agents.task import Reading
from recflect.agents.verdicts import VERDICT_SCHEMA, choice_schema, read_choice, read_verdict
from recflect.core.trace import Finding, Node, Step, Stop, Verdict

SAMPLING_TEMPERATURE = 0.7
FINDINGS_IN_NOTES = 2


async def reason(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    step = await _draft(context, "reason", context.spec.reason)
    alone = not (context.spec.refine or context.spec.pick)
    return _update(context, step, 0, "single-call" if alone else None)


async def reflect(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    draft = steps[-1]
    reading = _read(context, draft)
    rounds_left = sum(step.node == "refine" for step in steps) < context.settings.rounds
    call, critique = None, ""
    said: Verdict | None = None
    if context.spec.critique and rounds_left:
        messages = context.pack.render(context.spec.critique, {**context.variables, **_about(context, draft, reading)})
        call = await context.caller.call(context.reflector, messages, context.settings.temperature, VERDICT_SCHEMA)
        said, critique = read_verdict(call.reply)
    verdict: Verdict | None = "reject" if reading.findings else said or ("accept" if context.spec.check else None)
    step = Step("reflect", critique, call, reading.findings, reading.rows, verdict, said)
    stop: Stop | None = "accepted" if verdict == "accept" else None if rounds_left else "out-of-rounds"
    return _update(context, step, _best_draft((*steps, step)), stop)


async def refine(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    draft, review = state["steps"][-2:]
    about = _about(context, draft, Reading(review.findings, review.cited))
    # A reflector that approved a draft with faults has nothing useful to say about it.
    critique = "" if review.model_verdict == "accept" else review.text
    notes = [finding.message for finding in review.findings[:FINDINGS_IN_NOTES]]
    if _letters(critique) not in _letters("".join(notes)):
        notes.append(critique)
    step = await _draft(context, "refine", cast(str, context.spec.refine), 0, **about, critique=critique, notes=notes)
    return _update(context, step, state["kept"], None if step.status == "ok" else "refine-failed")


async def sample(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    return _update(context, await _draft(context, "sample", context.spec.reason, len(state["steps"])), 0, None)


async def pick(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    readings = [_read(context, step) for step in steps]
    flaws = [(step.status != "ok", not reading.grounded) for step, reading in zip(steps, readings, strict=True)]
    # As in reflect, a hard finding outweighs the model: it picks among the drafts that pass, if any does.
    usable = [index for index, flaw in enumerate(flaws) if flaw == min(flaws)]
    if len(usable) == 1 or min(flaws)[0]:
        return _update(context, Step("pick", f"The check leaves draft {usable[0] + 1}."), usable[0], "picked")
    drafts = [_about(context, steps[index], readings[index]) for index in usable]
    messages = context.pack.render(cast(str, context.spec.pick), {**context.variables, "drafts": drafts})
    call = await context.caller.call(
        context.reflector, messages, context.settings.temperature, choice_schema(len(usable))
    )
    choice = read_choice(call.reply, len(usable))
    kept = usable[choice or 0]
    said: Verdict = "unreadable" if choice is None else "accept"
    return _update(context, Step("pick", f"Draft {kept + 1} is kept.", call, model_verdict=said), kept, "picked")


async def _draft(context: Context, node: Node, template: str, number: int = 0, **extra: object) -> Step:
    messages = context.pack.render(template, {**context.variables, **extra})
    temperature = max(context.settings.temperature, SAMPLING_TEMPERATURE if number else 0)
    call = await context.caller.call(context.actor, messages, temperature, sample=number)
    return Step(node, call.reply.text, call, cited=context.task.check(call.reply.text, context.brief).rows)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _read(context: Context, draft: Step) -> Reading:
    reading = context.task.check(draft.text, context.brief) if context.spec.check else Reading(rows=draft.cited)
    if draft.status == "ok":
        return reading
    broken = Finding(draft.status, "It is empty." if draft.status == "empty" else "It runs on until it is cut off.")
    return Reading((broken, *reading.findings), reading.rows)


def _about(context: Context, draft: Step, reading: Reading) -> dict[str, object]:
    history = cast(Sequence[object], context.variables["history"])
    return {
        "draft": draft.text,
        "outline": context.task.check(draft.text, context.brief).outline,
        "findings": reading.findings,
        "cited": [history[index] for index in reading.rows],
    }


def _best_draft(steps: Sequence[Step]) -> int:
    """A whole draft before a broken one, then the fewest faults, then the fewest other findings, then the latest."""

    def flaws(index: int) -> tuple[bool, int, int, int]:
        findings = steps[index + 1].findings
        return steps[index].status != "ok", sum(finding.hard for finding in findings), len(findings), -index

    return min((index for index, step in enumerate(steps) if step.is_draft), key=flaws)


def _update(context: Context, step: Step, kept: int, stop: Stop | None) -> State:
    context.on_step(step)
    update = State(steps=(step,), kept=kept)
    # A server's failure is not the agent's work: the case fails, and `resume` tries it again.
    if reason := "call-failed" if step.status == "error" else stop:
        update["stop"] = reason
    return update
