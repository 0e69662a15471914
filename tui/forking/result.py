"""A finished fork beside its parent."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding
from textual.widgets import Static

from recflect.core.runs import TraceRecord
from recflect.core.text import counted
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.registry import job_of
from recflect.evaluation.report.wording import number
from recflect.evaluation.running.versions import save_to_folder
from recflect.tui.render import results
from recflect.tui.render.diff import word_diff
from recflect.tui.render.styles import HEADING, QUIET, lines
from recflect.tui.screens.dialogs import FormDialog
from recflect.tui.screens.diff import DiffScreen
from recflect.tui.screens.effects import effect_of
from recflect.tui.screens.trace import TraceScreen
from recflect.tui.services import OpenRun

_OF_LISTS = ("alongside", "case", "severity")


class ForkScreen(TraceScreen):
    KEYS: ClassVar[list[Binding]] = [
        *(
            replace(key, show=key.show and key.key not in "eyv")
            for key in TraceScreen.KEYS
            if not key.action.startswith(_OF_LISTS)
        ),
        Binding("s", "save", "Save pack", tooltip="Save this fork's prompts as a pack"),
        Binding("r", "trial", "Run on list", tooltip="Run this change on the cases now filtered"),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = f"The fork is on the left, and its parent on the right.\n{TraceScreen.GUIDE}"

    def __init__(
        self, trace: int, fork: Fork | None = None, listed: Sequence[int] = (), first_word: float | None = None
    ) -> None:
        """A fork that is opened from the list of runs comes with its trace alone."""
        super().__init__([trace], 0)
        self._parent_id = self.store.runs.get(self._record.result.run).parent
        self._earlier = {trace: self._parent_id} if self._parent_id else {}
        self._fork = fork or replace(Fork.at(self.store, self._record, 0), of_agent=True)
        self._listed, self._first_word = listed, first_word
        self._step = len(self._fork.earlier)

    @property
    def listed(self) -> Sequence[int]:
        return self._listed

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in _OF_LISTS

    def on_mount(self) -> None:
        if self._parent_id:
            before, after = self.store.traces.record(self._parent_id), self._record
            wait = f" · first word in {self._first_word:.1f} s" if self._first_word else ""
            scores = Text.assemble(
                ("Parent ", HEADING), self._facts(before), ("  Fork ", HEADING), self._facts(after), (wait, QUIET)
            )
            banner = self.query_one("#banner", Static)
            banner.update(lines(scores, word_diff(before.result.text, after.result.text)))
            banner.display = True

    def _facts(self, record: TraceRecord) -> Text:
        """Of a counterexample, what matters is whether it still breaks."""
        if record.case.changes.edits:
            return effect_of(self.store, record)
        scores = record.result.scores
        figures = f" robustness {number(scores.robustness)}, evidence {number(scores.evidence)}" if scores else ""
        return Text.assemble(results.state(record.result), figures)

    def _show_edits(self, record: TraceRecord) -> None:
        """The banner takes their place."""

    def action_save(self) -> None:
        suggested = f"fork-{self._record.result.id}"

        def save(values: list[str] | None) -> None:
            if values is None:
                return
            folder = values[0] or suggested
            said = f"Saved. Use it with --prompts {folder}"
            self.services.write(lambda store: save_to_folder(store, self._fork.pack, folder), lambda _: self.say(said))

        self.app.push_screen(
            FormDialog("Save as a prompt pack", "saves", [("A new folder, or a pack to save over", "", suggested)]),
            save,
        )

    def action_trial(self) -> None:
        from recflect.evaluation.jobs.fork.write import plan_trial

        if not self._fork.of_agent:
            self.say("A critique or a row belongs to one case. Fork with a template or a model to try it on others.")
        elif not self._listed:
            self.say("No cases are filtered here. Save the pack with s, and give it to --prompts.")
        else:
            self.services.write(lambda store: plan_trial(store, self._fork, self._listed), self._start_trial)

    def _start_trial(self, run: int) -> None:
        source, trial = (self.store.runs.get(each) for each in (self.store.traces.result(self._listed[0]).run, run))
        self.services.launcher.start("resume", str(run))
        self.say(f"Run {run} has started: {counted(trial.planned, 'case')}, controls included.")
        if job_of(trial).screen == "breaks":
            self.services.post_message(OpenRun(trial))
        else:
            self.app.push_screen(DiffScreen(source, trial))
