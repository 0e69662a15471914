"""The result of a run that has no grid of perturbations, as one page of tables."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.evaluation.report.model import Report
from recflect.store.query import Query
from recflect.tui.screens.base import BACK
from recflect.tui.screens.cases import CasesScreen
from recflect.tui.screens.labelling import LABEL
from recflect.tui.screens.run_page import RunPage
from recflect.tui.screens.shortcuts import BY_STATE, PROMPTS
from recflect.tui.screens.side_by_side import SIDE_BY_SIDE
from recflect.tui.widgets.report_view import ReportView
from recflect.tui.widgets.scrolling import Scroller


class ReportScreen(RunPage):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("enter,c", "cases", "Cases", tooltip="All cases"),
        SIDE_BY_SIDE,
        replace(PROMPTS, show=False),
        *BY_STATE,
        LABEL,
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "Brackets hold 95% intervals over users."

    def __init__(self, run: int) -> None:
        super().__init__(run)
        self._shown: Report | None = None

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        with Scroller(classes="panel"):
            yield ReportView("Working out the report…")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def poll(self) -> None:
        run = self.store.runs.get(self._run)
        result = self.services.reports.latest(run)
        self.set_crumbs(self.run_title(run))
        if result and result is not self._shown:
            self._shown = result
            self.query_one(ReportView).show([*result.tables, *result.details], result)

    def action_cases(self) -> None:
        self.app.push_screen(CasesScreen(Query(self._run)))
