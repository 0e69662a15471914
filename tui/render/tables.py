"""Report tables, fitted to a width."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table as RichTable
from rich.text import Text

from recflect.evaluation.report.model import Table
from recflect.tui.render.styles import HEADING, QUIET, WARN, plain

GAP = 3


@dataclass(frozen=True)
class FittedTable:
    """A table that is fitted to its width each time it is drawn."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield table_view(self.table, options.max_width)


def table_view(table: Table, width: int) -> Group:
    """A table with too many agents for the width continues below, so that no figure is cut."""
    parts: list[RenderableType] = [plain(table.title, HEADING)]
    for columns in _column_groups(table, width):
        view = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style=QUIET)
        for column in columns:
            view.add_column(plain(table.header[column]), overflow="fold")
        for row in table.rows:
            view.add_row(*(_cell(row[column]) for column in columns))
        parts += [Text(), view] if len(parts) > 1 else [view]
    return Group(*parts, *([plain(table.note, QUIET)] if table.note else []))


def verdict_view(verdict: list[str], warnings: list[str]) -> RichTable:
    view = RichTable.grid(padding=(0, 1))
    view.add_column()
    view.add_column(overflow="fold")
    for line in verdict:
        sentence = plain(line)
        sentence.highlight_regex(r"^[^:]+: ", "bold")
        view.add_row(Text("●", HEADING), sentence)
    for line in warnings:
        view.add_row(Text("!", WARN), plain(line))
    return view


def _cell(text: str) -> Text:
    cell = plain(text)
    cell.highlight_regex(r" \[[-+\d., ]+\]$", QUIET)
    return cell


def _column_groups(table: Table, width: int) -> Iterator[list[int]]:
    widths = [max(map(cell_len, column)) for column in zip(table.header, *table.rows, strict=True)]
    group = list(range(table.keys))
    for column in range(table.keys, len(widths)):
        is_full = sum(widths[each] + GAP for each in group) + widths[column] > width
        if table.by_agent and len(group) > table.keys and is_full:
            yield group
            group = list(range(table.keys))
        group.append(column)
    yield group
