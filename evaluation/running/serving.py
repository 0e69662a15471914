"""Writing a text that someone will read: one case, written and audited, with nothing stored."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace

from recflect.agents.nodes import best_draft
from recflect.agents.prompting import SENT_BACK
from recflect.agents.refreshing import basis_of
from recflect.checks import not_explanations
from recflect.checks.judge import Judge
from recflect.checks.judgement import UNPLACED
from recflect.core.audit import Audit, Finding
from recflect.core.options.writing import WritingOptions
from recflect.core.prices import Prices
from recflect.core.records import Case
from recflect.core.runs import Cost
from recflect.core.trace import Change, Step, Trace
from recflect.evaluation.auditing.audit import audit_text, kept
from recflect.evaluation.writing.write import Agent, write
from recflect.models.caller import Caller


@dataclass(frozen=True)
class Explanation:
    """A text with its audit, and the steps that wrote it.

    `text` is empty if the agent gave no whole answer, and `problem` then says why. When the deadline passes,
    `timed_out` is set and `text` is the best draft that was finished. `cost` is of the priced calls sent.
    `change` says what became of a previous text, and `basis` is what a later refresh needs to know of this one.
    """

    text: str
    audit: Audit
    steps: tuple[Step, ...]
    problem: str = ""
    timed_out: bool = False
    cost: float = 0.0
    change: Change = "new"
    basis: str = ""

    @property
    def safe(self) -> bool:
        """Whether to show the text: it is whole, was found sound, and keeps to the house style and the policy."""
        return self.audit.safe


async def explain(
    case: Case,
    agent: Agent,
    caller: Caller,
    judge: Callable[[], Awaitable[Judge | None]],
    options: WritingOptions,
    prices: Prices,
    until: float | None = None,
    previous: Step | None = None,
) -> Explanation:
    """Write and audit one case. `until` is a reading of `time.monotonic` at which the work is cut short."""
    steps: list[Step] = []
    trace, timed_out = None, False
    try:
        async with asyncio.timeout(None if until is None else until - time.monotonic()):
            if previous:
                trace = await write(case, agent, caller, options, steps.append, (previous,), "reflect", await judge())
            else:
                critic = await judge() if agent.needs_judge else None
                trace = await write(case, agent, caller, options, steps.append, judge=critic)
            found = await _audit(case, trace, agent, await judge())
    except TimeoutError:
        trace, timed_out = trace or _so_far(tuple(steps)), True
        if trace is None:
            return Explanation("", Audit(), tuple(steps), "no draft was finished by the deadline", timed_out)
        found = await _audit(case, trace, agent, None)
    cost, text = Cost.of(trace, prices, found.calls), trace.text if trace.status == "ok" else ""
    basis = basis_of(trace, found, case.inputs, agent.task) if text and not timed_out else ""
    spent = cost.spent + cost.judge_spent
    return Explanation(text, found, trace.steps, _problem(trace), timed_out, spent, trace.change, basis)


def _so_far(steps: tuple[Step, ...]) -> Trace | None:
    """The best draft of the last try: a previous text may have been given up for a new one."""
    starts = [place for place, step in enumerate(steps) if step.node in ("previous", "reason")]
    return Trace(steps, "out-of-rounds", starts[-1] + best_draft(steps[starts[-1] :])) if starts else None


async def _audit(case: Case, trace: Trace, agent: Agent, judge: Judge | None) -> Audit:
    """A reading is paid for once: a reflector that has passed its exam and read the answer settles its verdict.

    A judge that is another model reads it too. Either way, what the critic last found false or unfit stands.
    """
    if trace.status != "ok":
        return Audit()
    review, is_cut = trace.last_review, trace.steps[trace.kept].node == "cut"
    if review and trace.change == "kept" and not review.call:  # nothing else has to read it
        found = replace(agent.task.check(trace.text, case.inputs), findings=(), verdict="sound", kept=1.0)
        return found.with_findings(review.findings)
    reader = review.call.model if review and review.call and review.settled else None
    if agent.needs_judge and judge:
        reader = None  # the judge was the critic, and its reading is at hand
    has_read = reader and judge and judge.model is (agent.reflector or agent.actor)
    found = await audit_text(trace.text, trace, case, agent.task, None if has_read else judge)
    if reader and review and not found.calls:
        doubts = [each for each in review.findings if each.kind == "unsure"]
        left = (each for each in found.findings if each.kind != "unsure" or doubts) if is_cut else review.findings
        found = replace(found, findings=(), verdict="sound", checker=f"{found.checker} + {reader}").with_findings(left)
    if trace.change == "kept" and not review:  # the deadline passed first
        found = found.with_findings(trace.steps[0].findings)
    if review:
        found = found.with_findings(_still_standing(review, trace.text, is_cut))
    return replace(found, kept=kept(trace.first_draft.text, trace.text))


def _still_standing(review: Step, text: str, is_cut: bool) -> Iterator[Finding]:
    """What the critic had against the answer. A cut has taken out the faults that it could place."""
    for each in review.findings:
        if each.rule == UNPLACED or (each.kind in ("fault", "style") and not is_cut):
            yield each
        elif each.rule == not_explanations.RULE and each.span in text:
            yield replace(each, start=text.index(each.span))
    if review.model_verdict == "reject" and not any(each.kind in SENT_BACK for each in review.findings):
        yield Finding("rejected", review.text or "Its critic rejected it.", "style")


def _problem(trace: Trace) -> str:
    if trace.status == "cut-off":
        return "the answer is cut off (see --max-tokens)"
    if trace.status != "error":
        return "" if trace.status == "ok" else f"the answer is {trace.status}"
    return next((call.reply.error for call in reversed(trace.calls) if call.reply.error), "a call failed")
