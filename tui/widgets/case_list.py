"""A list of traces that draws only the lines in view, so its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recflect.core.errors import RecflectError
from recflect.core.runs import Result
from recflect.core.text import one_line
from recflect.tui.render.findings import marked_line

TEXT_SHARE = 0.44
MARKS = {"good": "+", "bad": "−", "": " "}


@dataclass(frozen=True)
class Column:
    """`order` is the key of `store.query.ORDERS` that it sorts by.

    The text comes first. To leave it room, columns shrink to their `least` width, the lowest `rank` first.
    """

    heading: str
    order: str
    width: int
    cell: Callable[[Result], str | Text]
    least: int | None = None
    rank: int = 0


class CaseList(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"case-list--cursor", "case-list--header"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown,ctrl+d", "page(1)", show=False),
        Binding("pageup,ctrl+u", "page(-1)", show=False),
        Binding("home,g", "page(-1000000000)", show=False),
        Binding("end,G", "page(1000000000)", show=False),
    ]

    class Highlighted(Message):
        pass

    class Opened(Message):
        pass

    @dataclass
    class Sorted(Message):
        order: str

    def __init__(self, fetch: Callable[[int], Result]) -> None:
        super().__init__()
        self.ids: Sequence[int] = ()
        self.cursor = 0
        self.columns: Sequence[Column] = ()
        self._fetch = fetch
        self._cells = lru_cache(maxsize=512)(self._cells_of)
        self._order = ("", False)

    def show(self, ids: Sequence[int], order: str, descending: bool, cursor: int = 0) -> None:
        self.ids, self._order = ids, (order, descending)
        self._cells.cache_clear()
        self.virtual_size = Size(0, len(ids) + 1)
        self.move_to(cursor)

    def move_to(self, position: int) -> None:
        self.cursor = max(0, min(position, len(self.ids) - 1))
        top = max(self.cursor - self._lines + 1, min(self.scroll_offset.y, self.cursor))
        self.scroll_to(y=top, animate=False)
        self.refresh()
        self.post_message(self.Highlighted())

    @property
    def _lines(self) -> int:
        return max(1, self.size.height - 1)

    @property
    def _fitted(self) -> list[tuple[Column, int]]:
        widths, room = {column: column.width for column in self.columns}, (1 - TEXT_SHARE) * self.size.width
        for column in sorted(self.columns, key=lambda each: each.rank):
            if column.least is not None and sum(width + 1 for width in widths.values() if width) > room:
                widths[column] = min(column.least, column.width)
        return [(column, width) for column, width in widths.items() if width]

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * self._lines)

    def on_click(self, event: events.Click) -> None:
        position = self.scroll_offset.y + event.y - 1
        if event.y == 0:
            edge = self.scrollable_content_region.width - sum(width + 1 for _, width in self._fitted)
            for column, width in self._fitted:
                if edge < event.x <= (edge := edge + width + 1) - 1:
                    self.post_message(self.Sorted(column.order))
        elif position == self.cursor:
            self.post_message(self.Opened())
        elif position < len(self.ids):
            self.move_to(position)

    def render_line(self, y: int) -> Strip:
        position, style = self.scroll_offset.y + y - 1, self.rich_style
        if y == 0:
            line, style = self._header(), style + self.get_component_rich_style("case-list--header")
        elif position < len(self.ids):
            cells = self._cells(self.ids[position], self.scrollable_content_region.width)
            line = Text("› " if position == self.cursor else "  ") + cells
            style += self.get_component_rich_style("case-list--cursor") if position == self.cursor else None
        else:
            line = Text()
        line.truncate(self.scrollable_content_region.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console, end="")).apply_style(style)

    def _header(self) -> Text:
        order, descending = self._order
        arrow = "↓" if descending else "↑"
        cells = [
            (column.heading + arrow * (column.order == order)) if width > 1 else "" for column, width in self._fitted
        ]
        return Text("  ") + self._join(Text("  text"), cells, self.scrollable_content_region.width)

    def _cells_of(self, trace_id: int, width: int) -> Text:
        try:
            result = self._fetch(trace_id)
            cells = [column.cell(result) for column, _ in self._fitted]
        except RecflectError:  # its run was deleted, which the screen notices at its next poll
            return Text()
        flag = MARKS[result.mark] if result.mark or not result.note else "✎"
        note = Text(f"{one_line(result.note, 40)} " if result.note else "", "italic")
        text = marked_line(result.text, result.audit.findings, 300)
        return self._join(Text.assemble(f"{flag} ", note, text), cells, width)

    def _join(self, first: Text, cells: Sequence[str | Text], width: int) -> Text:
        texts = [first, *(cell if isinstance(cell, Text) else Text(one_line(cell, 60)) for cell in cells)]
        widths = [each for _, each in self._fitted]
        left = max(1, width - 2 - sum(widths) - len(widths))
        for text, room in zip(texts, [left, *widths], strict=True):
            text.truncate(room, overflow="ellipsis" if room > 1 else "crop", pad=True)
        return Text(" ").join(texts)
