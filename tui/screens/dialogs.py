"""Small questions and the help."""

from collections.abc import Sequence
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, OptionList, Static

from recflect.tui.render.styles import HEADING, QUIET, plain
from recflect.tui.screens.copying import Dialog
from recflect.tui.widgets.scrolling import Options, Scroller


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,f1,q", "dismiss", "Close")]

    def __init__(self, keys: Sequence[tuple[str, str]], guide: str) -> None:
        super().__init__()
        self._keys, self._guide = keys, guide

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        table.add_row(Text("↑ ↓ k j", HEADING), Text("Move or scroll"))
        for key, text in self._keys:
            table.add_row(Text(key, HEADING), Text(text))
        with Scroller(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Keys", "esc closes"
            yield Static(table)
            yield Static(Text(f"\n{self._guide}", QUIET))


class ChoiceDialog(Dialog[int | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, choices: Sequence[str], current: int = 0) -> None:
        super().__init__()
        self._title, self._choices, self._current = title, choices, current

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = plain(self._title), "enter chooses · esc cancels"
            yield Options(*map(plain, self._choices), compact=True)

    def on_mount(self) -> None:
        self.query_one(Options).highlighted = self._current

    def on_key(self, event: events.Key) -> None:
        """A letter goes to the next choice that starts with it."""
        options, count = self.query_one(Options), len(self._choices)
        if event.is_printable and event.character not in ("j", "k", "g", "G"):
            after = (place % count for place in range((options.highlighted or 0) + 1, 2 * count))
            starting = (place for place in after if self._choices[place].lower().startswith(str(event.character)))
            options.highlighted = next(starting, options.highlighted)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class FormDialog(Dialog[list[str] | None]):
    """Each field is a label, a value and a hint."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Cancel"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(self, title: str, verb: str, fields: Sequence[tuple[str, str, str]], note: str = "") -> None:
        super().__init__()
        self._title, self._verb, self._fields, self._note = title, verb, fields, note

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = plain(self._title), f"enter {self._verb} · esc cancels"
            for label, value, hint in self._fields:
                yield Static(plain(label, "bold"))
                yield Input(value, placeholder=hint, compact=True, select_on_focus=False)
            if self._note:
                yield Static(plain(self._note, QUIET))

    def on_input_submitted(self) -> None:
        self.dismiss([field.value.strip() for field in self.query(Input)])
