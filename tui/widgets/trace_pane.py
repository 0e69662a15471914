"""One agent's trace, at one step."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Collapsible, Static

from recflect.core.runs import TraceRecord
from recflect.core.trace import Trace
from recflect.tui.render import results, steps
from recflect.tui.render.calls import exchanges
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.widgets.scrolling import Scroller

# Laying out more than this makes a key press lag. Copying gives the whole text.
SHOWN, SHOWN_WHEN_UNFOLDED, SHOWN_OF_OTHER_STEPS = 3000, 20_000, 400


class TracePane(Scroller):
    record: TraceRecord | None = None
    index = 0
    _parts = True, True

    def compose(self) -> ComposeResult:
        yield Static(classes="graph")
        yield Static(classes="lead empty")
        yield Static(classes="earlier")
        yield Static(classes="step")
        with Collapsible(title="Messages and raw reply (m)"):
            yield Static(classes="exchange")
        yield Static(classes="later")
        yield Static(classes="outcome")

    def show(self, record: TraceRecord, index: int, diff_first: bool = False) -> None:
        """With `diff_first`, the answer as a diff from the clean history's stands above the step."""
        trace, result = record.trace, record.result
        self.index = index = min(index, len(trace.steps) - 1)
        step = trace.steps[index]
        # Where the step is the answer, a second copy of it would push the findings off a short screen.
        with_text = index != trace.kept or step.text != result.text
        leads = diff_first and result.perturbed and bool(record.clean and result.scores)
        if record is not self.record or (with_text, leads) != self._parts:
            self.record, self._parts = record, (with_text, leads)
            note = plain(f"\nYour note: {result.mark} {result.note}", "italic") if result.mark or result.note else None
            self._part("outcome").update(lines(results.outcome(record, SHOWN, with_text, not leads), note))
            self._part("lead").update(results.against_clean(record) if leads else "")
            self._part("lead").set_class(not leads, "empty")
            self.border_title = plain(f"{result.agent} · trace {result.id} of run {result.run}")
        self._part("graph").update(_graph(trace, index, self.app.size.width))
        heading = Text.assemble(
            (f"{index + 1}. {steps.step_name(step)}", HEADING), (" (the answer)" if index == trace.kept else "", QUIET)
        )
        self._part("step").update(lines(heading, steps.step_view(record, index, SHOWN)))
        for name, others in (("earlier", range(index)), ("later", range(index + 1, len(trace.steps)))):
            self._part(name).update(Text("\n\n").join(_in_brief(record, other) for other in others))
            self._part(name).set_class(not others, "empty")
        self.query_one(Collapsible).display = bool(step.calls)
        self._show_exchange()
        self.scroll_home(animate=False)

    def toggle_exchange(self) -> None:
        fold = self.query_one(Collapsible)
        fold.collapsed = not fold.collapsed

    def on_collapsible_expanded(self) -> None:
        self._show_exchange()

    def _show_exchange(self) -> None:
        calls = self.record and self.record.trace.steps[self.index].calls
        if calls and not self.query_one(Collapsible).collapsed:
            self._part("exchange").update(exchanges(calls, SHOWN_WHEN_UNFOLDED))

    def _part(self, name: str) -> Static:
        return self.query_one(f".{name}", Static)


def _graph(trace: Trace, index: int, screen_width: int) -> Text:
    """The path taken, with the current node in brackets."""
    nodes = [
        Text(f"[{steps.step_name(step)}]", f"reverse {HEADING}") if number == index else Text(steps.step_name(step))
        for number, step in enumerate(trace.steps)
    ]
    return Text("→" if screen_width < 30 * len(nodes) else " → ").join([*nodes, Text("end", QUIET)])


def _in_brief(record: TraceRecord, index: int) -> Text:
    step = record.trace.steps[index]
    body = steps.step_body(step, SHOWN_OF_OTHER_STEPS, steps.findings_at(record, index))
    return lines(Text(f"{index + 1}. {steps.step_name(step)}", "bold"), body)
