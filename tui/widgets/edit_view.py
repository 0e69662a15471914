"""A case's edits, beside the word diff that they caused."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from recflect.core.runs import TraceRecord
from recflect.core.stress import Search
from recflect.tui.render.diff import word_diff
from recflect.tui.render.edits import edit_line, ending
from recflect.tui.render.styles import lines
from recflect.tui.widgets.scrolling import Scroller


class EditView(Horizontal):
    def compose(self) -> ComposeResult:
        for name in ("edits", "effect"):
            with Scroller(id=name, classes="panel"):
                yield Static()

    def show(self, record: TraceRecord, effect: Text, search: Search | None) -> None:
        """`search` is the one that confirmed this trace as its counterexample, if any did."""
        edits, change = self.query(Scroller)
        edits.border_title = "Counterexample" if search else "The edit"
        outcome = ending(search) if search else None
        edits.query_one(Static).update(lines(*map(edit_line, record.case.changes.edits), outcome))
        change.border_title = "The text, against the clean history's"
        diff = word_diff(record.clean.text, record.result.text) if record.clean else None
        change.query_one(Static).update(lines(effect, diff))
