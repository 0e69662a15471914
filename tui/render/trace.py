"""A whole trace on one page, as `recflect show` prints it."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from recflect.core.runs import TraceRecord
from recflect.tui.render import results, steps
from recflect.tui.render.calls import exchanges
from recflect.tui.render.edits import edit_line
from recflect.tui.render.history import history_lines, history_title, legend
from recflect.tui.render.styles import HEADING, lines, plain


def trace_parts(record: TraceRecord, with_messages: bool) -> Iterator[RenderableType]:
    trace, result, case = record.trace, record.result, record.case
    findings = result.audit.findings
    yield Text.assemble((f"Trace {result.id} of run {result.run}  ", HEADING), results.title(record))
    yield results.recommended(record)
    yield from map(edit_line, case.changes.edits)
    yield Text.assemble((f"\n{history_title(record.task)}  ", HEADING), legend(case, findings))
    yield lines(*history_lines(case, steps.cited_at(record, trace.kept), findings))
    for index, step in enumerate(trace.steps):
        yield Text(f"\n{index + 1}. {steps.step_name(step)}", HEADING)
        yield Padding.indent(steps.step_view(record, index), 3)
        if with_messages and step.calls:
            yield Padding.indent(exchanges(step.calls), 6)
    yield Text("\n") + results.outcome(record)
    for audit in record.audits:
        if audit.calls or audit.auditor != result.audit.auditor:
            yield Text("\n") + results.audit_view(audit, result.text, case.inputs)
        if with_messages and audit.calls:
            yield Padding.indent(exchanges(audit.calls), 6)
    if result.mark or result.note:
        yield Text.assemble(("\nYour note ", HEADING), plain(f"{result.mark} {result.note}".strip()))
