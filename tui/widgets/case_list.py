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

MARKS = {"good": "+", "bad": "−", "": " "}


@dataclass(frozen=True)
class Column:
    """`order` is the key of `store.query.ORDERS` that it sorts by."""

    heading: str
    order: str
    width: int
    cell: Callable[[Result], str | Text]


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

    def __init__(self, fetch: Callable[[int], Result], columns: Sequence[Column]) -> None:
        super().__init__()
        self.ids: Sequence[int] = ()
        self.cursor = 0
        self._columns, self._fetch = columns, fetch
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

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * self._lines)

    def on_click(self, event: events.Click) -> None:
        position = self.scroll_offset.y + event.y - 1
        if event.y == 0:
            edge = 2
            for column in self._columns:
                if edge <= event.x <= (edge := edge + column.width + 1) - 1:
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
            line = Text("› " if position == self.cursor else "  ") + self._cells(self.ids[position])
            style += self.get_component_rich_style("case-list--cursor") if position == self.cursor else None
        else:
            line = Text()
        line.truncate(self.scrollable_content_region.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console, end="")).apply_style(style)

    def _header(self) -> Text:
        order, descending = self._order
        arrow = "↓" if descending else "↑"
        cells = [column.heading + arrow * (column.order == order) for column in self._columns]
        return Text("  ") + self._join(cells, Text("  text"))

    def _cells_of(self, trace_id: int) -> Text:
        try:
            result = self._fetch(trace_id)
        except RecflectError:  # its run was deleted, which the screen notices at its next poll
            return Text()
        flag = MARKS[result.mark] if result.mark or not result.note else "✎"
        text = Text(f"{flag} ") + marked_line(result.text, result.audit.findings, 300)
        return self._join([column.cell(result) for column in self._columns], text)

    def _join(self, cells: Sequence[str | Text], last: Text) -> Text:
        texts = [cell if isinstance(cell, Text) else Text(one_line(cell, 60)) for cell in cells]
        for text, column in zip(texts, self._columns, strict=True):
            text.truncate(column.width, overflow="ellipsis", pad=True)
        return Text(" ").join([*texts, last])
