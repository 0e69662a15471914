"""The texts of several agents or versions for the same cases, each whole and with its findings."""

from collections.abc import Sequence
from typing import ClassVar

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.core.runs import Result
from recflect.core.text import counted, one_line
from recflect.evaluation.report.side_by_side import CaseRow, Column, case_rows
from recflect.tui.render.findings import finding_lines, marked
from recflect.tui.render.results import state
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.reports import LARGE_RUN
from recflect.tui.screens.base import BACK, Page
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.trace_pane import SHOWN_WHEN_UNFOLDED

SIDE_BY_SIDE = Binding("v", "side_by_side", "Texts", tooltip="The texts side by side")
CASES_DRAWN, NARROWEST = 8, 36


class SideBySideScreen(Page):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("n", "case(1)", "Next", tooltip="Bring the next case to the top"),
        Binding("p", "case(-1)", "The case before", show=False),
        Binding("d", "differing", "Differing", tooltip="Only the cases whose verdicts differ, or all again"),
        Binding("right,l", "column(1)", "Column", tooltip="The next column", priority=True),
        Binding("left,h", "column(-1)", "The column before", show=False, priority=True),
        Binding("enter", "open", "Trace", tooltip="Open the top case's traces"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "≠ marks a case whose texts differ in their verdict, or in being safe to show."

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self._columns, self._all = columns, list[CaseRow]()
        self._top = self._left = 0
        self._only_differing, self._revisions = False, list[int]()

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield Static(id="titles")
        with Scroller():
            yield Static(id="texts")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def on_resize(self) -> None:
        self._draw()

    def poll(self) -> None:
        runs = list(map(self.store.runs.get, {column.run for column in self._columns}))
        is_costly = self._all and any(run.running and run.done > LARGE_RUN for run in runs)
        if (revisions := [run.revision for run in runs]) != self._revisions and not is_costly:
            self._revisions, self._all = revisions, case_rows(self.store, self._columns)
            self._draw()

    @property
    def _rows(self) -> list[CaseRow]:
        return [row for row in self._all if row.differ] if self._only_differing else self._all

    @property
    def _visible(self) -> range:
        fitting = max(1, self.size.width // NARROWEST)
        first = max(0, min(self._left, len(self._columns) - fitting))
        return range(first, min(first + fitting, len(self._columns)))

    def _draw(self) -> None:
        rows, visible, differing = self._rows, self._visible, sum(row.differ for row in self._all)
        self._top = max(0, min(self._top, len(rows) - 1))
        place = f"{min(self._top + 1, len(rows)):,} of {counted(len(rows), 'case')}"
        self.set_crumbs(
            "Side by side", f"{place} that differ" if self._only_differing else f"{place}, {differing:,} differ"
        )
        titles = [plain(one_line(self._columns[at].title, NARROWEST - 2), HEADING) for at in visible]
        if visible.start:
            titles[0] = Text.assemble("← ", titles[0])
        if visible.stop < len(self._columns):
            titles[-1].append(" →")
        self.query_one("#titles", Static).update(_cells(titles))
        drawn = [part for row in rows[self._top : self._top + CASES_DRAWN] for part in self._case(row)]
        if (more := len(rows) - self._top - CASES_DRAWN) > 0:
            drawn.append(Text(f"{more:,} more. Press n.", QUIET))
        nothing = "No case differs. Press d for all." if self._all else "Nothing is written yet."
        self.query_one("#texts", Static).update(Group(*drawn) if drawn else nothing)

    def _case(self, row: CaseRow) -> list[RenderableType]:
        case, results = row.read(self.store)
        about = f"{one_line(case.item.name, 60)} · {one_line(case.given_id or f'user {case.user}, {case.label}', 60)}"
        heading = plain(f"{'≠' if row.differ else ' '} {about} ", "bold reverse")
        return [heading, _cells([_text(results[at]) for at in self._visible]), Text()]

    def action_case(self, step: int) -> None:
        self._top += step
        self._draw()
        self.query_one(Scroller).scroll_home(animate=False)

    def action_column(self, step: int) -> None:
        self._left = self._visible.start + step
        self._draw()

    def action_differing(self) -> None:
        self._only_differing, self._top = not self._only_differing, 0
        self.action_case(0)

    def action_open(self) -> None:
        """The last column on the screen, with the first beside it."""
        first, last = self._visible[0], self._visible[-1]
        pairs = {trace: row.traces[first] for row in self._rows[self._top :] if (trace := row.traces[last])}
        if pairs:
            beside = {trace: other for trace, other in pairs.items() if other and other != trace}
            self.app.push_screen(TraceScreen(list(pairs), 0, beside))


def _text(result: Result | None) -> Text:
    if result is None:
        return Text("Not written yet.", QUIET)
    unsafe = [each for each in result.settled.findings if each.is_unsafe]
    return lines(state(result), marked(result.text, unsafe, SHOWN_WHEN_UNFOLDED), *finding_lines(unsafe))


def _cells(cells: Sequence[Text]) -> Table:
    table = Table(box=box.MINIMAL, show_header=False, show_edge=False, expand=True, pad_edge=False)
    for _ in cells:
        table.add_column(ratio=1, overflow="fold")
    table.add_row(*cells)
    return table
