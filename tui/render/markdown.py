"""A trace as Markdown, to paste into an issue."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from recflect.core.runs import TraceRecord
from recflect.core.text import markdown_text
from recflect.evaluation.running.sharing import Sharing
from recflect.store.store import Store
from recflect.tui.render import results, steps
from recflect.tui.render.calls import exchanges
from recflect.tui.render.edits import edit_line
from recflect.tui.render.history import history_lines, history_title, legend
from recflect.tui.render.styles import lines


def shared_trace(store: Store, record: TraceRecord, with_messages: bool = False) -> str:
    """It holds no review or column that the run's prompts did not use, and so not the true review either."""
    record = Sharing(store, store.runs.get(record.result.run)).record(record)
    return "\n\n".join(_blocks(replace(record, case=replace(record.case, truth="")), with_messages))


def _blocks(record: TraceRecord, with_messages: bool) -> Iterator[str]:
    result, case, levels = record.result, record.case, record.result.levels
    yield f"### Trace {result.id} of run {result.run}: {markdown_text(results.title(record).plain)}"
    setting = f"Model {levels.model_id}, prompts {levels.prompts}." if levels.model_id else ""
    yield _prose(lines(results.recommended(record), *map(edit_line, case.changes.edits), Text(setting)))
    yield _prose(results.outcome(record), "> ")
    findings = result.audit.findings
    yield f"**{history_title(record.task)}** ({legend(case, findings).plain})"
    yield _code(lines(*history_lines(case, steps.cited_at(record, record.trace.kept), findings)))
    for index, step in enumerate(record.trace.steps):
        yield f"**{index + 1}. {markdown_text(steps.step_name(step))}**"
        yield _prose(steps.step_view(record, index), "> ")
        if with_messages and step.calls:
            yield f"<details><summary>Messages</summary>\n\n{_code(exchanges(step.calls))}\n\n</details>"
    if result.mark or result.note:
        yield f"**Note:** {markdown_text(f'{result.mark} {result.note}')}"


def _prose(text: Text, prefix: str = "") -> str:
    """Two spaces end a line."""
    return "  \n".join(prefix + markdown_text(line) for line in text.plain.strip().splitlines())


def _code(text: Text) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text.plain))])
    return f"{fence}\n{text.plain}\n{fence}"
