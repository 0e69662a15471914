"""The table of runs. A row grows as tall as it must to name every agent."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text

from recflect.core.registry import short_name
from recflect.core.runs import Run
from recflect.core.text import one_line
from recflect.evaluation.jobs.registry import job_of
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.wording import number
from recflect.tui.render.styles import ACCENT, GOOD, QUIET, WARN, lines
from recflect.tui.widgets.scrolling import Grid

AGENTS = "agents, and their share of sound texts"
# From this width on, the model, the prompts and the date have columns of their own.
ROOMY = 130
_GAP = "  "


class RunList(Grid):
    def __init__(self) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="css", id="runs")
        self.runs: Sequence[Run] = ()
        self._results: Mapping[int, Report | None] = {}
        self._drawn: list[dict[str, Text]] = []

    @property
    def selected(self) -> Run | None:
        return self.runs[self.cursor_row] if self.runs else None

    def on_resize(self) -> None:
        self.show(self.runs, self._results)

    def show(self, runs: Sequence[Run], results: Mapping[int, Report | None]) -> None:
        """The cursor stays on its run, or at the top, where a new run appears."""
        ids, width = [run.id for run in runs], self.app.size.width
        selected = self.selected.id if self.selected and self.cursor_row else None
        self.runs, self._results = runs, results
        rows = [_cells(run, width >= ROOMY) for run in runs]
        columns = [*rows[0], AGENTS] if rows else []
        used = sum(max(len(name), *(_width(row[name]) for row in rows)) + 2 for name in columns[:-1])
        for run, row in zip(runs, rows, strict=True):
            row[AGENTS] = _packed(_agents(run, results.get(run.id)), width - used - 3)
        if rows != self._drawn:
            self._drawn, top = rows, self.scroll_y
            self.clear(columns=True)
            for name in columns:
                self.add_column(name, width=max(len(name), *(_width(row[name]) for row in rows)))
            for row in rows:
                self.add_row(*row.values(), height=max(cell.plain.count("\n") + 1 for cell in row.values()))
            self.scroll_y = top
            self.move_cursor(row=ids.index(selected) if selected in ids else 0)


def _cells(run: Run, roomy: bool) -> dict[str, Text]:
    models = ", ".join(model.removesuffix("-Instruct") for model in run.settings.models_called)
    data, model = (Text(one_line(each, 28 if roomy else 16)) for each in (run.data, models))
    if not roomy:
        model.style = QUIET
        return {"run": Text(str(run.id)), "status": _status(run), "data, model": lines(data, model or None)}
    return {
        "run": Text(str(run.id)),
        "status": _status(run),
        "created (UTC)": Text(run.created[:16].replace("T", " ")),
        "data": data,
        "model": model,
        "prompts": Text(one_line(", ".join(dict.fromkeys(arm.pack_name for arm in run.arms)), 16)),
    }


def _status(run: Run) -> Text:
    # A search plans far more texts than it takes, so their share says little.
    share = "" if job_of(run).screen == "search" else f"{run.done * 100 // max(run.planned, 1)}%"
    if run.running:
        return Text(f"▶ running {share}", ACCENT)
    if run.status != "complete":
        return Text(f"■ stopped {share}", WARN)
    return Text(f"✓ {'complete' if job_of(run).screen == 'comparison' else short_name(run.job)}", GOOD)


def _agents(run: Run, result: Report | None) -> list[Text]:
    names = [arm.label for arm in run.arms]
    sound = {name: agent["sound"].mean for name, agent in result.agents.items()} if result else {}
    return [
        Text.assemble(one_line(name, 60), (f" {number(sound[name])}" if sound.get(name) is not None else "", "bold"))
        for name in names
    ]


def _packed(parts: Sequence[Text], width: int) -> Text:
    """Put as many parts on each line as fit."""
    filled: list[Text] = []
    for part in parts:
        if filled and filled[-1].cell_len + len(_GAP) + part.cell_len <= width:
            filled[-1] = Text.assemble(filled[-1], _GAP, part)
        else:
            filled.append(part)
    return lines(*filled)


def _width(cell: Text) -> int:
    return max(map(cell_len, cell.plain.split("\n")))
