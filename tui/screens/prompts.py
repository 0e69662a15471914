"""The versions of the prompts, with their scores on one run's cases: edit one, try it, compare it, save it."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from recflect.agents.specs import built_in_spec
from recflect.core.agent_names import is_control
from recflect.core.errors import InputError
from recflect.core.runs import Run
from recflect.core.text import counted, one_line, without_owner
from recflect.core.trace import Node
from recflect.evaluation.jobs.trying import PromptTrial, PromptTrials, plan_on_suite
from recflect.evaluation.report.model import MeasureInfo
from recflect.evaluation.report.side_by_side import Column
from recflect.evaluation.report.wording import figure
from recflect.evaluation.running.versions import keep_version, pack_of_version, save_to_folder
from recflect.prompts.pack import SHIPPED, Pack
from recflect.store.prompts import Version
from recflect.store.store import Store
from recflect.tui.render.styles import GOOD, HEADING, QUIET, WARN, lines, plain
from recflect.tui.render.versions import diff_lines, edited, tree
from recflect.tui.screens.base import BACK, Page
from recflect.tui.screens.dialogs import ChoiceDialog, FormDialog
from recflect.tui.screens.diff import DiffScreen
from recflect.tui.screens.editor import EditorDialog
from recflect.tui.screens.side_by_side import SideBySideScreen
from recflect.tui.widgets.scrolling import Scroller
from recflect.tui.widgets.version_tree import VersionRow, VersionTree, best_of

_RANKED_BY = ("safe", "broken", "sound", "faulty", "evidence_margin", "margin", "robustness")
_SAFE = MeasureInfo("safe", "higher", False)


class PromptsScreen(Page):
    AUTO_FOCUS = "VersionTree"
    KEYS: ClassVar[list[Binding]] = [
        BACK,
        Binding("e", "edit_step('reason')", "Edit", tooltip="Edit this version's reason prompt, and try it"),
        Binding("E", "edit_step('reflect')", "Reflect", tooltip="Edit this version's reflect prompt, and try it"),
        Binding("T", "choose_template", "Edit another template", show=False),
        Binding("r", "try", "Run", tooltip="Run this version on the cases"),
        Binding("enter", "against_parent", "Texts", tooltip="Its texts beside its parent's", priority=True),
        Binding("v", "side_by_side", "The texts of every version that was tried", show=False),
        Binding("d", "diff", "Its scores against its parent's, with paired tests", show=False),
        Binding("b", "best", "Best", tooltip="Go to the best version"),
        Binding("s", "save", "Save", tooltip="Save this version over the working folder"),
        Binding("S", "suite", "Suite", tooltip="Try the versions on a saved suite instead"),
        Binding("n", "note", "Write a note on this version", show=False),
        Binding("m", "next_measure", "Rank by the next measure", show=False),
        Binding("a", "next_agent", "Show the next agent's scores", show=False),
    ]
    BINDINGS = [*KEYS]  # noqa: RUF012
    GUIDE = (
        "├ and └ lead from a version to its edits. ★ is the best on these cases, which may be luck if they are few: "
        "d tests a version against its parent. To go back to an older version, save it or edit it. "
        "What a folder held is kept as a version before it is saved over."
    )

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._trials, self._at = PromptTrials(run), run.arms[-1].pack
        self._agents = list(dict.fromkeys((arm.agent, arm.model) for arm in run.arms))
        self._agent = max((at for at, each in enumerate(self._agents) if not is_control(each[0])), default=0)
        self._measure, self._measures = "safe", {"safe": _SAFE}
        self._packs: dict[str, Pack] = {}
        self._best: VersionRow | None = None

    def compose(self) -> ComposeResult:
        yield Static(id="crumbs")
        yield VersionTree()
        yield Static(id="best")
        with Scroller(id="version", classes="panel"):
            yield Static()
        yield Static(id="activity")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.poll()

    def on_resize(self) -> None:
        self.poll()

    def on_screen_resume(self) -> None:
        self.poll()

    def poll(self) -> None:
        run, (agent, model) = self.store.runs.get(self._trials.run.id), self._agents[self._agent]
        versions = {each.hash: each for each in self.store.prompts.all() if each.task == run.settings.task}
        self._packs |= {key: pack_of_version(self.store, versions[key]) for key in versions.keys() - self._packs.keys()}
        trials = self._trials.find(self.store)
        rows = [self._row(*each, trials.get((each[1].hash, agent, model))) for each in tree(list(versions.values()))]
        self._best = best_of(rows, self._measure, self._measures[self._measure])
        columns = {name: one_line(name, 15) for name in dict.fromkeys(("safe", "faulty", self._measure))}
        self.query_one(VersionTree).show(rows, columns, self._best, self._at)
        cases = getattr(run.settings, "suite", None) or f"run {run.id}"
        writer = f"{agent}@{without_owner(model)}" if len(run.settings.model) > 1 else agent
        self.set_crumbs("Prompts", f"{counted(run.planned // len(run.arms), 'case')} of {cases}", writer)
        self.query_one("#best", Static).update(self._best_line())
        activity = self.services.launcher.activity()
        self.query_one("#activity", Static).update(plain(one_line(activity, 200)))
        self.query_one("#activity").display = bool(activity)
        self._show_selected()

    def _row(self, branch: str, version: Version, trial: PromptTrial | None) -> VersionRow:
        parent, scores = self._packs.get(version.parent or ""), None
        report = self.services.reports.latest(trial.run) if trial and trial.run.status == "complete" else None
        if trial and report and report.status == "complete":
            scores = report.agents[trial.arm.label]
            ranked = (*_RANKED_BY, *(name for name, each in report.measures.items() if each.own and each.better))
            self._measures |= {name: report.measures[name] for name in ranked if scores[name].mean is not None}
        return VersionRow(branch, version, edited(parent, self._packs[version.hash]) if parent else "", trial, scores)

    def _best_line(self) -> Text:
        if not (self._best and self._best.scores):
            return Text("No version has a score yet.", QUIET)
        measure = self._measures[self._measure]
        value = figure(measure, self._best.scores[self._measure])
        return plain(f"★ Best on these cases: {self._best.version.name}, {measure.label} {value}", GOOD)

    def on_data_table_row_highlighted(self) -> None:
        if row := self.query_one(VersionTree).selected:
            self._at = row.version.hash
            self._show_selected()

    def _show_selected(self) -> None:
        if not (row := self.query_one(VersionTree).selected):
            return
        version, parent = row.version, self._packs.get(row.version.parent or "")
        about = [version.created[:16].replace("T", " "), version.hash, f"from {parent.name}" if parent else ""]
        about += [f"in {Path(path).name}/" for path, key in self.store.prompts.folders().items() if key == version.hash]
        parts = [plain(" · ".join(filter(None, about)), QUIET), plain(version.note) if version.note else None]
        if row.scores and row.scores.shown and row.scores.shown.withheld:
            withheld = ", ".join(f"{count:,} {cause}" for cause, count in row.scores.shown.withheld.items())
            parts.append(Text.assemble(("Withheld: ", HEADING), plain(withheld)))
        elif row.trial and row.trial.run.problem:
            parts.append(plain(f"Stopped: {one_line(row.trial.run.problem, 300)} Press r to go on."))
        if row.trial and self._failed_exam(row.trial):
            parts.append(Text("The reflector failed its exam with this reflect prompt, and was not asked.", WARN))
        self.query_one("#version").border_title = plain(one_line(version.name, 60))
        changes = diff_lines(parent, self._packs[version.hash]) if parent else ()
        self.query_one("#version Static", Static).update(lines(*parts, *changes))

    def _failed_exam(self, trial: PromptTrial) -> bool:
        exam = self.store.audits.exam(trial.run.id)
        sat = exam.of_reflectors if exam else ()
        name = trial.run.settings.reflector_model or trial.arm.model
        own = [each for each in sat if each.checker == name] or sat
        return bool(own) and not any(each.trust and each.trust.passed for each in own)

    @property
    def _selected(self) -> VersionRow:
        return self._row_of(self._at)

    def _row_of(self, key: str | None) -> VersionRow:
        if row := next((each for each in self.query_one(VersionTree).versions if each.version.hash == key), None):
            return row
        raise InputError("This version has no parent.")

    def action_choose_template(self) -> None:
        names = sorted(self._packs[self._at].templates)
        dialog = ChoiceDialog("Which template?", [f"{name}.txt" for name in names])
        self.app.push_screen(dialog, lambda at: None if at is None else self.action_edit(names[at]))

    def action_edit_step(self, node: Node) -> None:
        """The template that the agent on show uses at that step."""
        own = built_in_spec(self._agents[self._agent][0]).template_of(node)
        self.action_edit(own or ("critique" if node == "reflect" else "reason"))

    def action_edit(self, template: str) -> None:
        self.services.require_model()
        old, place = self._packs[self._at], f"{self._at} {template}"

        def submit(text: str) -> None:
            if text == old.templates[template]:
                raise InputError("Nothing has changed. To try this version as it is, press esc and then r.")
            new = old.with_template(template, text, old.name)
            self._trials.check(self.store, new)
            self.app.pop_screen()
            self.services.write(lambda store: keep_version(store, new), kept)

        def kept(version: Version) -> None:
            self.services.keep_draft(place, None)
            self._at = version.hash
            self.poll()
            self.action_try()

        self.app.push_screen(EditorDialog(f"{old.name}/{template}.txt", place, old.templates[template], submit))

    def action_try(self) -> None:
        self.services.require_model()
        trial, pack = self._selected.trial, self._packs[self._at]
        if trial is None:
            self.services.write(lambda store: self._trials.plan(store, pack), self._start)
        elif trial.run.status == "complete" and not self.store.traces.any_error(trial.run.id):
            self.say(f"{pack.name} has been tried on these cases, in run {trial.run.id}.")
        elif not trial.run.running:
            self._start(trial.run.id)

    def _start(self, run: int) -> None:
        self.services.launcher.start("resume", str(run))
        self.poll()

    def action_suite(self) -> None:
        self.services.require_model()
        pack = self._packs[self._at]

        def planned(run: int) -> None:
            self._trials = PromptTrials(self.store.runs.get(run))
            self._start(run)

        def chosen(values: list[str] | None) -> None:
            if path := values and values[0]:
                self.services.suite = path
                self.services.write(lambda store: plan_on_suite(store, self._trials.run, pack, path), planned)

        note = "To make one, mark cases with + or - in a list of cases, and press S there."
        fields = [("Its file", self.services.suite, "")]
        self.app.push_screen(FormDialog(f"Try {pack.name} on a suite", "runs", fields, note), chosen)

    def _pair(self) -> tuple[PromptTrial, PromptTrial]:
        rows = self._row_of(self._selected.version.parent), self._selected
        if untried := [row.version.name for row in rows if not row.trial]:
            raise InputError(f"{untried[0]} has not been tried on these cases. Go to it, and press r.")
        before, after = (row.trial for row in rows if row.trial)
        return before, after

    def action_against_parent(self) -> None:
        self.app.push_screen(SideBySideScreen(list(map(_column, self._pair()))))

    def action_side_by_side(self) -> None:
        if columns := [_column(row.trial) for row in self.query_one(VersionTree).versions if row.trial]:
            self.app.push_screen(SideBySideScreen(columns))

    def action_diff(self) -> None:
        self.app.push_screen(DiffScreen(*(replace(each.run, arms=(each.arm,)) for each in self._pair())))

    def action_best(self) -> None:
        self._at = self._best.version.hash if self._best else self._at
        self.poll()

    def action_next_measure(self) -> None:
        names = list(self._measures)
        self._measure = names[(names.index(self._measure) + 1) % len(names)]
        self.poll()

    def action_next_agent(self) -> None:
        self._agent = (self._agent + 1) % len(self._agents)
        self.poll()

    def action_note(self) -> None:
        version = self._selected.version

        def write(values: list[str] | None) -> None:
            if values is not None:
                self.services.write(
                    lambda store: store.prompts.set_note(version.hash, values[0]), lambda _: self.poll()
                )

        self.app.push_screen(FormDialog(f"Note on {version.name}", "saves", [("Note", version.note, "")]), write)

    def _folder(self) -> str:
        """The working folder: the last used of those that hold a version of this one's line, or of the run's."""
        lines_of = {each.version.hash: each.version.line for each in self.query_one(VersionTree).versions}
        for key in (self._at, self._trials.run.arms[-1].pack):
            folders = [
                path for path, held in self.store.prompts.folders().items() if lines_of.get(held) == lines_of[key]
            ]
            if folders:
                return folders[-1]
        return ""

    def action_save(self) -> None:
        pack, line = self._packs[self._at], self._selected.version.line
        folder = Path(self._folder() or (f"my-{line}" if line in SHIPPED else line))
        shown = str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)

        def save(store: Store, path: str) -> str:
            save_to_folder(store, pack, path)
            return f"{path} now holds {pack.name}."

        def chosen(values: list[str] | None) -> None:
            if values and values[0]:
                self.services.write(lambda store: save(store, values[0]), self.say)

        note = "If it holds a pack, that is kept as a version first."
        self.app.push_screen(FormDialog(f"Save {pack.name}", "saves", [("Folder", shown, "")], note), chosen)


def _column(trial: PromptTrial) -> Column:
    return Column(trial.arm.pack_name, trial.run.id, trial.arm.label)
