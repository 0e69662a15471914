"""A run's first page, and the figures behind it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Footer, Static, Tab, Tabs

from recflect.core.text import counted
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.wording import figure, number
from recflect.evaluation.statistics.estimate import Estimate
from recflect.store.query import Query
from recflect.tui.render.styles import HEADING, QUIET, plain
from recflect.tui.screens.base import BACK
from recflect.tui.screens.cases import CasesScreen
from recflect.tui.screens.dialogs import ChoiceDialog
from recflect.tui.screens.labelling import LABEL
from recflect.tui.screens.run_page import RunPage
from recflect.tui.screens.shortcuts import BELOW_BASELINE, BY_STATE, PROMPTS, WORST, preset
from recflect.tui.screens.side_by_side import SIDE_BY_SIDE
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.widgets.curves import Curve
from recflect.tui.widgets.heat_map import HeatMap
from recflect.tui.widgets.report_view import ReportView
from recflect.tui.widgets.scrolling import Scroller

T = TypeVar("T")
VIEWS = {"verdict": "1 Summary", "heat": "2 Heat map", "curves": "3 Curves", "details": "4 Details"}


class ComparisonScreen(RunPage):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("enter", "open", "Cases", tooltip="Open the cases; in the heat map, those of the cell", priority=True),
        SIDE_BY_SIDE,
        PROMPTS,
        WORST,
        replace(BELOW_BASELINE, show=False),
        BY_STATE[0],
        *(replace(binding, show=False) for binding in BY_STATE[1:]),
        LABEL,
        Binding("e", "examples", "Open the traces of the summary's pairs of texts", show=False),
        Binding("a", "choose_agent", "Heat map and curves: choose the agent or difference", show=False),
        Binding("m", "choose_metric", "Heat map: choose the measure", show=False),
        *(
            Binding(label[0], f"view('{view}')", f"Show the {label[2:].lower()}", show=False)
            for view, label in VIEWS.items()
        ),
        Binding("tab", "next_view", "The next view", show=False, priority=True),
        Binding("c", "preset('')", "All cases", show=False),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "Sound, faulty and unsure are the auditor's verdicts. "
        "Robustness is how like the clean history's text a perturbed history's is. Repeat (the same history again) is "
        "its ceiling, and stranger (another user's history) its floor. Margin is robustness minus stranger. "
        "Brackets hold 95% intervals over users."
    )

    def __init__(self, run: int) -> None:
        super().__init__(run)
        self._report: Report | None = None
        self._view, self._metric = "verdict", "robustness"
        self._subject: tuple[str, str | None] = self.store.runs.get(run).arms[0].label, None

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        tabs = Tabs(*(Tab(label, id=f"tab-{view}") for view, label in VIEWS.items()))
        tabs.can_focus = False
        yield tabs
        with Horizontal():
            with Scroller(id="verdict"):
                yield ReportView("Working out the report…")
            with Scroller(id="charts", can_focus=False):
                yield Static(id="heat-title", classes="heat")
                yield HeatMap().add_class("heat")
                yield Static(id="heat-cell", classes="heat")
                for slot in range(2):
                    yield Static(id=f"curve-title-{slot}", classes="curves")
                    yield Curve(id=f"curve-{slot}", classes="curves")
            with Scroller(id="details"):
                yield ReportView()
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.action_view("verdict")
        self.poll()

    def poll(self) -> None:
        run = self.store.runs.get(self._run)
        report = self.services.reports.latest(run)
        self.set_crumbs(self.run_title(run))
        if report and report is not self._report:
            self._report = report
            self.query_one("#verdict ReportView", ReportView).show(report.tables, report)
            self.query_one("#details ReportView", ReportView).show(report.details)
            self._draw_charts()

    def _draw_charts(self) -> None:
        if not self._report:
            return
        report, (agent, baseline), metric = self._report, self._subject, self._metric
        name = f"{agent} − {baseline}" if baseline else agent
        title = Text.assemble(
            plain(f"{report.measures[metric].label} ", HEADING),
            ("(m)", QUIET),
            " of ",
            plain(name, HEADING),
            (" (a)", QUIET),
        )
        self.query_one("#heat-title", Static).update(title)
        self.query_one(HeatMap).show(report, agent, baseline, metric)
        self.on_data_table_cell_highlighted()
        names = list(report.agents)
        pair = list(dict.fromkeys([baseline or names[0], agent, *names]))[:2]
        for slot in range(2):
            for part in (f"#curve-{slot}", f"#curve-title-{slot}"):
                self.query_one(part).set_class(slot >= len(pair), "empty")
        for slot, each in enumerate(pair):
            figures = report.agents[each]
            repeat, stranger = number(figures.repeat.mean), number(figures.stranger.mean)
            more = " (a)" * (slot == 1 and len(names) > 2)
            key = f" ● robustness by severity --- repeat {repeat} ··· stranger {stranger}"
            self.query_one(f"#curve-title-{slot}", Static).update(
                Text.assemble(plain(each, HEADING), (more + key, QUIET))
            )
            self.query_one(f"#curve-{slot}", Curve).show(report, each)

    def on_data_table_cell_highlighted(self) -> None:
        text = Text()
        if self._report and (cell := self.query_one(HeatMap).cell):
            metric = self._metric
            value = figure(
                self._report.measures[metric], cell.metrics.get(metric, Estimate()), signed=cell.baseline is not None
            )
            place = f"{cell.perturbation or 'all perturbations'}, severity {cell.severity or 'any'}"
            text = Text.assemble(plain(f"{place}: {value}"), (f" · enter opens {counted(cell.cases, 'case')}", QUIET))
        self.query_one("#heat-cell", Static).update(text)

    def on_data_table_cell_selected(self) -> None:
        self._open_cell()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab is self.query_one(Tabs).active_tab:
            self.action_view(str(event.tab.id).removeprefix("tab-"))

    def action_view(self, view: str) -> None:
        self._view = view
        for each in VIEWS:
            self.set_class(each == view, f"show-{each}")
        self.query_one(Tabs).active = f"tab-{view}"
        self.set_focus(None if view == "curves" else self.query_one("HeatMap" if view == "heat" else f"#{view}"))

    def action_next_view(self) -> None:
        views = list(VIEWS)
        self.action_view(views[(views.index(self._view) + 1) % len(views)])

    def action_choose_agent(self) -> None:
        def show(subject: tuple[str, str | None]) -> None:
            self._subject = subject
            self.action_view("curves" if self._view == "curves" else "heat")

        if self._report:
            subjects: dict[tuple[str, str | None], str] = {(agent, None): agent for agent in self._report.agents}
            for each in self._report.differences:
                subjects[each.agent, each.baseline] = f"{each.agent} − {each.baseline}"
            self._choose("Show", subjects, self._subject, show)

    def action_choose_metric(self) -> None:
        def show(metric: str) -> None:
            self._metric = metric
            self.action_view("heat")

        if self._report:
            names = "robustness", "margin", *(metric for cell in self._report.cells for metric in cell.metrics)
            self._choose("Measure", {name: self._report.measures[name].label for name in names}, self._metric, show)

    def _choose(self, title: str, choices: Mapping[T, str], now: T, show: Callable[[T], None]) -> None:
        def chosen(place: int | None) -> None:
            if place is not None:
                show(list(choices)[place])
                self._draw_charts()

        self.app.push_screen(ChoiceDialog(title, list(choices.values()), list(choices).index(now)), chosen)

    def action_examples(self) -> None:
        if self._report and self._report.examples:
            before = {example.after.trace: example.before.trace for example in self._report.examples}
            self.app.push_screen(TraceScreen(list(before), 0, before))
        else:
            self.say("This report has no pairs of texts.")

    def action_open(self) -> None:
        if isinstance(self.focused, HeatMap):
            self._open_cell()
        else:
            self.action_preset("")

    def _open_cell(self) -> None:
        cell = self.query_one(HeatMap).cell
        query = (
            Query(self._run, cell.agent, cell.perturbation, cell.severity, state="perturbed", order="score")
            if cell
            else None
        )
        self.app.push_screen(CasesScreen(query or preset(self._run, "perturbed")))
