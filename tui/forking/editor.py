"""A text to edit, in place or in $EDITOR."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.timer import Timer
from textual.widgets import Static, TextArea

from recflect.core.errors import RecflectError
from recflect.core.shell import split_command
from recflect.core.text import printable
from recflect.tui.render.styles import BAD, plain

PAUSE_SECONDS = 0.6


class EditorDialog(ModalScreen[None]):
    """`submit` may raise, and the dialog then stays open with the error. `on_pause` gets the text when typing stops."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "Cancel", priority=True),
        Binding("ctrl+s", "submit", "Run", priority=True),
        Binding("ctrl+g", "outside", "$EDITOR", priority=True),
    ]

    def __init__(self, title: str, text: str, submit: Callable[[str], None], on_pause: Callable[[str], None]) -> None:
        super().__init__()
        self._title, self._text, self._submit, self._on_pause = title, text, submit, on_pause
        self._pause: Timer | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog editor") as box:
            box.border_title, box.border_subtitle = plain(self._title), "^s runs · ^g opens $EDITOR · esc cancels"
            yield TextArea(printable(self._text), show_line_numbers=True, compact=True)
            yield Static(id="problem")

    def on_mount(self) -> None:
        area = self.query_one(TextArea)
        self.call_after_refresh(area.move_cursor, area.document.end)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(PAUSE_SECONDS, lambda: self._on_pause(event.text_area.text))

    def action_cancel(self) -> None:
        self._on_pause(self.query_one(TextArea).text)
        self.dismiss()

    def action_submit(self) -> None:
        if self._pause:
            self._pause.stop()
        try:
            self._submit(self.query_one(TextArea).text)
        except RecflectError as error:
            self._complain(str(error))

    def action_outside(self) -> None:
        area, command = self.query_one(TextArea), os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "template.txt"
            path.write_text(area.text, encoding="utf-8")
            try:
                with self.app.suspend():
                    problem = _edit(command, path)
            except SuspendNotSupported:
                problem = "This terminal can't be handed to another program. Edit the text here."
            if not problem:
                area.text = printable(path.read_text(encoding="utf-8-sig", errors="replace"))
        self._complain(problem)

    def _complain(self, problem: str) -> None:
        self.query_one("#problem", Static).update(plain(problem, BAD))


def _edit(command: str, path: Path) -> str:
    """What went wrong, if anything. An exception would leave the terminal suspended."""
    try:
        subprocess.run([*split_command(command), str(path)], check=True)
        path.stat()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        return f"The editor {command!r} failed: {error}. Set $EDITOR, or edit the text here."
    return ""
