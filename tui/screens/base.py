"""What all the main screens share."""

from typing import ClassVar, cast

from rich.text import Text
from textual.binding import Binding
from textual.message import Message
from textual.widgets import Static

from recflect.core.runs import Run
from recflect.core.text import printable
from recflect.evaluation.jobs.registry import job_of
from recflect.store.store import Store
from recflect.tui.render.styles import plain
from recflect.tui.screens.copying import Copying
from recflect.tui.services import Services

POLL_SECONDS = 1.0
WIDE, TALL = 150, 36
BACK = Binding("escape,backspace", "app.pop_screen", "Back", key_display="esc")


class Page(Copying[None]):
    """`KEYS` feed the footer, the help and the command palette; `GUIDE` explains the screen's symbols."""

    KEYS: ClassVar[list[Binding]] = []
    GUIDE: ClassVar[str] = ""

    @property
    def services(self) -> Services:
        return cast(Services, self.app)

    @property
    def store(self) -> Store:
        return self.services.store

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, self._poll_if_shown)

    def poll(self) -> None:
        """Take in what other processes have written."""

    def _poll_if_shown(self) -> None:
        if self.is_active:
            self.services.note_runs()
            for failure in self.services.launcher.failures():
                self.say(failure, error=True)
            self.poll()

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            if not self.services.recover(error):
                raise

    def run_title(self, run: Run) -> str:
        """Name the run, and say if its report on the screen is not the last word."""
        if run.running:
            of = "texts" if job_of(run).screen == "search" else f"of {run.planned:,}"
            return f"Run {run.id} (running: {run.done:,} {of})"
        return f"Run {run.id}" + " (the report is being brought up to date)" * self.services.reports.is_behind(run)

    def set_crumbs(self, *crumbs: str | Text) -> None:
        parts = [crumb if isinstance(crumb, Text) else plain(crumb) for crumb in crumbs]
        home = Text("Recording" if self.services.is_recording else "Recflect", "bold")
        self.query_one("#crumbs", Static).update(Text(" › ").join([home, *parts]))

    def say(self, message: str, error: bool = False) -> None:
        self.notify(
            printable(message), severity="error" if error else "information", timeout=12 if error else 3, markup=False
        )
