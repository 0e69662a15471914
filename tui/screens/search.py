"""One user's search for a counterexample, a text at a time. It runs in a process of its own, like any run."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, OptionList, Static

from recflect.core.records import CLEAN
from recflect.core.runs import Run, TraceRecord
from recflect.core.stress import Search
from recflect.core.text import one_line
from recflect.evaluation.jobs.stress.job import StressSettings
from recflect.store.query import Query
from recflect.tui.render import results
from recflect.tui.render.edits import edit_line, ending
from recflect.tui.render.findings import marked_line, verdict_text
from recflect.tui.render.styles import ACCENT, QUIET, WARN, lines, plain
from recflect.tui.screens.base import BACK, Page
from recflect.tui.screens.effects import effect_of
from recflect.tui.screens.suites import SAVE_SUITE, ask_to_save_suite
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.widgets.scrolling import Options

LONGEST_TEXT = 400


class SearchScreen(Page):
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("enter", "open", "Trace", tooltip="Open this text's trace", priority=True),
        Binding("s", "stop", "Stop", tooltip="Stop the search"),
        Binding("r", "resume", "Resume", tooltip="Go on with the search"),
        SAVE_SUITE,
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "The search tries several edits at once. When the text breaks, it leaves edits out until each is needed, and "
        "then asks again, with the edits and without, to rule out chance. It goes on after you leave this screen."
    )

    def __init__(self, run: int) -> None:
        super().__init__()
        self._run = self.store.runs.get(run)
        self._traces: list[int] = []
        self._calls = 0
        self._search: Search | None = None
        self._watched = self._run.status != "complete"

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield Static(id="recommended")
        yield Options(compact=True)
        yield Static(id="ending", classes="panel")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def poll(self) -> None:
        self._run = run = self.store.runs.get(self._run.id)
        search, options = next(iter(self.store.searches.of(run.id)), None), self.query_one(OptionList)
        following = options.highlighted in (None, len(self._traces) - 1)
        for trace in self.store.traces.listing(Query(run.id))[len(self._traces) :]:
            self._add(self.store.traces.record(trace))
        if following and self._traces:
            options.highlighted = len(self._traces) - 1
        if search and search != self._search:
            options.highlighted = self._traces.index(search.trace or search.clean_trace)
            if search.broken and self._watched:
                self.action_open()
        self._search = search
        user = self.store.runs.case(self.store.runs.first_case(run.id)).user
        self.set_crumbs(f"Run {run.id}", f"Search · {run.arms[0].label} · user {one_line(user, 40)}")
        self.query_one("#ending", Static).update(ending(search) if search else self._progress(run))
        self.refresh_bindings()

    def _add(self, record: TraceRecord) -> None:
        case, result = record.case, record.result
        self._traces.append(result.id)
        self._calls += max(1, result.cost.calls)
        if case.kind == CLEAN:
            self.query_one("#recommended", Static).update(results.recommended(record))
            name, found = "The clean history", verdict_text(result.audit)
        else:
            edited = "Those edits, again" if case.changes.repeat else "Edited"
            name = edited if case.changes.edits else "The clean history, again"
            found = effect_of(self.store, record)
        same = record.clean is not None and record.clean.text == result.text
        text = marked_line(result.text, result.audit.findings, LONGEST_TEXT)
        self.query_one(OptionList).add_option(
            lines(
                Text.assemble((f"{len(self._traces)}. {name} ", "bold"), found, (" · the same text" * same, QUIET)),
                *(Text("   ") + edit_line(edit) for edit in case.changes.edits if not case.changes.repeat),
                None if same else Text("   ") + text,
            )
        )

    def _progress(self, run: Run) -> Text:
        launcher = self.services.launcher
        if run.running and self._traces:
            return Text(f"Searching: {self._calls} of {run.settings.part(StressSettings).calls} calls.", ACCENT)
        if run.running or launcher.busy:
            return plain(one_line(launcher.activity() or "Starting…", LONGEST_TEXT), ACCENT)
        return plain(one_line(f"Stopped. {run.problem or launcher.activity()}", LONGEST_TEXT), WARN)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        run = self._run
        idle = not (run.running or self.services.launcher.busy)
        return {
            "open": bool(self._traces),
            "stop": run.running,
            "resume": idle and (run.status != "complete" or self.store.traces.any_error(run.id)),
        }.get(action, True)

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        self.app.push_screen(TraceScreen(self._traces, self.query_one(OptionList).highlighted or 0))

    def action_stop(self) -> None:
        self.services.write(lambda store: store.runs.request_stop(self._run.id))

    def action_resume(self) -> None:
        self.services.launcher.start("resume", str(self._run.id))
        self.poll()

    def action_save_suite(self) -> None:
        ask_to_save_suite(self, self._run.id)
