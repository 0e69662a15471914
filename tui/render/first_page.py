"""A report's first page: its plain sentences, and its before-and-after texts."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from recflect.core.text import one_line
from recflect.evaluation.report.model import Example, Report
from recflect.tui.render.styles import BAD, GOOD, HEADING, QUIET, WARN, lines, plain
from recflect.tui.render.tables import verdict_view

LONGEST_TEXT, LONGEST_IN_BRIEF = 400, 160
_MARKS = {"sound": ("✓", GOOD), "unsure": ("?", WARN)}


def first_page_view(report: Report, whole: bool = True) -> Group:
    parts: list[RenderableType] = [verdict_view(report.summary, [])]
    for example in report.shown_examples(whole):
        title = Text.assemble("\n", (example.caption, HEADING), (f"  {one_line(example.subject)}", QUIET))
        parts += [title, _texts(example, LONGEST_TEXT if whole else LONGEST_IN_BRIEF)]
    return Group(*parts)


def _texts(example: Example, longest: int) -> Table:
    view = Table.grid(padding=(0, 1))
    view.add_column(max_width=24, overflow="fold")
    view.add_column()
    view.add_column(overflow="fold")
    for each in (example.before, example.after):
        text = Text(one_line(each.text, longest))
        if each.span:
            text.highlight_words([one_line(each.span)], f"underline {BAD}")
        fault = "The answer failed." if each.verdict == "failed" else one_line(each.fault)
        mark = Text(*_MARKS.get(each.verdict, ("✗", BAD)))
        if each.verdict == "sound" and each.fault:
            mark = Text("§", WARN)
        view.add_row(plain(each.title, QUIET), mark, lines(text, Text(fault, QUIET) if fault else None))
    return view
