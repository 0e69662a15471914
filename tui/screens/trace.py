"""One trace, a step at a time, beside the history that it was written from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Region
from textual.widgets import Footer, Static

from recflect.core.runs import TraceRecord
from recflect.core.text import printable
from recflect.evaluation.export.json_shapes import trace_json
from recflect.tui.render import results, steps
from recflect.tui.render.calls import messages
from recflect.tui.render.history import CITED, REFUTES, history_lines, history_title, legend
from recflect.tui.render.styles import lines
from recflect.tui.screens.audits import AuditsScreen
from recflect.tui.screens.base import Page
from recflect.tui.screens.dialogs import ChoiceDialog, FormDialog
from recflect.tui.screens.effects import effect_of
from recflect.tui.screens.suites import SAVE_SUITE, ask_to_save_suite
from recflect.tui.services import ForkStep, StartSearch
from recflect.tui.widgets.edit_view import EditView
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.trace_pane import TracePane


class TraceScreen(Page):
    AUTO_FOCUS = "#own"
    KEYS: ClassVar[list[Binding]] = [
        Binding("escape,backspace", "dismiss", "Back", key_display="esc"),
        Binding("left,h", "step(-1)", "The step before", show=False, priority=True),
        Binding("right,l", "step(1)", "Step", tooltip="The next step", priority=True),
        Binding("a", "alongside", "Beside", tooltip="Put another agent's trace of this case alongside"),
        Binding(
            "f", "fork", "Fork", tooltip="Fork from this step: edit its template, the critique, a row or the model"
        ),
        Binding("b", "search", "Break", tooltip="Search for the smallest edit of this user's history that breaks it"),
        Binding("n", "case(1)", "Next", tooltip="The next case in the list"),
        Binding("p", "case(-1)", "The case before", show=False),
        Binding("right_square_bracket", "severity(1)", "The next severity", show=False),
        Binding("left_square_bracket", "severity(-1)", "The severity before", show=False),
        Binding("m", "exchange", "Messages", tooltip="Unfold the exact messages and the raw reply"),
        Binding("v", "audits", "Audits", tooltip="Every checker's verdict on this text, and the judge's calls"),
        Binding("H", "history", "Give the history the whole screen, or back", show=False),
        Binding("e", "note", "Write a note on this trace", show=False),
        Binding("plus", "mark('good')", "Mark as good", show=False),
        Binding("minus", "mark('bad')", "Mark as bad", show=False),
        replace(SAVE_SUITE, show=False),
        Binding("y", "copy", "Copy a text", show=False),
        Binding("Y", "share", "Copy the whole trace as Markdown, to share", show=False),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "History: ► cited at this step, ✗ refutes the text, + inserted, − removed, ↕ moved, ? blanked, ≠ altered. "
        "The agent saw no marks.\n"
        "Findings: ✗ is false (underlined in the text), ? could not be settled (in italics), § breaks a rule of style "
        "or policy, "
        "~ is advice. ↳ is a row that a finding rests on. Diffs: [-removed-] {+added+}.\n"
        "Tab moves between panes. Text can also be selected with the mouse, and copied with ctrl+c."
    )

    def __init__(
        self,
        ids: Sequence[int],
        position: int,
        earlier: Mapping[int, int] | None = None,
        with_baseline: bool = False,
        diff_first: bool = False,
    ) -> None:
        """Beside a trace stands the one that `earlier` gives for it; or, `with_baseline`, its baseline's."""
        super().__init__()
        self._ids, self._position, self._earlier = ids, position, earlier or {}
        self._with_baseline, self._diff_first = with_baseline, diff_first
        self._record = self.store.traces.record(ids[position])
        self._other: TraceRecord | None = None
        self._other_agent: str | None = None
        self._step = 0

    @property
    def position(self) -> int:
        return self._position

    @property
    def listed(self) -> Sequence[int]:
        """The traces now filtered."""
        return self._ids

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield Static(id="recommended")
        yield Static(id="banner")
        yield EditView()
        with Horizontal():
            with Scroller(id="history", classes="panel"):
                yield Static()
            yield TracePane(id="own", classes="panel")
            yield TracePane(id="other", classes="panel")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._open(self._record.result.id)

    def _open(self, trace_id: int) -> None:
        traces = self.store.traces
        self._record = record = traces.record(trace_id)
        others = [each for each in traces.of_case(record.result.case_id) if each.id != trace_id]
        other = next((each for each in others if each.agent == self._other_agent), others[0] if others else None)
        beside = other.id if other and self._other_agent else self._earlier.get(trace_id)
        if self._with_baseline and not beside and (baseline := traces.baseline(record.result)):
            beside = baseline.id
        self._other = traces.record(beside) if beside else None
        self.set_class(self._other is not None, "paired")
        self.set_crumbs(f"Run {record.result.run}", f"{self._position + 1:,}/{len(self._ids):,}", results.title(record))
        self.query_one("#recommended", Static).update(results.recommended(record))
        self.query_one("#history").border_title = history_title(record.task)
        self._show_edits(record)
        self.action_step(0)

    def _show_edits(self, record: TraceRecord) -> None:
        self.set_class(bool(record.case.changes.edits), "edited")
        if record.case.changes.edits:
            result = record.result
            search = self.store.searches.get(result.run, result.user, result.agent)
            confirmed = search if search and search.trace == result.id else None
            self.query_one(EditView).show(record, effect_of(self.store, record), confirmed)

    def action_step(self, step: int) -> None:
        records = [record for record in (self._record, self._other) if record]
        self._step = max(0, min(self._step + step, max(len(record.trace.steps) for record in records) - 1))
        for pane, record in zip(self.query(TracePane), records, strict=False):
            pane.show(record, self._step, self._diff_first and self._step == 0)
        index = self.query_one("#own", TracePane).index
        findings = steps.findings_at(self._record, index)
        rows = history_lines(self._record.case, steps.cited_at(self._record, index), findings)
        self.query_one("#history Static", Static).update(lines(*rows))
        self.query_one("#history").border_subtitle = legend(self._record.case, findings)
        # On a short screen, the rows to keep in view are those edited, or else refuting the text, or else cited.
        refuting, cited = ([at for at, row in enumerate(rows) if row.plain[0] == mark] for mark in (REFUTES, CITED))
        edited = [at for at, row in enumerate(rows) if self._record.case.changes.edits and row.plain[1] != " "]
        if places := edited or refuting or cited:
            region = Region(0, places[0], 1, places[-1] - places[0] + 1)
            self.call_after_refresh(self.query_one("#history").scroll_to_region, region, animate=False)

    def action_alongside(self) -> None:
        result = self._record.result
        others = [each.agent for each in self.store.traces.of_case(result.case_id) if each.agent != result.agent]
        if not others:
            self.say("No other agent has a trace of this case.")
        shown = self._other.result.agent if self._other and self._other_agent else None
        cycle = [None, *others, None]
        self._other_agent = cycle[cycle.index(shown) + 1]
        self._open(result.id)

    def action_case(self, step: int) -> None:
        if 0 <= self._position + step < len(self._ids):
            self._position += step
            self._open(self._ids[self._position])
        else:
            self.say(f"This is the {'last' if step > 0 else 'first'} case in the list.")

    def action_severity(self, step: int) -> None:
        result = self._record.result
        family = [
            each.id
            for each in self.store.traces.of_user(result.run, result.user, result.agent)
            if each.kind == result.kind
        ]
        place = family.index(result.id) + step
        if 0 <= place < len(family):
            self._open(family[place])
        else:
            self.say(f"The run has no {'higher' if step > 0 else 'lower'} severity of this case.")

    def action_fork(self) -> None:
        self.post_message(ForkStep(self._record, self.query_one("#own", TracePane).index, self.listed))

    def action_search(self) -> None:
        self.post_message(StartSearch(self._focused_pane.record or self._record))

    def action_save_suite(self) -> None:
        ask_to_save_suite(self, self._record.result.run)

    def action_audits(self) -> None:
        record = self._focused_pane.record or self._record
        if record.result.status == "ok":
            self.app.push_screen(AuditsScreen(record))
        else:
            self.say("A failed answer is not audited.")

    @property
    def _focused_pane(self) -> TracePane:
        return self.query_one("#other" if self._other and self.query_one("#other").has_focus else "#own", TracePane)

    def action_exchange(self) -> None:
        for pane in self.query(TracePane):
            pane.toggle_exchange()

    def action_history(self) -> None:
        self.toggle_class("history-only")
        self.set_focus(self.query_one("#history" if self.has_class("history-only") else "#own"))

    def action_mark(self, mark: str) -> None:
        result = self._record.result
        self._annotate("" if result.mark == mark else mark, None)

    def action_note(self) -> None:
        result = self._record.result
        form = FormDialog(f"Trace {result.id}", "saves", [("Note", result.note, "what you noticed")])
        self.app.push_screen(form, lambda values: self._annotate(None, values[0]) if values else None)

    def _annotate(self, mark: str | None, note: str | None) -> None:
        trace = self._record.result.id
        self.services.write(
            lambda store: store.traces.annotate(trace, mark, note),
            lambda _: self._open(self._record.result.id) if self.is_attached else None,
        )

    def action_share(self) -> None:
        from recflect.tui.render.markdown import shared_trace

        record = self._focused_pane.record or self._record
        self.app.copy_to_clipboard(shared_trace(self.store, record))
        self.say(f"Copied as Markdown. It is also: recflect show {record.result.id} --format markdown")

    def action_copy(self) -> None:
        pane = self._focused_pane
        texts = _copyable(pane.record or self._record, pane.index)

        def copy(choice: int | None) -> None:
            if choice is not None:
                name, text = list(texts.items())[choice]
                self.app.copy_to_clipboard(printable(text))
                self.say(f"Copied: {name.lower()}.")

        self.app.push_screen(ChoiceDialog("Copy", list(texts)), copy)


def _copyable(record: TraceRecord, index: int) -> dict[str, str]:
    step = record.trace.steps[index]
    texts = {
        "This step's text": step.text or steps.step_body(step).plain,
        "The final text": record.result.text,
        "The clean history's text": record.clean and record.clean.text,
        "This step's messages": step.call and messages(step.call).plain,
        "This step's raw reply": step.call and step.call.reply.raw,
        "The history": Text("\n").join(history_lines(record.case, ())).plain,
        "The whole trace, as JSON": json.dumps(trace_json(record), indent=2),
    }
    return {name: text for name, text in texts.items() if text}
