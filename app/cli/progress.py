"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from collections import deque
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
# The time left goes by the recent pace, or a run that starts with cached replies would seem nearly done.
PACE_SECONDS, PACE_COUNT = 60, 16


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
        status = bars.TextColumn("{task.description}", markup=False)
        columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), status
        self._bar = bars.Progress(*columns, console=self.console, transient=True, disable=not self.console.is_terminal)
        self._first: Case | None = None
        self._shown: set[str] = set()
        self._logged = self._paused_until = 0.0
        self._done = self._planned = 0
        self._recent: deque[tuple[float, int]] = deque()
        self._counting = ""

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

    def _begin(self, what: str, done: int, planned: int) -> None:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._counting = what
        self._logged, self._done, self._planned = time.monotonic(), done, planned
        self._recent = deque([(self._logged, done)])
        # Rich calls str() on the description at each refresh, which keeps the countdowns moving.
        self._task = self._bar.add_task(self, total=planned, completed=done)  # type: ignore[arg-type]
        self._bar.start()

    def step(self, agent: str, case: Case, step: Step) -> None:
        self._first = self._first or case
        if case is self._first and step.is_draft and step.text and step.text not in self._shown:
            self._shown.add(step.text)
            label = (f"{one_line(agent)} ", ACCENT), (f"{step.node}: ", QUIET)
            self.console.print(Text.assemble(*label, one_line(step.text, 400)))

    def advanced(self) -> None:
        self._advance_to(self._done + 1)

    def _advance_to(self, done: int) -> None:
        self._done, now = done, time.monotonic()
        self._recent.append((now, done))
        while len(self._recent) > PACE_COUNT and now - self._recent[0][0] > PACE_SECONDS:
            self._recent.popleft()
        self._bar.update(self._task, completed=done)
        if self._bar.disable and now - self._logged > LOG_EVERY_SECONDS:
            self._logged = now
            self.note(f"{self._counting}: {self._done:,}/{self._planned:,}, {self}")

    def waiting(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + seconds
        if self._bar.disable:
            super().waiting(seconds)

    def __str__(self) -> str:
        now, (since, done_then) = time.monotonic(), self._recent[0]
        written = self._done - done_then
        if now < self._paused_until:
            return f"rate limit: going on in {self._paused_until - now:.0f} s"
        if written < 4:
            return "estimating the time left"
        seconds = (now - since) / written * (self._planned - self._done)
        return f"about {seconds / 60:.0f} min left" if seconds >= 90 else f"about {seconds:.0f} s left"
