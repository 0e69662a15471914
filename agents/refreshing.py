"""A previous text against today's history. With no model, it stands, or is marked for mending, or is given up."""

from collections.abc import Iterator
from dataclasses import replace

from recflect.agents.basis import SAFE, UNFIT, UNREAD, UNSURE, Basis, row_hash
from recflect.agents.task import Task
from recflect.checks.judge import Judge
from recflect.checks.proofs import has_tried
from recflect.core.audit import Audit, Finding
from recflect.core.policy import PRIVATE
from recflect.core.records import Inputs
from recflect.core.trace import Decision, Step, Trace

REASON_GONE = "reason-gone"
# A mended text with one of these has lost its point.
_POINTLESS = ("no-evidence", "item-not-named")


def marked(previous: Step, inputs: Inputs, task: Task) -> Step:
    """The previous text as today's first draft, with a fault at each row that is gone or is now disliked."""
    faults = tuple(_broken_citations(previous, inputs, task))
    return replace(previous, findings=faults, cited=task.check(previous.text, inputs).rows)


def first_look(previous: Step, inputs: Inputs, task: Task) -> Step | None:
    """The reflect step, if the text stands as it is or its reason is gone. Otherwise it needs a full review."""
    basis, audit = Basis.unpacked(previous.saved), task.check(previous.text, inputs)
    if why := _why_gone(previous, basis, inputs, task):
        findings = (Finding(REASON_GONE, why, "unsteady"), *audit.with_findings(previous.findings).faults)
        return Step("reflect", findings=findings, cited=audit.rows, verdict="reject")
    findings = tuple(each for each in audit.findings if not (each.rule == "no-evidence" and basis.citations))
    kinds = {each.kind for each in (*findings, *previous.findings) if each.is_unsafe}
    # A text may take for granted that the item is new to the user, and a model may have doubts that the reader has not.
    is_settled = basis.settles(previous.text, inputs, task) or not (kinds or has_tried(inputs))
    if basis.verdict == SAFE and is_settled and kinds <= {"unsure", "ungraded"}:
        findings = tuple(each for each in findings if not each.is_unsafe)
    elif kinds - {"unsure"} or not is_settled or basis.verdict not in ("", UNSURE if kinds else ""):
        return None
    return Step("reflect", findings=findings, cited=audit.rows, verdict="accept")


async def checked(previous: Step, inputs: Inputs, task: Task, judge: Judge | None) -> Step:
    """The reflect step of an agent that can't mend. Whatever is wrong, it must write anew."""
    if look := first_look(previous, inputs, task):
        return look
    audit = (await task.audit(previous.text, inputs, judge)).with_findings(previous.findings)
    if is_unfit := any(each.kind in ("fault", "style") for each in audit.findings):
        audit = audit.with_findings([Finding(REASON_GONE, "This agent can only write a new text.", "unsteady")])
    decision: Decision = "reject" if is_unfit else "accept"
    return Step("reflect", findings=audit.findings, cited=audit.rows, verdict=decision, other_calls=audit.calls)


def is_beyond_mending(trace: Trace, inputs: Inputs, task: Task) -> bool:
    """Whether the answer still has a false statement, or lost its reason or its item with the one that went."""
    review, answer = trace.last_review, trace.steps[trace.kept]
    if trace.status == "error" or not review:
        return False
    if answer.node != "cut" and any(each.kind == "fault" or each.rule == REASON_GONE for each in review.findings):
        return True
    lacking, previous = _lacking(answer.text, inputs, task), trace.steps[0]
    # What the text never had is not the change's doing, and a writer that left it out once mostly does so again.
    if Basis.unpacked(previous.saved).verdict == UNFIT:
        lacking -= _lacking(previous.text, inputs, task)
    return bool(lacking) and review.verdict == "reject"


def basis_of(trace: Trace, audit: Audit, inputs: Inputs, task: Task) -> str:
    """`audit` is what the agent knows of its answer."""
    known = Basis.unpacked(trace.steps[0].saved if trace.change == "kept" else "")
    basis = Basis.of(trace.text, audit.findings, inputs, task, known)
    failed = any(call.reply.status == "error" for call in (*trace.calls, *audit.calls))
    return (replace(basis, verdict=UNREAD) if failed and not audit.safe else basis).packed()


def _lacking(text: str, inputs: Inputs, task: Task) -> set[str]:
    return {each.rule for each in task.check(text, inputs).findings if each.rule in _POINTLESS}


def _broken_citations(previous: Step, inputs: Inputs, task: Task) -> Iterator[Finding]:
    citations = Basis.unpacked(previous.saved).citations
    rows = {row_hash(row): row for row in inputs.earlier + inputs.history} if citations else {}
    for each in citations:
        span, row = previous.text[each.start : each.end], rows.get(each.row)
        if row is None:
            yield Finding("not-in-history", "It is no longer in the user's history.", span=span, start=each.start)
        elif inputs.scale.disliked(row.rating) and not each.disliked:
            places = tuple(place for place, other in enumerate(inputs.history) if other is row)
            message = f"The user now rates it {inputs.scale.show(row.rating)}, so it is no reason."
            yield Finding("disliked-as-liked", message, span=span, start=each.start, rows=places)


def _why_gone(previous: Step, basis: Basis, inputs: Inputs, task: Task) -> str:
    if inputs.private:
        # A row that has gone may be a private one, which the text quotes or translates.
        rules = {each.rule for each in (*previous.findings, *task.check(previous.text, inputs).findings)}
        if rules & {PRIVATE, "misquoted", "not-in-history"}:
            return "It may rest on a row that is private."
    if basis.is_of_another_user(inputs):
        return "The history is not that of the user for whom it was written."
    if basis.rows:
        reasons, broken = [each for each in basis.citations if not each.disliked], previous.findings
        is_gone = bool(reasons) and {each.start for each in reasons} <= {each.start for each in broken}
    else:
        whole, named = inputs.earlier + inputs.history, task.mentions(previous.text, inputs)
        holds = any(not inputs.scale.disliked(whole[row].rating) for each in named for row in each.rows)
        refuted = {each.rule for each in task.check(previous.text, inputs).faults}
        is_gone = not holds and bool(refuted & {"not-in-history", "invented-title", "disliked-as-liked"})
    return "No row that it gives as its reason still holds." if is_gone else ""
