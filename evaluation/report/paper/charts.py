"""A sheet as a figure, drawn with Matplotlib."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recflect.core.records import REPEAT, STRANGER
from recflect.core.text import one_line
from recflect.evaluation.report.paper.series import LONGEST_NAME, Series, add_legend, label_of, series_of
from recflect.evaluation.report.paper.sheets import ALL, PERTURBED, Names, Sheet
from recflect.evaluation.report.wording import interval, number
from recflect.evaluation.statistics.estimate import Estimate

WIDTH, PANELS_ACROSS = 7.2, 3  # inches
# Names stay text, journals refuse Type 3 fonts, and the same report gives the same file.
_SETTINGS: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "recflect",
    "savefig.dpi": 200,
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "figure.constrained_layout.use": True,
}
_METADATA: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": dict.fromkeys(("Date", "Creator", "Format", "Type"))}
_CONTROLS = {REPEAT: "repeat\n(ceiling)", STRANGER: "stranger\n(floor)"}


def rendered(sheet: Sheet, *forms: str) -> dict[str, bytes]:
    """Its figure in each of these formats. The user's own matplotlibrc has no say."""
    with style.context(["default", _SETTINGS]):
        figure, files = _CHARTS[sheet.chart](sheet), {form: io.BytesIO() for form in forms}
        for form, file in files.items():
            figure.savefig(file, format=form, metadata=_METADATA.get(form))
    return {form: file.getvalue() for form, file in files.items()}


def _panels(sheet: Sheet) -> Figure:
    """A panel for each column, with each arm on a line of its own."""
    series, across = series_of(list(sheet.rows), spread=0), min(PANELS_ACROSS, len(sheet.columns))
    down = math.ceil(len(sheet.columns) / across)
    figure = Figure(figsize=(WIDTH, down * (0.7 + 0.22 * len(series))))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).flatten()
    for column, axes in enumerate(panels[: len(sheet.columns)]):
        for line, (arm, row) in enumerate(sheet.rows.items()):
            series[arm].draw(axes, line, row[column], upright=False)
        ends = [end for row in sheet.rows.values() for end in astuple(row[column]) if end]
        axes.set(title=one_line(sheet.columns[column], 30), ylim=(len(series) - 0.5, -0.5))
        axes.set_xlim(min([0, *ends]), None if sheet.columns[column] in sheet.own_scale else 1)
        axes.set_yticks(range(len(series)), [each.label for each in series.values()])
        axes.grid(axis="x")
    for axes in panels[len(sheet.columns) :]:
        axes.remove()
    return figure


def _between_controls(sheet: Sheet) -> Figure:
    """Every arm in one plot. The first and the last column are the controls."""
    joined, figure = sheet.chart == "lines", Figure(figsize=(WIDTH, 3.2))
    series, axes = series_of(list(sheet.rows), 0.45 if joined else 0.7), figure.subplots()
    places = list(range(len(sheet.columns)))
    for arm, row in sheet.rows.items():
        each = series[arm]
        for place, estimate in enumerate(row):
            each.draw(axes, place, estimate)
        if joined:
            means = [math.nan if estimate.mean is None else estimate.mean for estimate in row[1:-1]]
            axes.plot([place + each.shift for place in places[1:-1]], means, color=each.colour, linestyle=each.dash)
    for control in (places[0], places[-1]):
        axes.axvspan(control - 0.5, control + 0.5, color="0.95", zorder=0)
    _label_columns(axes, sheet, "robustness")
    add_legend(figure, list(series.values()), joined)
    return figure


def _parts(sheet: Sheet) -> Figure:
    figure, marks = Figure(figsize=(WIDTH, 3.2)), {REPEAT: "_", STRANGER: "x"}
    series, axes = series_of([names[:-1] for names in sheet.rows if names[-1] == PERTURBED]), figure.subplots()
    for (*arm, history), row in sheet.rows.items():
        each = series[tuple(arm)]
        for place, estimate in enumerate(row):
            if history == PERTURBED:
                each.draw(axes, place, estimate)
            elif estimate.mean is not None:
                axes.plot(place + each.shift, estimate.mean, marks[history], color="0.3", markersize=5, clip_on=False)
    _label_columns(axes, sheet, "likeness to the clean text")
    controls = [
        Line2D([], [], color="0.3", marker=mark, linestyle="", label=_CONTROLS[kind].replace("\n", " "))
        for kind, mark in marks.items()
    ]
    add_legend(figure, list(series.values()), more=controls)
    return figure


def _label_columns(axes: Axes, sheet: Sheet, measure: str) -> None:
    axes.set(xlabel=sheet.across, ylabel=measure, ylim=(0, 1.02), xlim=(-0.5, len(sheet.columns) - 0.5))
    axes.set_xticks(range(len(sheet.columns)), [_CONTROLS.get(each, one_line(each, 20)) for each in sheet.columns])
    axes.grid(axis="y")


def _heat_maps(sheet: Sheet) -> Figure:
    """A map for each arm, with a model's agents side by side."""
    arms = list(dict.fromkeys(names[:-1] for names in sheet.rows))
    agents, lines = len({arm[-1] for arm in arms}), len(sheet.rows) // len(arms)
    across = agents if agents <= PANELS_ACROSS else 2
    down, width = math.ceil(len(arms) / across), 0.8 + across * 0.62 * len(sheet.columns)
    figure = Figure(figsize=(width, down * (0.55 + 0.33 * lines) + 0.2))
    panels = figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.06}).flatten()
    for arm, axes in zip(arms, panels, strict=False):
        rows = {names[-1]: row for names, row in sheet.rows.items() if names[:-1] == arm}
        _shade(axes, list(rows), sheet.columns, list(rows.values()))
        axes.set_title(label_of(arm, arms))
        for edge in (1, len(sheet.columns) - 1):
            axes.axvline(edge, color="white", linewidth=5)
    for axes in panels[len(arms) :]:
        axes.remove()
    figure.supxlabel("severity, between the ceiling and the floor", fontsize=8.5)
    return figure


def _shades(sheet: Sheet) -> Figure:
    figure, arms = Figure(figsize=(WIDTH, 0.9 + 0.3 * len(sheet.rows))), list(sheet.rows)
    columns = [each.replace("-", ",\n") for each in sheet.columns]
    _shade(figure.subplots(), [label_of(arm, arms) for arm in arms], columns, list(sheet.rows.values()))
    figure.supxlabel("Pearson's r between two parts of robustness", fontsize=8.5)
    return figure


def _shade(axes: Axes, lines: Sequence[str], columns: Sequence[str], rows: Sequence[Sequence[Estimate]]) -> None:
    """Darker is further from 0, and each cell has its figures."""
    sizes = [[math.nan if each.mean is None else abs(each.mean) for each in row] for row in rows]
    axes.pcolormesh(sizes, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    for line, row in enumerate(rows):
        for column, each in enumerate(row):
            look: Any = {"ha": "center", "va": "center", "color": "white" if sizes[line][column] > 0.6 else "black"}
            bounds = interval(each).partition(" ")[2]
            axes.text(column + 0.5, line + (0.36 if bounds else 0.5), number(each.mean), **look)
            axes.text(column + 0.5, line + 0.76, bounds, fontsize=5.5, **look)
    axes.set_xticks([each + 0.5 for each in range(len(columns))], columns)
    axes.set_yticks([each + 0.5 for each in range(len(lines))], [one_line(each, 2 * LONGEST_NAME) for each in lines])
    axes.set_ylim(len(lines), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _forest(sheet: Sheet) -> Figure:
    """A column of plots for each comparison. Measures from 0 to 1 share an axis, and each other has its own."""
    series = {names[0]: each for names, each in series_of([(column,) for column in sheet.columns], 0.8).items()}
    if ALL in series:
        series[ALL] = replace(series[ALL], colour="black", marker="D", label="all together")
    comparisons = list(dict.fromkeys(names[:-1] for names in sheet.rows))
    apart = list(dict.fromkeys(names[-1] for names in sheet.rows if names[-1] in sheet.own_scale))
    together = list(dict.fromkeys(names[-1] for names in sheet.rows if names[-1] not in apart))
    groups = [each for each in (together, *([name] for name in apart)) if each]
    height = (len(together) + len(apart)) * (0.16 + 0.06 * len(series)) + 0.35 * len(groups) + 0.5
    figure = Figure(figsize=(max(WIDTH, 1.6 + 2.6 * len(comparisons)), height))
    ratios = [len(each) for each in groups]
    panels = figure.subplots(
        len(groups), len(comparisons), sharex="row", sharey="row", squeeze=False, height_ratios=ratios
    )
    for measures, across in zip(groups, panels, strict=True):
        for comparison, axes in zip(comparisons, across, strict=True):
            _trees(axes, sheet, [(*comparison, each) for each in measures], series)
    for comparison, top, bottom in zip(comparisons, panels[0], panels[-1], strict=True):
        top.set_title("\n− ".join(one_line(each, LONGEST_NAME) for each in "".join(comparison).split(" − ")))
        bottom.set_xlabel("paired difference (* is clear)")
    add_legend(figure, list(series.values()))
    return figure


def _trees(axes: Axes, sheet: Sheet, rows: Sequence[Names], series: dict[str, Series]) -> None:
    axes.axvline(0, color="0.4", linewidth=0.8)
    for line, names in enumerate(rows):
        if line % 2:
            axes.axhspan(line - 0.5, line + 0.5, color="0.95", zorder=0)
        for column, each in series.items():
            if gap := sheet.tests.get((names, column)):
                each.draw(axes, line, gap.estimate, upright=False)
                if gap.clear:
                    place = (gap.mean or 0) if gap.high is None else gap.high, line + each.shift
                    axes.annotate("*", place, (2, -2), textcoords="offset points", va="center", color=each.colour)
    axes.set_yticks(range(len(rows)), [one_line(names[-1], 30) for names in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


_CHARTS: dict[str, Callable[[Sheet], Figure]] = {
    "panels": _panels,
    "points": _between_controls,
    "lines": _between_controls,
    "parts": _parts,
    "heat": _heat_maps,
    "shades": _shades,
    "forest": _forest,
}
