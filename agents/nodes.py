"""The steps of an agent."""

from collections.abc import Sequence

from langgraph.runtime import Runtime

from recflect.agents.state import Context, State
from recflect.agents.verdicts import (
    PREDICTION_SCHEMA,
    VERDICT_SCHEMA,
    choice_schema,
    read_choice,
    read_prediction,
    read_verdict,
)
from recflect.core.trace import Node, Step, Stop, Verdict

SAMPLING_TEMPERATURE = 0.7


async def reason(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    alone = len(context.spec.templates) == 1
    return _update(context, await _draft(context, "reason", ()), 0, "single-call" if alone else None)


async def reflect(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    spec, settings = context.spec, context.settings
    reading = context.prompter.read(steps[-1])
    rounds_left = sum(step.node == "refine" for step in steps) < settings.rounds
    call, critique = None, ""
    said: Verdict | None = None
    if spec.critique and (rounds_left or spec.filters):
        messages = context.prompter.messages("reflect", steps)
        call = await context.caller.call(context.reflector, messages, settings.temperature, VERDICT_SCHEMA)
        said, critique = read_verdict(call.reply)
    verdict: Verdict | None = "reject" if reading.findings else said or ("accept" if spec.check else None)
    step = Step("reflect", critique, call, reading.findings, reading.rows, verdict, said)
    stop: Stop | None = "accepted" if verdict == "accept" else None if rounds_left else "out-of-rounds"
    if spec.filters:
        stop = "filtered" if sum(each.is_draft for each in steps) >= settings.drafts else None
    return _update(context, step, best_draft((*steps, step)), stop)


async def refine(state: State, runtime: Runtime[Context]) -> State:
    step = await _draft(runtime.context, "refine", state["steps"])
    return _update(runtime.context, step, state["kept"], None if step.status == "ok" else "refine-failed")


async def sample(state: State, runtime: Runtime[Context]) -> State:
    return _update(runtime.context, await _draft(runtime.context, "sample", state["steps"]), 0, None)


async def pick(state: State, runtime: Runtime[Context]) -> State:
    context, steps = runtime.context, state["steps"]
    flaws = [(step.status != "ok", not context.prompter.read(step).grounded) for step in steps]
    # As in reflect, a hard finding outweighs the model: it picks among the drafts that pass, if any does.
    usable = [index for index, flaw in enumerate(flaws) if flaw == min(flaws)]
    if len(usable) == 1 or min(flaws)[0]:
        return _update(context, Step("pick", f"The check leaves draft {usable[0] + 1}."), usable[0], "picked")
    messages = context.prompter.messages("pick", [steps[index] for index in usable])
    call = await context.caller.call(
        context.reflector, messages, context.settings.temperature, choice_schema(len(usable))
    )
    choice = read_choice(call.reply, len(usable))
    kept = usable[choice or 0]
    said: Verdict = "unreadable" if choice is None else "accept"
    return _update(context, Step("pick", f"Draft {kept + 1} is kept.", call, model_verdict=said), kept, "picked")


def best_draft(steps: Sequence[Step]) -> int:
    """Of those judged: a whole draft, then the fewest faults, then the fewest findings, an accepted one, the latest."""

    def flaws(index: int) -> tuple[bool, int, int, bool, int]:
        review = steps[index + 1]
        faults = sum(finding.hard for finding in review.findings)
        return steps[index].status != "ok", faults, len(review.findings), review.verdict != "accept", -index

    return min((index - 1 for index, step in enumerate(steps) if step.node == "reflect"), key=flaws, default=0)


async def _draft(context: Context, node: Node, earlier: Sequence[Step]) -> Step:
    prompter, number = context.prompter, len(earlier) if node == "sample" else 0
    temperature = max(context.settings.temperature, SAMPLING_TEMPERATURE if number else 0)
    schema = PREDICTION_SCHEMA if context.spec.predicts else None
    call = await context.caller.call(context.actor, prompter.messages(node, earlier), temperature, schema, number)
    text, prediction = read_prediction(call.reply) if schema else (call.reply.text, "")
    return Step(node, text, call, cited=prompter.task.check(text, prompter.brief).rows, prediction=prediction)


def _update(context: Context, step: Step, kept: int, stop: Stop | None) -> State:
    context.on_step(step)
    update = State(steps=(step,), kept=kept)
    # A server's failure is not the agent's work: the case fails, and `resume` tries it again.
    if reason := "call-failed" if step.status == "error" else stop:
        update["stop"] = reason
    return update
