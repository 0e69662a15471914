"""The report of `recflect stress` or of a replayed suite, one key from the texts that broke."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding

from recflect.tui.screens.base import BACK
from recflect.tui.screens.report import ReportScreen
from recflect.tui.screens.shortcuts import BY_STATE, PROMPTS
from recflect.tui.screens.side_by_side import SIDE_BY_SIDE
from recflect.tui.screens.suites import SAVE_SUITE, ask_to_save_suite, counterexamples
from recflect.tui.screens.trace import TraceScreen


class StressScreen(ReportScreen):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("enter", "counterexamples", "Broken texts", tooltip="Step through the texts that broke"),
        SAVE_SUITE,
        Binding("c", "cases", "All texts", tooltip="List every text"),
        SIDE_BY_SIDE,
        PROMPTS,
        *(replace(binding, show=False) for binding in BY_STATE),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "label" and super().check_action(action, parameters)

    def action_counterexamples(self) -> None:
        replayed = self._shown.figures.get("suite", ()) if self._shown else ()
        if traces := counterexamples(self.store, self._run) or [each["trace"] for each in replayed if each["broken"]]:
            self.app.push_screen(TraceScreen(traces, 0))
        else:
            self.say("Nothing has broken. Press c for all the texts.")

    def action_save_suite(self) -> None:
        ask_to_save_suite(self, self._run)
