"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich import progress as bars
from rich.text import Text

from recflect.cli.output import console, print_step
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.text import one_line
from recflect.core.trace import Step
from recflect.tui.render.styles import ACCENT, QUIET, plain

LOG_EVERY_SECONDS = 30
# The time left goes by the pace of this many recent seconds. A slow model takes minutes for a few texts.
PACE_SECONDS = 180


class Notes(Progress):
    def __init__(self) -> None:
        self.console = console(stderr=True)

    def note(self, message: str) -> None:
        self.console.print(plain(message), soft_wrap=True)

    def waiting(self, seconds: float) -> None:
        self.note(f"The server limits the rate: waiting {seconds:.0f} s.")


class Steps(Notes):
    """Prints each step as it happens."""

    count = 0

    def step(self, agent: str, case: Case, step: Step) -> None:
        out = console()
        if not self.count:
            out.print(plain(f"{one_line(case.inputs.item.name)}, for user {one_line(case.user)}", "bold"))
        self.count += 1
        print_step(out, self.count, step)


class Bar(Notes):
    """Shows the first case's texts too, so that there is something to read at once."""

    def __init__(self) -> None:
        super().__init__()
        self._time_left, status = bars.TimeRemainingColumn(), bars.TextColumn("{task.description}", markup=False)
        columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), self._time_left, status
        quiet = not self.console.is_terminal
        self._bar = bars.Progress(
            *columns, console=self.console, transient=True, disable=quiet, speed_estimate_period=PACE_SECONDS
        )
        self._first: Case | None = None
        self._shown: set[str] = set()
        self._logged, self._counting = 0.0, ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def started(self, run: int, done: int, planned: int) -> None:
        self.note(f"Run {run}: {planned - done:,} texts to go. Ctrl-C stops it and loses nothing.")
        self._begin("Texts", done, planned)

    def counting(self, what: str, done: int, planned: int) -> None:
        if what != self._counting:
            self._begin(what, done, planned)
        self._advance_to(min(done, planned))

    def advanced(self) -> None:
        self._advance_to(int(self._task.completed) + 1)

    def step(self, agent: str, case: Case, step: Step) -> None:
        self._first = self._first or case
        is_first = (case.user, case.label, case.item.id) == (self._first.user, self._first.label, self._first.item.id)
        if is_first and step.is_draft and step.text and step.text not in self._shown:
            self._shown.add(step.text)
            label = (f"{one_line(agent)} ", ACCENT), (f"{step.node}: ", QUIET)
            self.console.print(Text.assemble(*label, one_line(step.text, 400)))

    def waiting(self, seconds: float) -> None:
        if self._bar.disable or not self._counting:
            super().waiting(seconds)
        else:
            until = time.strftime("%H:%M:%S", time.localtime(time.time() + seconds))
            self._bar.update(self._task.id, description=f"left; rate limit, going on at {until}")

    def _begin(self, what: str, done: int, planned: int) -> None:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._bar.add_task("left", total=planned, completed=done)
        self._counting, self._logged, self._task = what, time.monotonic(), self._bar.tasks[0]
        self._bar.start()

    def _advance_to(self, done: int) -> None:
        self._bar.update(self._task.id, completed=done, description="left")
        if self._bar.disable and time.monotonic() - self._logged > LOG_EVERY_SECONDS:
            self._logged = time.monotonic()
            self.note(f"{self._counting}: {done:,}/{self._task.total:,}, {self._time_left.render(self._task)} left")
