"""The list of runs, where runs are also started, stopped and resumed."""

from dataclasses import replace
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.core.errors import RecflectError
from recflect.core.runs import Run
from recflect.core.text import counted, one_line
from recflect.evaluation.jobs.registry import can_try_prompts, job_of
from recflect.store.store import Store
from recflect.tui.render.styles import plain
from recflect.tui.reports import LARGE_RUN
from recflect.tui.sample import ABOUT
from recflect.tui.screens.base import Page
from recflect.tui.screens.cases import CasesScreen
from recflect.tui.screens.dialogs import ChoiceDialog
from recflect.tui.screens.diff import DiffScreen
from recflect.tui.screens.labelling import LABEL, start_labelling
from recflect.tui.screens.new_run import flags_of, new_run_form, welcome
from recflect.tui.screens.shortcuts import BELOW_BASELINE, BY_STATE, PROMPTS, WORST, preset
from recflect.tui.services import OpenPrompts, OpenRun
from recflect.tui.widgets.report_view import ReportView
from recflect.tui.widgets.run_list import RunList
from recflect.tui.widgets.scrolling import Scroller


class RunsScreen(Page):
    KEYS: ClassVar[list[Binding]] = [
        Binding("enter", "open", "Open", tooltip="Open the run", priority=True),
        WORST,
        replace(BELOW_BASELINE, show=False),
        BY_STATE[0],
        *(replace(binding, show=False) for binding in (*BY_STATE[1:], LABEL)),
        Binding("c", "preset('')", "Cases", tooltip="All cases"),
        PROMPTS,
        Binding("n", "new", "New", tooltip="Start a new run"),
        Binding("s", "stop", "Stop", tooltip="Stop the run"),
        Binding("r", "resume", "Resume", tooltip="Resume the run, and retry its failed calls"),
        Binding("d", "diff", "Diff", tooltip="What changed since another run"),
        Binding("D", "delete", "Delete the run", show=False),
        Binding("q", "app.quit", "Quit"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = "Sound: the auditor found nothing false or unsure in the text. A run started here goes on after you quit."

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self._shown: object = None
        self._offered: object = None
        self._typed: list[str] = []

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield Static(welcome(), id="welcome")
        yield RunList()
        with Scroller(id="summary", classes="panel"):
            yield ReportView()
        yield Static(id="activity")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def on_screen_resume(self) -> None:
        self.poll()

    @property
    def run(self) -> Run | None:
        return self.query_one(RunList).selected

    def poll(self) -> None:
        table, runs, reports = self.query_one(RunList), self.store.runs.all(), self.services.reports
        # Reports are worked out one at a time, so the selected run's is asked for first.
        in_turn = sorted(runs, key=lambda run: not (self.run and run.id == self.run.id))
        self._runs = runs
        table.show(runs, {run.id: reports.latest(run) for run in in_turn if job_of(run).has_fixed_cases})
        self.set_class(not runs, "empty")
        self.set_crumbs(self.store.path.name, counted(len(runs), "run"))
        if runs and self.focused is None:
            table.focus()
        self._show_selected()

    def on_data_table_row_highlighted(self) -> None:
        self._show_selected()

    def on_data_table_row_selected(self) -> None:
        self.action_open()

    def _show_selected(self) -> None:
        run = self.run
        activity = self.services.launcher.activity() or (f"Stopped: {run.problem}" if run and run.problem else "")
        if self.services.is_recording:
            activity = ABOUT
        self.query_one("#activity", Static).update(plain(one_line(activity, 400)))
        self.query_one("#activity").display = bool(activity)
        report = self.services.reports.latest(run) if run else None
        self.query_one("#summary").border_title = self.run_title(run) if run else ""
        if report is None:
            self.query_one(ReportView).update("Working out the report…")
        elif report is not self._shown:
            tables = [table for table in report.tables if table.brief] or report.tables
            self.query_one(ReportView).show(tables, report, brief=True)
        self._shown = report
        if (offered := (run and (run.id, run.running, run.status), len(self._runs))) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """The footer offers only what the selected run can do."""
        if not (run := self.run):
            return action not in ("preset", "label", "prompts", "stop", "resume", "diff", "delete")
        if action == "resume":
            return not run.running and (
                run.status != "complete" or bool(run.command) or self.store.traces.any_error(run.id)
            )
        if action == "prompts":
            return can_try_prompts(run)
        if parameters == ("perturbed",):
            return not run.has_given_texts
        return {"stop": run.running, "diff": bool(self._comparable(run))}.get(action, True)

    def _comparable(self, run: Run) -> list[Run]:
        job = job_of(run)
        return [
            other for other in self._runs if other is not run and job.cases and job_of(other).command == job.command
        ]

    def action_open(self) -> None:
        if self.run:
            self.post_message(OpenRun(self.run))
        elif not self.services.launcher.busy and not self.store.runs.ids():  # the list may not be drawn yet
            self._launch("compare")

    def action_preset(self, state: str) -> None:
        if self.run:
            self.app.push_screen(CasesScreen(preset(self.run.id, state)))

    def action_prompts(self) -> None:
        if self.run:
            self.post_message(OpenPrompts(self.run))

    def action_label(self) -> None:
        if self.run:
            start_labelling(self, self.run)

    def action_new(self) -> None:
        self.services.require_model()

        def start(values: list[str] | None) -> None:
            try:
                if values is not None:
                    self._typed = values
                    self._launch("compare", *flags_of(values))
            except RecflectError as error:
                self.say(str(error), error=True)

        try:
            self.app.push_screen(new_run_form(self._typed), start)
        except RecflectError as error:
            self.say(str(error), error=True)

    def action_stop(self) -> None:
        if run := self.run:
            self.services.write(lambda store: store.runs.request_stop(run.id))
            self.say("Stopping. What is finished is kept.")

    def action_resume(self) -> None:
        self.services.require_model()
        if self.run:
            self._launch("resume", str(self.run.id))

    def action_diff(self) -> None:
        if not (run := self.run):
            return
        others = self._comparable(run)

        def show(choice: int | None) -> None:
            if choice is not None:
                self.app.push_screen(DiffScreen(others[choice], run))

        names = [
            " · ".join((f"Run {each.id}", each.data, *each.settings.models_called, each.arms[0].pack_name))
            for each in others
        ]
        self.app.push_screen(ChoiceDialog(f"What changed in run {run.id} since…", names), show)

    def action_delete(self) -> None:
        run = self.run

        def delete(choice: int | None) -> None:
            if run and choice == 1:
                self._delete(run)

        if run:
            self.app.push_screen(
                ChoiceDialog(f"Delete run {run.id}?", ["Keep it", "Delete it, with its traces and notes"]), delete
            )

    @work(thread=True)
    def _delete(self, run: Run) -> None:
        try:
            with Store(self.store.path) as store:
                if run.done > LARGE_RUN:
                    self.app.call_from_thread(self.say, f"Deleting run {run.id}. It stays listed until that is done.")
                store.runs.delete(run.id)
        except RecflectError as error:
            self.app.call_from_thread(self.say, str(error), True)
        self.app.call_from_thread(self.poll)

    def _launch(self, *arguments: str) -> None:
        self.services.launcher.start(*arguments)
        self._show_selected()
