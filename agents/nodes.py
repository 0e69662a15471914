"""The steps of an agent."""

from collections import Counter
from collections.abc import Sequence

from langgraph.runtime import Runtime

from recflect.agents.editing import without
from recflect.agents.prompting import SENT_BACK
from recflect.agents.reflection import HARMS, review
from recflect.agents.refreshing import REASON_GONE
from recflect.agents.state import Context, State
from recflect.agents.verdicts import (
    PREDICTION_SCHEMA,
    choice_schema,
    read_choice,
    read_prediction,
)
from recflect.core.audit import Finding
from recflect.core.policy import PRIVATE
from recflect.core.text import words
from recflect.core.trace import Decision, Node, Step, Stop

SAMPLING_TEMPERATURE = 0.7
_GRAVITY = {"fault": 2, "style": 2, "unsure": 1}


async def reason(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    alone = len(context.spec.templates) == 1
    return _update(context, await _draft(context, "reason", ()), 0, "single-call" if alone else None)


async def reflect(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    spec, options = context.spec, context.options
    rounds_left = sum(step.node == "refine" for step in steps) < options.rounds
    step = await review(context, steps, rounds_left or spec.filters or context.prompter.task.proves)
    stop: Stop | None = "accepted" if step.verdict == "accept" else None if rounds_left else "out-of-rounds"
    kept = best_draft((*steps, step))
    if any(finding.rule == REASON_GONE for finding in step.findings):
        stop = "out-of-rounds"
    elif spec.filters:
        stop = "filtered" if sum(each.is_draft for each in steps) >= options.drafts else None
    elif (
        _is_private(step.findings) and kept == len(steps) - 1 and faults_to_cut(State(steps=(*steps, step), kept=kept))
    ):
        stop = "out-of-rounds"
    return _update(context, step, kept, stop)


async def refine(state: State, runtime: Runtime[Context]) -> State:
    step = await _draft(runtime.context, "refine", state["steps"])
    return _update(runtime.context, step, state["kept"], None if step.status == "ok" else "refine-failed")


async def cut(state: State, runtime: Runtime[Context]) -> State:
    """Take the statements that are still false out of the best draft."""
    context, steps, prompter = runtime.context, state["steps"], runtime.context.prompter
    faults = faults_to_cut(state)
    text = without(steps[state["kept"]].text, faults)
    await prompter.task.read_aside(text, prompter.inputs)
    step = Step("cut", text, findings=faults, cited=prompter.task.check(text, prompter.inputs).rows)
    return _update(context, step, len(steps), "cut")


def faults_to_cut(state: State) -> tuple[Finding, ...]:
    """What names a private row in the best draft, and its false statements if a revision has been tried.

    There are none if cutting them would leave no text.
    """
    steps, kept = state["steps"], state["kept"]
    if steps[kept].status != "ok":
        return ()
    found = [each for each in steps[kept + 1].findings if each.span]
    was_tried = any(step.node == "refine" for step in steps) or _is_private(found)
    faults = tuple(each for each in found if was_tried and (each.kind == "fault" or each.rule == PRIVATE))
    return faults if faults and words(without(steps[kept].text, faults)) else ()


async def sample(state: State, runtime: Runtime[Context]) -> State:
    return _update(runtime.context, await _draft(runtime.context, "sample", state["steps"]), 0, None)


async def pick(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    objections = (context.prompter.objections([step]) for step in steps)
    # A draft that names a private row goes to no model, any more than a broken one does.
    flaws = [
        (step.status != "ok" or _is_private(each), _gravest(each)) for step, each in zip(steps, objections, strict=True)
    ]
    # As in reflect, the check outweighs the model: it picks among the drafts that the check has least against.
    usable = [index for index, flaw in enumerate(flaws) if flaw == min(flaws)]
    if len(usable) == 1 or min(flaws)[0]:
        return _update(context, Step("pick", f"The check leaves draft {usable[0] + 1}."), usable[0], "picked")
    messages = context.prompter.messages("pick", [steps[index] for index in usable])
    call = await context.caller.call(
        context.reflector or context.actor, messages, context.options.temperature, choice_schema(len(usable))
    )
    choice = read_choice(call.reply, len(usable))
    kept = usable[choice or 0]
    said: Decision = "unreadable" if choice is None else "accept"
    return _update(context, Step("pick", f"Draft {kept + 1} is kept.", call, model_verdict=said), kept, "picked")


def _is_private(findings: Sequence[Finding]) -> bool:
    return any(each.rule == PRIVATE for each in findings)


def _gravest(findings: Sequence[Finding]) -> int:
    return max((_GRAVITY.get(each.kind, 0) for each in findings), default=0)


def best_draft(steps: Sequence[Step]) -> int:
    """The best of those reviewed: whole, harmless, by its findings from the gravest kind down, accepted, earliest."""

    def flaws(index: int) -> tuple[int, ...]:
        review = steps[index + 1]
        kinds = Counter(finding.kind for finding in review.findings)
        harmed = any(finding.rule in HARMS for finding in review.findings)
        counts = kinds["fault"], kinds["style"], bool(kinds["unsure"] + kinds["ungraded"]), kinds["unsteady"]
        # A draft that only a critique objected to gives way to its revision.
        place = index if any(finding.kind in SENT_BACK for finding in review.findings) else -index
        return steps[index].status != "ok", harmed, *counts, review.verdict == "reject", place

    return min((index - 1 for index, step in enumerate(steps) if step.node == "reflect"), key=flaws, default=0)


async def _draft(context: Context, node: Node, earlier: Sequence[Step]) -> Step:
    """A draft that names a private row is sent nowhere, so a fresh one takes the place of its revision."""
    prompter = context.prompter
    asked: Node = "sample" if node == "refine" and _is_private(earlier[-1].findings) else node
    number = len(earlier) if asked == "sample" else 0
    temperature = max(context.options.temperature, SAMPLING_TEMPERATURE if number else 0)
    schema = PREDICTION_SCHEMA if context.spec.predicts else None
    call = await context.caller.call(context.actor, prompter.messages(asked, earlier), temperature, schema, number)
    text, prediction = read_prediction(call.reply) if schema else (call.reply.text, "")
    if asked == "refine" and call.reply.status == "ok":
        text = prompter.revised(earlier[-2], earlier[-1], text)
    await prompter.task.read_aside(text, prompter.inputs)
    return Step(node, text, call, cited=prompter.task.check(text, prompter.inputs).rows, prediction=prediction)


def _update(context: Context, step: Step, kept: int, stop: Stop | None) -> State:
    context.on_step(step)
    update = State(steps=(step,), kept=kept)
    # A server's failure is not the agent's work: the case fails, and `resume` tries it again.
    if reason := "call-failed" if step.status == "error" else stop:
        update["stop"] = reason
    return update
