"""What changed from one run to another."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.core.errors import RecflectError
from recflect.core.runs import Run
from recflect.store.store import Store
from recflect.tui.screens.base import BACK, Page
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.widgets.scrolling import Scroller

if TYPE_CHECKING:
    from recflect.evaluation.report.diff import RunDiff


class DiffScreen(Page):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("w", "traces('worse')", "Worse", tooltip="Step through the cases that got worse"),
        Binding("b", "traces('better')", "Better", tooltip="Step through the cases that got better"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "Each case opens with the later run's trace first, and the earlier run's beside it."

    def __init__(self, old: Run, new: Run) -> None:
        super().__init__()
        self._old, self._new = old, new
        self._diff: RunDiff | None = None
        self._revision, self._busy = -1, False

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        with Scroller(classes="panel"):
            yield Static("Working out the difference…", id="diff")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def poll(self) -> None:
        """A run that is under way is compared again as it grows."""
        new = replace(self.store.runs.get(self._new.id), arms=self._new.arms)
        self.set_crumbs(
            f"Run {self._old.id} → run {new.id}",
            *([f"{new.done:,} of {new.planned:,} written"] if new.done < new.planned else []),
        )
        if new.revision != self._revision and not self._busy:
            self._new, self._revision, self._busy = new, new.revision, True
            self._work_out()

    @work(thread=True)
    def _work_out(self) -> None:
        from recflect.evaluation.jobs.reporting import diff_runs

        try:
            with Store(self.store.path) as store:
                self.app.call_from_thread(self._show, diff_runs(store, self._old, self._new))
        except RecflectError as error:
            self.app.call_from_thread(self.say, str(error), True)

    def _show(self, diff: "RunDiff") -> None:
        from recflect.tui.render.runs import diff_view

        self._diff, self._busy = diff, False
        if self.is_attached:
            self.query_one("#diff", Static).update(diff_view(diff, self.size.width - 5))

    def action_traces(self, which: str) -> None:
        if changes := getattr(self._diff, which, None):
            earlier = {change.after: change.before for change in changes}
            self.app.push_screen(TraceScreen(list(earlier), 0, earlier))
        else:
            self.say(f"No case got {which}.")
