"""A text to edit, in place or in $EDITOR."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, cast

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.timer import Timer
from textual.widgets import Static, TextArea
from textual.widgets.text_area import Selection

from recflect.core.errors import RecflectError
from recflect.core.shell import split_command
from recflect.core.text import printable
from recflect.tui.render.styles import BAD, QUIET, plain
from recflect.tui.screens.copying import Dialog
from recflect.tui.services import Services

PAUSE_SECONDS = 0.6

Takes = Callable[[str], object]


class Editor(TextArea):
    """An undo that takes the cursor's line away crashes Textual: github.com/Textualize/textual/issues/6686"""

    def undo(self) -> None:
        if self.history.undo_stack:
            self.selection = Selection()
        super().undo()

    def redo(self) -> None:
        if self.history.redo_stack:
            self.selection = Selection()
        super().redo()


class EditorDialog(Dialog[None]):
    """`submit` may raise, and the dialog then stays open with the error.

    What is typed is kept as the draft of its `place`, and is there when that is next opened. `on_pause` gets it when
    typing stops.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "Cancel", priority=True),
        Binding("ctrl+s", "submit", "Run"),  # with priority it would overtake the keys typed just before it
        Binding("ctrl+g", "outside", "$EDITOR", priority=True),
        Binding("ctrl+r", "restart", "Start again", priority=True),
    ]

    def __init__(self, title: str, place: str, text: str, submit: Takes, on_pause: Takes = lambda _: None) -> None:
        super().__init__()
        self._title, self._place, self._original, self._submit, self._on_pause = title, place, text, submit, on_pause
        self._services = cast(Services, self.app)
        self._text = self._services.drafts.get(place, text)
        self._pause: Timer | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog editor") as box:
            box.border_title, box.border_subtitle = plain(self._title), "^s runs · ^g opens $EDITOR · esc cancels"
            yield Editor(printable(self._text), show_line_numbers=True, compact=True)
            yield Static(id="problem")

    def on_mount(self) -> None:
        area = self.query_one(TextArea)
        self.call_after_refresh(area.move_cursor, area.document.end)
        if self._text != self._original:
            self.query_one("#problem", Static).update(plain("This is what you typed before. ^r starts again.", QUIET))

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self._services.typed(self._place, event.text_area.text)
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(PAUSE_SECONDS, self._paused)

    def _paused(self) -> None:
        self._on_pause(self._keep())

    def _keep(self) -> str:
        """The screen shows no tab or control character as it is. A line that was not touched gets its own back."""
        own = {printable(line): line for line in self._original.split("\n")}
        text = "\n".join(own.get(line, line) for line in self.query_one(TextArea).text.split("\n"))
        self._services.keep_draft(self._place, None if text == self._original else text)
        return text

    def action_cancel(self) -> None:
        self._keep()
        self.dismiss()

    def action_restart(self) -> None:
        (area := self.query_one(TextArea)).replace(printable(self._original), (0, 0), area.document.end)

    def action_submit(self) -> None:
        if self._pause:
            self._pause.stop()
        try:
            self._submit(self._keep())
        except RecflectError as error:
            self._complain(str(error))

    def action_outside(self) -> None:
        """The file is deleted only once the editor is known to be done with it."""
        area, command = self.query_one(TextArea), os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        path = Path(tempfile.mkdtemp(prefix="recflect-")) / "template.txt"
        path.write_text(area.text, encoding="utf-8")
        try:
            with self.app.suspend():
                problem = _edit(command, path)
        except SuspendNotSupported:
            problem = "This terminal can't be handed to another program. Edit the text here."
        written = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else area.text
        is_same = written == area.text
        if not is_same:
            area.replace(printable(written), (0, 0), area.document.end)
        if is_same and not problem:
            problem = f"Nothing was changed. If {command!r} is still open, what you save there stays in {path}. "
            problem += 'Have it wait, as in EDITOR="code --wait".'
        else:
            shutil.rmtree(path.parent, ignore_errors=True)
        self._complain(problem)

    def _complain(self, problem: str) -> None:
        self.query_one("#problem", Static).update(plain(problem, BAD))


def _edit(command: str, path: Path) -> str:
    """What went wrong, if anything. An exception would leave the terminal suspended."""
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the editor's to hear
    try:
        subprocess.run([*split_command(command), str(path)], check=True)
        path.stat()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        return f"The editor {command!r} failed: {error}. Set $EDITOR, or edit the text here."
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    return ""
