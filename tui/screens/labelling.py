"""Labelling a random sample of a run's texts, blind."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Footer, Static

from recflect.agents.tasks import TASKS
from recflect.core.errors import RecflectError
from recflect.core.runs import Run
from recflect.evaluation.jobs.registry import job_of
from recflect.store.store import Store
from recflect.tui.render.blind import history_view, item_view
from recflect.tui.render.styles import lines, plain
from recflect.tui.screens.base import BACK, Page
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.trace_pane import SHOWN_WHEN_UNFOLDED

QUESTION = "Is it true of this history, and for this item?"
LABEL = Binding("L", "label", "Label", tooltip="Label a random sample of the texts, blind")


def start_labelling(page: Page, run: Run) -> None:
    if not job_of(run).has_fixed_cases or not TASKS[run.settings.task].proves:
        page.say("Only the explanations of a comparison or an audit can be labelled.")
    elif run.status != "complete":
        page.say("Label this run when it is complete. A sample of its first part would not be random.")
    else:
        page.app.push_screen(LabellingScreen(run))


class LabellingScreen(Page):
    AUTO_FOCUS = "#rows"
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("s", "label(True)", "Sound", tooltip="Label the text sound, and show the next"),
        Binding("f", "label(False)", "Faulty", tooltip="Label the text faulty, and show the next"),
        Binding("u", "undo", "Undo", tooltip="Take the last label back"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "Faulty means a row, rating, liking, count, order or behaviour that the history contradicts or doesn't hold, "
        "or another item recommended. Style, a weak reason and what lies outside the data, such as a plot, don't "
        "count.\nEach label is saved at once, so stop when you like. There is no skipping: the report's correction "
        "needs a random sample. Tab moves between panes."
    )

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        # Each entry is one text: the ids of the unlabelled traces that share it.
        self._queue: list[list[int]] | None = None
        self._position = self._labelled_before = 0

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        with Container():
            with Scroller(id="text", classes="panel") as text:
                text.border_title = QUESTION
                yield Static("Dealing the texts…")
            with Scroller(id="rows", classes="panel") as rows:
                rows.border_title = "History, oldest first"
                yield Static()
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.set_crumbs(f"Run {self._run.id}", "Labelling")
        self._deal()

    @work(thread=True)
    def _deal(self) -> None:
        from recflect.evaluation.report.labelling import deal

        try:
            with Store(self.store.path) as store:
                labelled = {result.id for result in store.traces.results(self._run.id) if result.label is not None}
                texts = [[trace for trace in traces if trace not in labelled] for traces in deal(store, self._run)]
            self.app.call_from_thread(self._dealt, texts)
        except RecflectError as error:
            self.app.call_from_thread(self.say, str(error), True)

    def _dealt(self, texts: list[list[int]]) -> None:
        self._queue, self._labelled_before = list(filter(None, texts)), texts.count([])
        if self.is_attached:
            self._show(self._queue)

    def _show(self, queue: list[list[int]]) -> None:
        done, everything = self._labelled_before + self._position, self._labelled_before + len(queue)
        self.set_crumbs(f"Run {self._run.id}", "Labelling", f"{done:,} of {everything:,} texts labelled")
        rows, text = self.query_one("#rows"), self.query_one("#text")
        rows.display = self._position < len(queue)
        if not rows.display:
            text.query_one(Static).update("Every text has a label. Press esc for the report.")
            return
        result = self.store.traces.result(queue[self._position][0])
        inputs = self.store.runs.case(result.case_id).inputs
        rows.query_one(Static).update(history_view(inputs, dated=self.has_class("-wide")))
        shown = plain(f"\n{result.text}", limit=SHOWN_WHEN_UNFOLDED)
        text.query_one(Static).update(lines(item_view(inputs), shown))
        for pane in (rows, text):
            pane.scroll_home(animate=False)

    def action_label(self, sound: bool) -> None:
        if self._queue and self._position < len(self._queue):
            self._save(self._queue, self._position, sound)

    def action_undo(self) -> None:
        if self._queue and self._position:
            self._save(self._queue, self._position - 1, None)
        else:
            self.say("You have given no label since this screen opened.")

    def _save(self, queue: list[list[int]], position: int, sound: bool | None) -> None:
        self.services.write(lambda store: store.audits.label(queue[position], sound))
        self._position = position if sound is None else position + 1
        self._show(queue)
