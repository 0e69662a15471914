"""The report of a run of `recflect stress`, one key from its counterexamples."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding

from recflect.tui.screens.base import BACK
from recflect.tui.screens.shortcuts import BY_STATE
from recflect.tui.screens.study import StudyScreen
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.stress.suites import SAVE_SUITE, ask_to_save_suite, counterexamples


class StressScreen(StudyScreen):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("enter", "counterexamples", "Counterexamples", tooltip="Step through the counterexamples"),
        SAVE_SUITE,
        Binding("c", "cases", "All texts", tooltip="Every text that the searches asked for"),
        *(replace(binding, show=False) for binding in BY_STATE),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "label"

    def action_counterexamples(self) -> None:
        if traces := counterexamples(self.store, self._run):
            self.app.push_screen(TraceScreen(traces, 0))
        else:
            self.say("Nothing has broken. Press c for the texts that were tried.")

    def action_save_suite(self) -> None:
        ask_to_save_suite(self, self._run)
