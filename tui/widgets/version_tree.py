"""The table of a pack's versions, with their scores on the same cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.text import Text

from recflect.core.text import one_line
from recflect.evaluation.jobs.trying import PromptTrial
from recflect.evaluation.report.model import AgentReport, MeasureInfo
from recflect.evaluation.report.wording import number
from recflect.store.prompts import Version
from recflect.tui.render.styles import ACCENT, GOOD, QUIET, WARN, plain
from recflect.tui.widgets.scrolling import Grid

FIGURE, NAME = 6, 26


@dataclass(frozen=True)
class VersionRow:
    """`edited` names the templates that differ from its parent's. Only a finished trial has `scores`."""

    branch: str
    version: Version
    edited: str
    trial: PromptTrial | None
    scores: AgentReport | None


def best_of(rows: Sequence[VersionRow], measure: str, info: MeasureInfo) -> VersionRow | None:
    """With failures at their worst. A tie goes to more safe texts, fewer false ones, fewer calls, then the older."""

    def merit(row: VersionRow) -> tuple[float, ...]:
        assert row.scores
        scores, at_worst = row.scores, row.scores.failures_at_worst.get(measure)
        value = (scores[measure].mean or 0) if at_worst is None else at_worst
        signed = -value if info.better == "lower" else value
        return signed, scores["safe"].mean or 0, -(scores["faulty"].mean or 0), -scores.calls

    scored = [row for row in rows if row.scores and row.scores[measure].mean is not None]
    return max(sorted(scored, key=lambda row: row.version.created), key=merit, default=None)


class VersionTree(Grid):
    def __init__(self) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="css")
        self.versions: Sequence[VersionRow] = ()
        self._drawn: object = None

    @property
    def selected(self) -> VersionRow | None:
        return self.versions[self.cursor_row] if self.cursor_row < len(self.versions) else None

    def show(self, rows: Sequence[VersionRow], measures: Mapping[str, str], best: VersionRow | None, at: str) -> None:
        """`measures` has the heading of each. The cursor goes to the version whose hash is `at`."""
        self.versions, named = rows, min(NAME, max((len(row.branch + row.version.name) for row in rows), default=0) + 2)
        figures = {heading: max(FIGURE, len(heading)) for heading in (*measures.values(), "calls")}
        rest = max(4, self.app.size.width - named - sum(figures.values()) - 2 * (len(figures) + 2) - 1)
        cells = [[_name(row, row is best, named), _edit(row, rest), *_figures(row, list(measures))] for row in rows]
        if (cells, figures, rest) != self._drawn:
            self._drawn, top = (cells, figures, rest), self.scroll_y
            self.clear(columns=True)
            for heading, width in (("  version", named), ("edit", rest), *figures.items()):
                self.add_column(plain(heading), width=width)
            self.add_rows(cells)
            self.scroll_y = top
        self.move_cursor(row=next((place for place, row in enumerate(rows) if row.version.hash == at), 0))


def _name(row: VersionRow, is_best: bool, width: int) -> Text:
    number, branch = f".v{row.version.number}", row.branch[-8:]
    line = one_line(row.version.line, max(2, width - 2 - len(branch) - len(number)))
    return Text.assemble(("★ " if is_best else "  ", GOOD), (branch, QUIET), (line + number, "bold" if is_best else ""))


def _edit(row: VersionRow, width: int) -> Text:
    return Text(one_line(": ".join(filter(None, (row.edited, row.version.note))), width))


def _figures(row: VersionRow, measures: Sequence[str]) -> list[Text]:
    if row.scores:
        return [*(Text(number(row.scores[name].mean)) for name in measures), Text(f"{row.scores.calls_a_text:.1f}")]
    state = Text("–", QUIET)
    if run := row.trial and row.trial.run:
        state = Text(f"{run.done * 100 // max(run.planned, 1)}%", ACCENT if run.running else WARN)
    return [state, *(Text() for _ in measures)]
