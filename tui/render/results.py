"""What a trace is of, and how it ended."""

from rich.text import Text

from recflect.agents.tasks import TASKS
from recflect.core.audit import Audit
from recflect.core.records import GIVEN, UNCOMPARED, Case, Inputs
from recflect.core.runs import Result, TraceRecord
from recflect.core.text import one_line
from recflect.evaluation.metrics.overlap import PARTS
from recflect.tui.render.calls import counted_calls
from recflect.tui.render.diff import word_diff
from recflect.tui.render.findings import finding_lines, marked, verdict_text
from recflect.tui.render.styles import BAD, GOOD, HEADING, QUIET, WARN, lines, plain

STOPS = {
    "unread": "the previous text, kept unread",
    "single-call": "one call",
    "accepted": "accepted",
    "out-of-rounds": "out of rounds",
    "refine-failed": "the revision failed",
    "picked": "picked",
    "filtered": "filtered",
    "cut": "a false sentence was cut",
    "call-failed": "a call failed",
}
_REFRESHED = {"kept": "the previous text stands", "mended": "the previous text, mended", "new": "written anew"}
_CHANGES = {"fixed": GOOD, "broke": BAD}


def state(result: Result) -> Text:
    """The verdict, and then what became of the first draft, or that a house rule is broken."""
    audit = result.settled
    if result.status != "ok":
        return Text(f"! {result.status}", BAD)
    if audit.verdict != result.audit.verdict:
        return Text.assemble(verdict_text(audit), ", by label")
    if audit.outcome in _CHANGES:
        return Text.assemble(verdict_text(audit), ",", (f" {audit.outcome}", _CHANGES[audit.outcome]))
    styled = audit.verdict in ("sound", "unsure") and any(
        finding.kind in ("style", "ungraded") for finding in audit.findings
    )
    return Text.assemble(verdict_text(audit), (", style" if styled else "", WARN))


def outcome(record: TraceRecord, limit: int | None = None, with_text: bool = True, with_diff: bool = True) -> Text:
    result, audit, case = record.result, record.result.audit, record.case
    stop = STOPS[record.trace.stop]
    if record.trace.stop == "single-call" and len(record.trace.calls) != 1:
        stop = "as given" if case.kind == GIVEN else ""
    if record.trace.steps[0].node == "previous" and record.trace.stop != "unread":
        stop = _REFRESHED[record.trace.change]
    facts = "".join(f" · {fact}" for fact in (stop, audit.checker and f"audited by {audit.checker}") if fact)
    parts = [Text.assemble(("Result ", HEADING), state(result), plain(facts, QUIET))]
    if result.status != "ok":
        return lines(*parts, Text("A failed answer is not scored.", QUIET))
    parts += [marked(result.text, audit.findings, limit)] * with_text + finding_lines(audit.findings, case.inputs)
    parts += [
        Text.assemble(plain(f"By {each.checker}: ", "bold"), verdict_text(each))
        for each in record.audits
        if each.auditor != audit.auditor
    ]
    if result.label is not None:
        parts.append(Text.assemble(("Label: ", "bold"), "sound" if result.label else "faulty"))
    figures = {**({"first draft kept": audit.kept} if audit.kept not in (None, 1) else {}), **result.metrics}
    if figures:
        parts.append(plain(" · ".join(f"{name} {value:.2f}" for name, value in figures.items()), QUIET))
    if case.truth:
        parts.append(Text.assemble(("\nThe truth, never shown to the model: ", "bold"), plain(case.truth, limit=limit)))
    return lines(*parts) if case.kind in UNCOMPARED or not with_diff else lines(*parts, Text(), against_clean(record))


def audit_view(audit: Audit, text: str, inputs: Inputs, limit: int | None = None) -> Text:
    """One checker's reading of a text."""
    return lines(
        Text.assemble(plain(f"{audit.checker or 'The check'} ", HEADING), verdict_text(audit)),
        marked(text, audit.findings, limit),
        *finding_lines(audit.findings, inputs),
        counted_calls(audit.calls, "judge's call") if audit.calls else None,
    )


def against_clean(record: TraceRecord) -> Text:
    """The final text against the same agent's text for the clean history."""
    scores = record.result.scores
    if not (record.clean and scores):
        return Text("Not scored: this user's clean case has no answer to compare it with.", QUIET)
    figures = f"robustness {scores.robustness:.2f} · evidence overlap {scores.evidence:.2f}"
    return lines(
        Text.assemble(plain(f"Clean → {record.case.label} ", HEADING), figures),
        word_diff(record.clean.text, record.result.text),
        Text(" · ".join(f"{name} {getattr(scores, name):.2f}" for name in PARTS), QUIET),
    )


def subject(task: str, case: Case) -> str:
    """What `case.user` is the id of."""
    return "item" if TASKS[task].subject == "audience" and case.user == case.inputs.item.id else "user"


def title(record: TraceRecord) -> Text:
    case, result = record.case, record.result
    if case.kind == GIVEN:
        return plain(f"{result.agent} · text {one_line(case.given_id, 40)}")
    changed = f" ({case.changes.fraction:.0%} changed)" if case.changes.fraction else ""
    return plain(f"{result.agent} · {subject(record.task, case)} {one_line(case.user, 40)} · {case.label}{changed}")


def recommended(record: TraceRecord) -> Text:
    inputs = record.case.inputs
    item = inputs.item
    details = one_line(f"{inputs.scale.show(inputs.rating)} {', '.join(item.categories + item.attributes)}")
    if TASKS[record.task].about_user and not record.case.truth:
        return Text("Knowledge of this user's taste", HEADING)
    return Text.assemble(
        (TASKS[record.task].item_heading, HEADING),
        " ",
        (one_line(item.name), "bold"),
        (f"  {details}", QUIET),
    )
