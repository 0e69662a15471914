"""Perturbations against severities, for one metric of one agent or of one difference."""

from rich.text import Text
from textual.color import Color

from recflect.evaluation.report.model import Cell, MeasureInfo, Report
from recflect.evaluation.report.wording import NONE, figure
from recflect.evaluation.statistics.estimate import Estimate
from recflect.tui.render.styles import plain
from recflect.tui.widgets.scrolling import Grid

_PALE, _HIGH, _LOW = Color.parse("#eef1f6"), Color.parse("#4f93e3"), Color.parse("#f0913f")


class HeatMap(Grid):
    def __init__(self) -> None:
        super().__init__(
            cursor_type="cell", cell_padding=0, cursor_foreground_priority="css", cursor_background_priority="css"
        )
        self._cells: list[list[Cell | None]] = []

    @property
    def cell(self) -> Cell | None:
        row, column = self.cursor_coordinate
        return self._cells[row][column] if row < len(self._cells) else None

    def show(self, report: Report, agent: str, baseline: str | None, metric: str) -> None:
        found = {(c.perturbation, c.severity): c for c in report.cells if (c.agent, c.baseline) == (agent, baseline)}
        perturbations = list(dict.fromkeys(perturbation for perturbation, _ in found))
        severities: list[int | None] = [*sorted({severity for _, severity in found if severity})]
        severities += [None] if len(severities) > 1 else []
        self._cells = [[found.get((row, column)) for column in severities] for row in perturbations]
        # The user's own metric need not lie between 0 and 1.
        means = (cell.metrics[metric].mean for cell in found.values() if metric in cell.metrics)
        largest = max([1.0, *(abs(mean or 0) for mean in means)])
        cursor = self.cursor_coordinate
        self.clear(columns=True)
        self.add_columns(*(Text(f"{f'sev {severity}' if severity else 'all':^9}") for severity in severities))
        for perturbation, row in zip(perturbations, self._cells, strict=True):
            self.add_row(
                *(_shaded(cell, metric, report.measures[metric], largest) for cell in row),
                label=plain(f"{perturbation or 'all':<11}"),
            )
        self.move_cursor(row=cursor.row, column=cursor.column)


def _shaded(cell: Cell | None, metric: str, measure: MeasureInfo, largest: float) -> Text:
    estimate = cell.metrics.get(metric) if cell else None
    if cell is None or estimate is None or estimate.mean is None:
        return Text(f"{NONE:^9}")
    signed = cell.baseline is not None or metric.endswith("margin")
    size = abs(estimate.mean) / largest
    strength = min(1.0, size * 2) if signed else size**2
    shade = _PALE.blend(_LOW if estimate.mean < 0 else _HIGH, strength)
    return Text(f"{figure(measure, Estimate(estimate.mean), signed):^9}", f"#10151f on {shade.hex}")
