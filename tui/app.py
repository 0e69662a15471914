"""The application: which screen opens for what, and the keys that work everywhere."""

import gc
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from recflect.core.errors import RecflectError
from recflect.core.failures import describe_failure
from recflect.core.runs import Run
from recflect.evaluation.jobs.registry import job_of
from recflect.store.query import Query
from recflect.store.store import Store
from recflect.tui.screens.base import TALL, WIDE
from recflect.tui.screens.comparison import ComparisonScreen
from recflect.tui.screens.dialogs import HelpDialog
from recflect.tui.screens.report import ReportScreen
from recflect.tui.screens.runs import RunsScreen
from recflect.tui.screens.search import SearchScreen
from recflect.tui.screens.stress import StressScreen
from recflect.tui.services import ForkStep, OpenPrompts, OpenRun, Services, StartSearch

_SCREENS: dict[str, Callable[[int], Screen[Any]]] = {
    "comparison": ComparisonScreen,
    "breaks": StressScreen,
    "search": StressScreen,
}


class Browser(Services):
    TITLE = "Recflect"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,f1", "help", "Keys", key_display="?"),
        Binding("t", "toggle_dark", "Light or dark theme", show=False),
        Binding("q", "quit", "Quit", show=False),
    ]

    def __init__(self, store: Store, run: int | None = None, is_recording: bool = False) -> None:
        super().__init__(store, is_recording)
        self._first_run = run
        self.animation_level = "none"

    def get_default_screen(self) -> Screen[Any]:
        return RunsScreen()

    def on_mount(self) -> None:
        if self._first_run is not None:
            self.open_run(self.store.runs.get(self._first_run))

    def on_open_run(self, event: OpenRun) -> None:
        self.open_run(event.run)

    def open_run(self, run: Run) -> None:
        screen = job_of(run).screen
        self.note_runs()
        if screen == "fork" and (traces := self.store.traces.listing(Query(run.id))):
            from recflect.tui.forking.result import ForkScreen

            self.push_screen(ForkScreen(traces[-1]))
        elif screen == "search" and run.parent:
            self.push_screen(SearchScreen(run.id))
        else:
            self.push_screen(_SCREENS.get(screen, ReportScreen)(run.id))

    def on_open_prompts(self, event: OpenPrompts) -> None:
        from recflect.tui.screens.prompts import PromptsScreen

        self.note_runs()
        self.push_screen(PromptsScreen(event.run))

    def on_fork_step(self, event: ForkStep) -> None:
        from recflect.tui.forking.flow import ForkFlow

        self.require_model()
        ForkFlow(self, event.record, event.step, event.listed).ask()

    def on_start_search(self, event: StartSearch) -> None:
        from recflect.evaluation.jobs.stress.cases import plan_for_trace

        def start(run: int) -> None:
            self.launcher.start("resume", str(run))
            self.push_screen(SearchScreen(run))

        self.require_model()
        self.write(lambda store: plan_for_trace(store, event.record), start)

    def action_help(self) -> None:
        if not self.screen.is_modal:
            self.push_screen(HelpDialog(self._keys_of(self.screen), getattr(self.screen, "GUIDE", "")))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in Binding.make_bindings(getattr(screen, "KEYS", [])):
            if binding.key == self._first_key(screen, binding):
                run = partial(screen.run_action, binding.action)
                yield SystemCommand(
                    binding.tooltip or binding.description, f"Key: {self.get_key_display(binding)}", run
                )
        yield from super().get_system_commands(screen)

    def _first_key(self, screen: Screen[Any], binding: Binding) -> str:
        return next(
            each.key for each in Binding.make_bindings(getattr(screen, "KEYS", [])) if each.action == binding.action
        )

    def _keys_of(self, screen: Screen[Any]) -> list[tuple[str, str]]:
        keys: dict[str, list[str]] = {}
        for binding in Binding.make_bindings([*getattr(screen, "KEYS", []), *self.BINDINGS]):
            shown = keys.setdefault(binding.tooltip or binding.description, [])
            shown += [key for key in [self.get_key_display(binding)] if key not in shown]
        return [*((" ".join(shown), text) for text, shown in keys.items()), ("^p", "Command palette")]


def browse(db: str, run: str | None, is_recording: bool = False) -> None:
    # Otherwise the collector now and then walks every imported object, in the middle of a key press.
    gc.freeze()
    with Store(db, create=run is None) as store:
        (app := Browser(store, None if run is None else store.runs.get(run).id, is_recording)).run()
    if app.crash:
        error = RecflectError(f"The terminal UI has crashed, with {describe_failure(app.crash)}. No run is lost.")
        for note in app.save_drafts():
            error.add_note(note)
        raise error
    for note in app.save_drafts():  # those that the store would not take
        print(note, file=sys.stderr)
