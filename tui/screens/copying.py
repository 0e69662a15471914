"""A selection that starts past a text's last line crashes Textual: github.com/Textualize/textual/issues/6708"""

from contextlib import suppress
from typing import TypeVar

from textual.screen import ModalScreen, Screen

T = TypeVar("T")


class Copying(Screen[T]):
    def get_selected_text(self) -> str | None:
        parts: list[str] = []
        for widget, selection in self.selections.items():
            with suppress(IndexError):
                parts += (widget.is_attached and widget.get_selection(selection)) or ()
        return "".join(parts).rstrip("\n") if self.selections else None


class Dialog(ModalScreen[T], Copying[T]):
    pass
