"""A fork as it is being written, beside its parent."""

import asyncio
import time
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Footer, Static

from recflect.core.errors import RecflectError
from recflect.core.trace import Step
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.tui.forking.result import ForkScreen
from recflect.tui.render import results, steps
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.screens.base import Page
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.trace_pane import SHOWN, TracePane


class LiveScreen(Page):
    KEYS: ClassVar[list[Binding]] = [Binding("escape", "app.pop_screen", "Give up", key_display="esc")]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "A fork is stored when it is finished. If you give it up, your edit is still there when you fork again."

    def __init__(self, fork: Fork, listed: Sequence[int]) -> None:
        super().__init__()
        self._fork, self._listed = fork, listed
        self._steps = list(fork.earlier)
        self._began = time.monotonic()
        self._first_word: float | None = None

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        with Horizontal():
            with Scroller(id="live", classes="panel") as live:
                live.border_title = "The fork"
                yield Static()
            yield TracePane(classes="panel")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        parent = self._fork.parent
        self.set_crumbs(f"Fork of trace {parent.result.id}", results.title(parent))
        self.query_one(TracePane).show(parent, len(self._fork.earlier))
        self._show(Text("Loading the model…", QUIET))
        self._write()

    @work
    async def _write(self) -> None:
        try:
            catalogue = self.store.runs.catalogue(self._fork.parent.result.run)
            servers = await asyncio.to_thread(self.services.loaded_models.ready, self._fork.settings, catalogue)
            from recflect.evaluation.jobs.fork.write import Watcher, write_fork

            self._show(Text("The model is reading the prompt…", QUIET))
            watcher = Watcher(self._text_grew, self._step_ended, self._clean_began)
            trace = await write_fork(self.store, self._fork, catalogue, servers, watcher)
            result = ForkScreen(trace, self._fork, self._listed, self._first_word)
        except RecflectError as error:
            self.services.loaded_models.close()
            self.say(str(error), error=True)
            result = None
        while not self.is_active:  # the help is open
            await asyncio.sleep(0.1)
        self.app.switch_screen(result) if result else self.app.pop_screen()

    def _text_grew(self, text: str) -> None:
        self._first_word = self._first_word or time.monotonic() - self._began
        self._show(lines(Text(f"{len(self._steps) + 1}. writing", HEADING), plain(f"{text[-SHOWN:]}▌")))

    def _step_ended(self, step: Step) -> None:
        self._steps.append(step)
        self._show(Text("…", QUIET))

    def _clean_began(self) -> None:
        self._show(Text("For the score, the clean history's text is being written with the same change…", QUIET))

    def _show(self, now: Text) -> None:
        done = (
            lines(
                Text(f"{number}. {steps.step_name(step)}" + " (kept)" * (number <= len(self._fork.earlier)), "bold"),
                steps.step_body(step, SHOWN, inputs=self._fork.case.inputs),
            )
            for number, step in enumerate(self._steps, 1)
        )
        self.query_one("#live Static", Static).update(Text("\n\n").join([*done, now]))
        self.query_one("#live").scroll_end(animate=False)
