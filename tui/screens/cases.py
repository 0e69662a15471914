"""The traces of a run, filtered, searched and sorted."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Input, Static

from recflect.core.arms import DIMENSIONS, levels_of, names_in, varied
from recflect.core.errors import InputError, RecflectError
from recflect.core.options.cases import CaseOptions
from recflect.core.records import UNPERTURBED
from recflect.core.runs import TraceRecord
from recflect.core.text import counted, one_line
from recflect.evaluation.jobs.finding_cases import needs_values, searched
from recflect.store.query import LESS_ROBUST, STATES, Query
from recflect.store.store import Store
from recflect.tui.render import results
from recflect.tui.render.findings import finding_lines
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.reports import LARGE_RUN
from recflect.tui.screens.base import TALL, Page
from recflect.tui.screens.case_columns import case_columns
from recflect.tui.screens.shortcuts import BELOW_BASELINE, BY_STATE, WORST, preset
from recflect.tui.screens.suites import SAVE_SUITE, ask_to_save_suite
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.widgets.case_list import CaseList

PREVIEWED = 600
# In a run of up to so many traces, a search on a measure keeps up with typing.
READ_AT_A_KEY = 1000
FILTERS = {"a": "agent", "m": "model", "r": "prompts", "p": "kind", "v": "severity", "u": "user", "s": "state"}
_HEADINGS = {"kind": "case", "state": "status"}


class CasesScreen(Page):
    AUTO_FOCUS = "CaseList"
    KEYS: ClassVar[list[Binding]] = [
        Binding("escape,backspace", "back", "Back", key_display="esc"),
        Binding("enter", "open", "Trace", tooltip="Open the trace"),
        # With priority, so that keys typed right after it can't reach the list first.
        Binding("slash", "search", "Search", tooltip="Search texts, findings, notes and measures", priority=True),
        WORST,
        replace(BELOW_BASELINE, show=False),
        *BY_STATE,
        Binding("o", "cycle('order')", "Sort", tooltip="Sort by the next column"),
        Binding("O", "reverse", "Reverse the order", show=False),
        Binding("a", "cycle('agent')", "Filter by the next agent", show=False),
        Binding("m", "cycle('model')", "Filter by the next model", show=False),
        Binding("r", "cycle('prompts')", "Filter by the next pack of prompts", show=False),
        Binding("p", "cycle('kind')", "Filter by the next perturbation", show=False),
        Binding("v", "cycle('severity')", "Filter by the next severity", show=False),
        Binding("s", "cycle('state')", "Filter by the next status", show=False),
        Binding("u", "same_user", "Filter by this row's user", show=False),
        Binding("plus", "mark('good')", "Mark as good", show=False),
        Binding("minus", "mark('bad')", "Mark as bad", show=False),
        replace(SAVE_SUITE, show=False),
        Binding("c", "preset('')", "Clear the filters", show=False),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "The search box takes words, and comparisons on any measure or field: keyword<0.2, model:big, user:ID. "
        "The score is robustness, and the gap is that minus the baseline's for the same case. "
        "The status is the auditor's verdict. Fixed and broke say what became of the first draft, and style that a "
        "rule of style or policy is broken. "
        "False spans are underlined. + − ✎ are your marks and notes."
    )

    def __init__(self, query: Query) -> None:
        super().__init__()
        self._query = query
        self._run = self.store.runs.get(query.run)
        self._levels = levels_of(self._run.arms)
        self._columns = cache(partial(case_columns, self.store, self._run))
        self._search = self._problem = ""
        self._finding = False

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield Static(id="filters")
        yield Input(placeholder="/ words, keyword<0.2, user:ID, cites_injected=1", compact=True, select_on_focus=False)
        yield CaseList(self.store.traces.result)
        yield Static(id="preview", classes="panel")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._load()

    def poll(self) -> None:
        """Take in new traces, unless that would mean reading much of a large run every second."""
        run = self.store.runs.get(self._run.id)
        costly = run.running and (self._slow or self.query_one(CaseList).cursor > LARGE_RUN)
        if run.revision != self._run.revision and not costly:
            self._run = run
            self._load(keep=self._current)

    @property
    def _current(self) -> int | None:
        cases = self.query_one(CaseList)
        return cases.ids[cases.cursor] if cases.ids else None

    @property
    def _slow(self) -> bool:
        reads_run = self._query.reads_whole_run or bool(self._search.strip())
        return reads_run and self._run.done > (READ_AT_A_KEY if needs_values(self._search) else LARGE_RUN)

    def _load(self, keep: int | None = None, **changes: Any) -> None:
        """List the traces of the query with these changes, with the cursor on `keep` if it is among them."""
        self._query = query = replace(self._query, **changes)
        self._show_filters()
        if not self._slow:
            self._show(*_matching(self.store, query, self._search, self.store.traces.listing), keep)
            return
        self.set_crumbs(f"Run {query.run}", "Reading the whole run…")
        if not self._finding:
            self._finding = True
            self._find(query, self._search, keep)

    @work(thread=True)
    def _find(self, query: Query, search: str, keep: int | None) -> None:
        try:
            with Store(self.store.path) as store:
                found = _matching(store, query, search, store.traces.find)
        except RecflectError as error:
            found = [], str(error)
        self.app.call_from_thread(self._found, (query, search), *found, keep)

    def _found(self, asked: tuple[Query, str], ids: Sequence[int], problem: str, keep: int | None) -> None:
        self._finding = False
        if self.is_attached and asked == (self._query, self._search):
            self._show(ids, problem, keep)
        elif self.is_attached and self._slow:
            self._load()

    def _show(self, ids: Sequence[int], problem: str, keep: int | None) -> None:
        query, cursor, cases, self._problem = self._query, 0, self.query_one(CaseList), problem
        with suppress(ValueError):
            cursor = ids.index(keep, 0, len(ids) if isinstance(ids, list) else 2 * LARGE_RUN) if keep else 0
        cases.columns = self._columns(query.state == LESS_ROBUST)
        cases.show(ids, query.order, query.descending, cursor)
        self.set_class(bool(problem), "problem")
        self.set_crumbs(f"Run {query.run}", counted(len(ids), "trace"))

    def _show_filters(self) -> None:
        parts = (
            Text.assemble(
                (f"{key} ", HEADING),
                (_HEADINGS.get(field, field), QUIET),
                plain(f" {one_line(str(value), 24)}", "bold") if (value := getattr(self._query, field)) else "",
            )
            for key, field in FILTERS.items()
            if self.check_action("cycle", (field,))
        )
        self.query_one("#filters", Static).update(Text("  ").join(parts))

    def on_case_list_highlighted(self) -> None:
        preview = self.query_one("#preview", Static)
        if self._current is None:
            preview.border_title = ""
            preview.update(plain(self._problem or "No trace matches. Press c to clear the filters."))
            return
        record = self.store.traces.record(self._current)
        preview.border_title = results.title(record)
        preview.update(self._preview(record))

    @property
    def _by_verdict(self) -> bool:
        return self._query.state in ("faulty", "unsure", "unsafe", "fixed", "broke", "failed")

    def _preview(self, record: TraceRecord) -> Text:
        """A short screen has room only for the findings, if the list was chosen by them, or else the score."""
        result = record.result
        if self.app.size.height < TALL:
            if (self._by_verdict or not result.scores) and result.settled.verdict in ("faulty", "unsure"):
                return lines(*finding_lines(result.audit.findings, record.case.inputs))
            if result.scores:
                return results.against_clean(record)
        return results.outcome(record, PREVIEWED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "search":
            return not isinstance(self.focused, Input)
        if parameters in (("model",), ("prompts",)):
            return parameters[0] in varied(self._levels)
        return not (
            self._run.has_given_texts and parameters in (("perturbed",), (LESS_ROBUST,), ("kind",), ("severity",))
        )

    def on_case_list_opened(self) -> None:
        self.action_open()

    def on_case_list_sorted(self, event: CaseList.Sorted) -> None:
        self._load(order=event.order, descending=event.order == self._query.order and not self._query.descending)

    def on_input_changed(self, event: Input.Changed) -> None:
        # Keys typed while the last search ran have made this one stale.
        if event.value == event.input.value:
            self._search = event.value
            self._load()

    def on_input_submitted(self) -> None:
        self.query_one(CaseList).focus()

    def action_search(self) -> None:
        self.set_focus(self.query_one(Input))

    def action_back(self) -> None:
        if isinstance(self.focused, Input):
            self.query_one(CaseList).focus()
        else:
            self.app.pop_screen()

    def action_open(self) -> None:
        cases = self.query_one(CaseList)
        if cases.ids:
            screen = TraceScreen(
                cases.ids, cases.cursor, with_baseline=self._query.state == LESS_ROBUST, diff_first=not self._by_verdict
            )
            self.app.push_screen(screen, lambda _: self._return_from(screen))

    def _return_from(self, screen: TraceScreen) -> None:
        """A mark or a note may have changed a row, or which rows match."""
        if self._query.by_group and not self._search.strip():
            self.query_one(CaseList).show(screen.listed, self._query.order, self._query.descending, screen.position)
        else:
            self._load(keep=screen.listed[screen.position])

    def action_preset(self, state: str) -> None:
        """The filters on agent, model and prompts stay, unless everything is being cleared."""
        kept: dict[str, Any] = {each: getattr(self._query, each) for each in DIMENSIONS if state}
        self._query, self._search = replace(preset(self._run.id, state), **kept), ""
        with self.prevent(Input.Changed):
            self.query_one(Input).value = ""
        self._load()

    def action_cycle(self, field: str) -> None:
        settings = self._run.settings.part(CaseOptions)
        kinds = self.store.traces.kinds(self._run.id)
        in_order = dict.fromkeys((*settings.perturbation_names, *kinds))
        choices: dict[str, Sequence[object]] = {
            **{each: [None, *names_in(self._levels, each)] for each in DIMENSIONS},
            "kind": [None, *sorted(filter(kinds.__contains__, in_order), key=UNPERTURBED.__contains__)],
            "severity": [None, *settings.severity_levels],
            "state": [None, *STATES],
            "order": list(dict.fromkeys(["case", *(column.order for column in self.query_one(CaseList).columns)])),
        }
        values = choices[field]
        place = values.index(now) if (now := getattr(self._query, field)) in values else -1
        changes: dict[str, Any] = {field: values[(place + 1) % len(values)]}
        if changes.get("kind") in UNPERTURBED and self._query.state == "perturbed":
            changes["state"] = None
        if field == "state" and self._query.order == "gap":
            changes["order"] = "case"
        self._load(**changes)

    def action_mark(self, mark: str) -> None:
        """Mark the trace, or take that mark off, and go on to the next."""
        if current := self._current:
            result, cases = self.store.traces.result(current), self.query_one(CaseList)
            mark = "" if result.mark == mark else mark
            self.services.write(lambda store: store.traces.annotate(result.id, mark))
            cases.show(cases.ids, self._query.order, self._query.descending, cases.cursor + 1)

    def action_save_suite(self) -> None:
        ask_to_save_suite(self, self._run.id)

    def action_reverse(self) -> None:
        self._load(descending=not self._query.descending)

    def action_same_user(self) -> None:
        current = self._current
        self._load(
            keep=current, user=None if self._query.user or not current else self.store.traces.result(current).user
        )


def _matching(
    store: Store, query: Query, search: str, find: Callable[[Query], Sequence[int]]
) -> tuple[Sequence[int], str]:
    """The traces, or what is wrong with the search."""
    try:
        query = searched(store, query, search)
    except InputError as error:
        return [], str(error)
    return find(query), ""
