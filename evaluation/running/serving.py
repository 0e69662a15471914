"""Writing a text that someone will read: one case, written and audited, with nothing stored."""

import asyncio
import time
from dataclasses import dataclass, replace

from recflect.agents.nodes import best_draft
from recflect.checks.judge import Judge
from recflect.core.audit import Audit
from recflect.core.options.writing import WritingOptions
from recflect.core.prices import Prices
from recflect.core.records import Case
from recflect.core.runs import Cost
from recflect.core.trace import Step, Trace
from recflect.evaluation.auditing.audit import audit
from recflect.evaluation.writing.write import Agent, write
from recflect.models.caller import Caller


@dataclass(frozen=True)
class Explanation:
    """A text with its audit, and the steps that wrote it.

    `text` is empty if the agent gave no whole answer, and `problem` then says why. When the deadline passes,
    `timed_out` is set and `text` is the best draft that was finished. `cost` is of the priced calls sent.
    """

    text: str
    audit: Audit
    steps: tuple[Step, ...]
    problem: str = ""
    timed_out: bool = False
    cost: float = 0.0

    @property
    def safe(self) -> bool:
        """Whether to show the text: it is whole, was found sound, and breaks no house rule that is on."""
        return self.audit.safe


async def explain(
    case: Case,
    agent: Agent,
    caller: Caller,
    judge: Judge | None,
    options: WritingOptions,
    prices: Prices,
    until: float | None = None,
) -> Explanation:
    """Write and audit one case. `until` is a reading of `time.monotonic` at which the work is cut short."""
    steps: list[Step] = []
    trace, timed_out = None, False
    try:
        async with asyncio.timeout(None if until is None else until - time.monotonic()):
            trace = await write(case, agent, caller, options, steps.append)
            found = await audit(case, trace, agent.task, judge)
    except TimeoutError:
        trace, timed_out = trace or _so_far(tuple(steps)), True
        if trace is None:
            return Explanation("", Audit(), tuple(steps), "no draft was finished by the deadline", timed_out)
        found = _with_critics_faults(await audit(case, trace, agent.task), trace)
    cost, text = Cost.of(trace, prices, found.calls), trace.text if trace.status == "ok" else ""
    return Explanation(text, found, trace.steps, _problem(trace), timed_out, cost.spent + cost.judge_spent)


def _so_far(steps: tuple[Step, ...]) -> Trace | None:
    first = next((index for index, step in enumerate(steps) if step.is_draft), None)
    return None if first is None else Trace(steps, "out-of-rounds", max(first, best_draft(steps)))


def _with_critics_faults(found: Audit, trace: Trace) -> Audit:
    """There is no time left for the auditor's judge, but what the critic found in this draft still stands."""
    review = trace.steps[trace.kept + 1 : trace.kept + 2]
    faults = tuple(each for step in review if step.node == "reflect" for each in step.findings if each.kind == "fault")
    if not faults or found.verdict is None:
        return found
    return replace(found, verdict="faulty", findings=tuple(dict.fromkeys((*found.findings, *faults))))


def _problem(trace: Trace) -> str:
    if trace.status == "cut-off":
        return "the answer is cut off (see --max-tokens)"
    if trace.status != "error":
        return "" if trace.status == "ok" else f"the answer is {trace.status}"
    return next((call.reply.error for call in reversed(trace.calls) if call.reply.error), "a call failed")
