"""Every checker's audit of one text, with what its judge was asked."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.core.runs import TraceRecord
from recflect.tui.render import results
from recflect.tui.render.calls import exchanges
from recflect.tui.render.styles import lines
from recflect.tui.screens.base import BACK, Page
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.trace_pane import SHOWN, SHOWN_WHEN_UNFOLDED


class AuditsScreen(Page):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("m", "exchange", "Messages", tooltip="Unfold the judges' exact messages and raw replies"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "The first audit is the one in this run's figures. `recflect rescore` adds another checker's."

    def __init__(self, record: TraceRecord) -> None:
        super().__init__()
        self._record, self._unfolded = record, False

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        with Scroller(classes="panel"):
            yield Static(self._audits(), id="audits")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.set_crumbs(f"Run {self._record.result.run}", results.title(self._record), "Audits")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "exchange" or any(audit.calls for audit in self._record.audits)

    def action_exchange(self) -> None:
        self._unfolded = not self._unfolded
        self.query_one("#audits", Static).update(self._audits())

    def _audits(self) -> Text:
        record = self._record
        return Text("\n\n").join(
            lines(
                results.audit_view(audit, record.result.text, record.case.inputs, SHOWN),
                exchanges(audit.calls, SHOWN_WHEN_UNFOLDED) if self._unfolded and audit.calls else None,
            )
            for audit in record.audits
        )
