"""The steps of a trace."""

from rapidfuzz.distance import Levenshtein
from rich.text import Text

from recflect.core.audit import Finding
from recflect.core.records import Inputs
from recflect.core.runs import TraceRecord
from recflect.core.text import one_line
from recflect.core.trace import Step, Trace
from recflect.tui.render.calls import call_facts, counted_calls
from recflect.tui.render.diff import word_diff
from recflect.tui.render.findings import finding_lines, marked
from recflect.tui.render.history import what_changed
from recflect.tui.render.styles import BAD, GOOD, HEADING, QUIET, WARN, lines, plain

_DECISIONS = {"accept": ("✓ accepted", GOOD), "reject": ("✗ rejected", BAD), "unreadable": ("? unreadable", WARN)}
_EDITS = {"refine": "Draft → revision", "cut": "Cut, as it could not be mended"}


def step_name(step: Step) -> str:
    """A node of the user's own graph goes by its name there."""
    return one_line(step.name, 40) or step.node


def step_body(
    step: Step, limit: int | None = None, findings: tuple[Finding, ...] = (), inputs: Inputs | None = None
) -> Text:
    """`findings` are marked in a draft. With `inputs`, a critique's findings are joined to their rows."""
    if step.status == "error" and step.call:
        failure = plain(f"! The call failed: {step.call.reply.error}", BAD, limit)
        return lines(failure, *finding_lines(step.findings, inputs))
    if step.node == "reflect":
        return _review(step, limit, inputs)
    broken = None if step.status == "ok" else Text(f"! The answer is {step.status.replace('-', ' ')}.", BAD)
    prediction = Text.assemble(("Predicts: ", "bold"), step.prediction) if step.prediction else None
    silent = Text("This node wrote no text.", QUIET) if step.node == "own" and not broken else None
    return lines(broken, marked(step.text, findings, limit) if step.text else silent, prediction)


def step_view(record: TraceRecord, index: int, limit: int | None = None) -> Text:
    """A step in full: its own text, the draft that it judged, what it changed, and what its calls cost."""
    trace, step = record.trace, record.trace.steps[index]
    findings, judged = findings_at(record, index), trace.steps[draft_index(trace, index)]
    spans = step.node == "reflect" and judged is not step and any(finding.span for finding in findings)
    return lines(
        what_changed(record.case, judged.text) if judged.node == "previous" else None,
        (edit := revision(trace, index)),
        Text("It now reads", HEADING) if edit else None,
        step_body(step, limit, findings, record.case.inputs),
        marked(judged.text, findings, limit) if spans else None,
        step_facts(step),
    )


def step_facts(step: Step) -> Text | None:
    others = counted_calls(step.other_calls, "more call" if step.call else "call") if step.other_calls else None
    return lines(call_facts(step.call) if step.call else None, others) if step.calls else None


def draft_index(trace: Trace, index: int) -> int:
    """The place of the draft that a step wrote, judged or picked. Any other node of the user's stands for itself."""
    node = trace.steps[index].node
    if node == "pick":
        return trace.kept
    return _draft_before(trace, index) if node == "reflect" else index


def findings_at(record: TraceRecord, index: int) -> tuple[Finding, ...]:
    """What was found in a step's draft: by the auditor if it is the answer, else by the critic that read it."""
    trace = record.trace
    if trace.steps[index].node == "reflect":
        return trace.steps[index].findings
    draft = draft_index(trace, index)
    if trace.steps[draft].text == record.result.text:
        return record.result.audit.findings
    return next((step.findings for step in trace.steps[draft + 1 : draft + 2] if step.node == "reflect"), ())


def cited_at(record: TraceRecord, index: int) -> tuple[int, ...]:
    """The rows that a step's draft cites."""
    draft = record.trace.steps[draft_index(record.trace, index)]
    return record.result.audit.rows or draft.cited if draft.text == record.result.text else draft.cited


def revision(trace: Trace, index: int) -> Text | None:
    step = trace.steps[index]
    if step.node not in _EDITS or not step.text:
        return None
    before = trace.steps[_draft_before(trace, index)].text
    if step.node == "cut":
        # The cut is made in the best draft, which need not be the latest.
        drafts = (each.text for each in trace.steps[:index] if each.is_draft)
        before = min(drafts, key=lambda draft: Levenshtein.distance(draft, step.text), default=before)
    reasons = finding_lines(step.findings) if step.node == "cut" else []
    return lines(Text(_EDITS[step.node], HEADING), word_diff(before, step.text), *reasons)


def _draft_before(trace: Trace, index: int) -> int:
    earlier = reversed(list(enumerate(trace.steps[:index])))
    return next((at for at, step in earlier if step.is_draft), index)


def _review(step: Step, limit: int | None, inputs: Inputs | None) -> Text:
    parts = finding_lines(step.findings, inputs)
    if step.model_verdict and not step.call:
        parts.insert(0, Text.assemble(("Your critique: ", "bold"), plain(step.text, limit=limit)))
    elif step.model_verdict:
        said = {"accept": "accepts", "reject": "rejects", "unreadable": "gave no readable verdict"}[step.model_verdict]
        parts.insert(0, Text.assemble((f"Critique ({said}): ", "bold"), plain(step.text or "none", limit=limit)))
    elif step.verdict:
        ran = "The check and its judge ran." if step.other_calls else "Only the program's check ran."
        parts.append(Text(ran + ("" if step.findings else " Nothing was found."), QUIET))
    if inputs and step.instead and any(each.kind == "unsteady" for each in step.findings):
        names = " and ".join(f'"{one_line(inputs.history[row].item.name, 80)}"' for row in step.instead)
        parts.append(Text.assemble(("Cite instead: ", "bold"), names))
    decision = Text(*_DECISIONS[step.verdict]) if step.verdict else Text("none: no round is left", QUIET)
    return lines(*parts, Text.assemble(("Decision: ", "bold"), decision))
