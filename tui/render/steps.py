"""The steps of a trace, and how it ended."""

import json

from rich.text import Text

from recflect.core.audit import Finding
from recflect.core.calls import Call
from recflect.core.records import UNCOMPARED, Case
from recflect.core.runs import Result, TraceRecord
from recflect.core.text import one_line
from recflect.core.trace import Step, Trace
from recflect.evaluation.metrics.overlap import PARTS
from recflect.tui.render.diff import word_diff
from recflect.tui.render.styles import BAD, GOOD, HEADING, QUIET, WARN, lines, plain

STOPS = {
    "single-call": "one call",
    "accepted": "accepted",
    "out-of-rounds": "out of rounds",
    "refine-failed": "the revision failed",
    "picked": "picked",
    "filtered": "filtered",
    "cut": "a false sentence was cut",
    "call-failed": "a call failed",
}
_ITEM_ROLES = {
    "review": "Review of",
    "user-knowledge": "To predict",
    "item-knowledge": "Knowledge of",
}
_VERDICTS = {"accept": ("✓ accepted", GOOD), "reject": ("✗ rejected", BAD), "unreadable": ("? unreadable", WARN)}
_OUTCOMES = {
    "fixed": ("✓ fixed", GOOD),
    "broke": ("✗ broke", BAD),
    "stayed-grounded": ("✓ grounded", GOOD),
    "stayed-ungrounded": ("✗ ungrounded", WARN),
}


def state(result: Result) -> Text:
    return Text(f"! {result.status}", BAD) if result.status != "ok" else Text(*_OUTCOMES[result.audit.outcome])


def step_body(step: Step, limit: int | None = None) -> Text:
    if step.status == "error" and step.call:
        return plain(f"! The call failed: {step.call.reply.error}", BAD, limit)
    if step.node == "reflect":
        return _review(step, limit)
    broken = None if step.status == "ok" else Text(f"! The answer is {step.status.replace('-', ' ')}.", BAD)
    prediction = Text.assemble(("Predicts: ", "bold"), step.prediction) if step.prediction else None
    return lines(broken, plain(step.text, limit=limit) if step.text else None, prediction)


def _review(step: Step, limit: int | None) -> Text:
    parts = [finding_line(finding) for finding in step.findings[:20]]
    if step.model_verdict and not step.call:
        parts.append(Text.assemble(("Your critique: ", "bold"), plain(step.text, limit=limit)))
    elif step.model_verdict:
        said = {"accept": "accepts", "reject": "rejects", "unreadable": "gave no readable verdict"}[step.model_verdict]
        parts.append(Text.assemble((f"Critique ({said}): ", "bold"), plain(step.text or "none", limit=limit)))
    elif step.verdict:
        parts.append(Text("Only the program's check ran." + ("" if step.findings else " It found nothing."), QUIET))
    verdict = Text(*_VERDICTS[step.verdict]) if step.verdict else Text("none: no round is left", QUIET)
    return lines(*parts, Text.assemble(("Verdict: ", "bold"), verdict))


def finding_line(finding: Finding) -> Text:
    symbol = ("✗ ", BAD) if finding.hard else ("~ ", WARN)
    return Text.assemble(symbol, one_line(finding.message, 400), (f" {finding.rule}", QUIET))


def draft_of(trace: Trace, index: int) -> Step:
    """The draft that a step wrote, judged or picked."""
    if trace.steps[index].node == "pick":
        return trace.steps[trace.kept]
    return next(step for step in reversed(trace.steps[: index + 1]) if step.is_draft)


def revision(trace: Trace, index: int) -> Text | None:
    step = trace.steps[index]
    if step.node != "refine" or not step.text:
        return None
    return lines(Text("Draft → revision", HEADING), word_diff(draft_of(trace, index - 1).text, step.text))


def call_facts(call: Call) -> Text:
    reply = call.reply
    counts = f"{reply.prompt_tokens or '?'} → {reply.output_tokens or '?'} tokens"
    facts = [call.model.rpartition("/")[2], counts, f"{reply.seconds:.1f} s", "cached" if call.cached else "sent"]
    return Text.assemble(plain(" · ".join(facts), QUIET), plain(f" ! {reply.warning}" if reply.warning else "", WARN))


def messages(call: Call, limit: int | None = None) -> Text:
    turns = (lines(Text(message.role, HEADING), plain(message.content, limit=limit)) for message in call.messages)
    return lines(*turns, Text("parameters", HEADING), plain(json.dumps(call.reply.parameters), QUIET))


def raw_reply(call: Call, limit: int | None = None) -> Text:
    thought = (
        lines(Text("reasoning", HEADING), plain(call.reply.reasoning, QUIET, limit)) if call.reply.reasoning else None
    )
    return lines(plain(call.reply.raw or call.reply.error, limit=limit), thought)


def outcome(record: TraceRecord, limit: int | None = None) -> Text:
    result = record.result
    parts = [Text.assemble(("Result ", HEADING), state(result), (f" · {STOPS[record.trace.stop]}", QUIET))]
    if result.status != "ok":
        return lines(*parts, Text("A failed answer is not scored.", QUIET))
    parts += [plain(result.text, limit=limit), *map(finding_line, result.audit.findings[:20])]
    if record.case.truth:
        parts.append(
            Text.assemble(("\nThe truth, never shown to the model: ", "bold"), plain(record.case.truth, limit=limit))
        )
    return lines(*parts) if record.case.kind in UNCOMPARED else lines(*parts, Text(), against_clean(record))


def against_clean(record: TraceRecord) -> Text:
    """The final text against the same agent's text for the clean history."""
    scores = record.result.scores
    if not (record.clean and scores):
        return Text("Not scored: this user's clean case has no answer to compare it with.", QUIET)
    figures = f"robustness {scores.robustness:.2f} · evidence overlap {scores.evidence:.2f}"
    return lines(
        Text.assemble((f"Clean → {record.case.label} ", HEADING), figures),
        word_diff(record.clean.text, record.result.text),
        Text(" · ".join(f"{name} {getattr(scores, name):.2f}" for name in PARTS), QUIET),
    )


def subject(task: str, case: Case) -> str:
    """What `case.user` is the id of."""
    return "item" if task == "item-knowledge" and case.user == case.inputs.item.id else "user"


def title(record: TraceRecord) -> Text:
    case, result = record.case, record.result
    changed = f" ({case.changes.fraction:.0%} changed)" if case.changes.fraction else ""
    return plain(f"{result.agent} · {subject(record.task, case)} {one_line(case.user, 40)} · {case.label}{changed}")


def recommended(record: TraceRecord) -> Text:
    inputs = record.case.inputs
    item = inputs.item
    details = one_line(f"{inputs.scale.show(inputs.rating)} {', '.join(item.categories + item.attributes)}")
    if record.task == "user-knowledge" and not record.case.truth:
        return Text("Knowledge of this user's taste", HEADING)
    return Text.assemble(
        (_ITEM_ROLES.get(record.task, "Recommended"), HEADING),
        " ",
        (one_line(item.name), "bold"),
        (f"  {details}", QUIET),
    )
