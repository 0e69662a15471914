"""How each series of a chart looks. Colours differ in lightness, and no two series differ in colour alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recflect.core.text import one_line
from recflect.evaluation.report.paper.sheets import Names
from recflect.evaluation.statistics.estimate import Estimate

COLOURS = ("#e0a020", "#2a7fc1", "#4a1040", "#5fb08a", "#a8321f", "#8a8a8a")
MARKERS = "os^Dv><p"
FILLS, DASHES = ("none", "full", "left", "bottom", "right", "top"), ("--", "-", ":", "-.")
LONGEST_NAME = 60
CHARACTERS_AN_INCH = 14


@dataclass(frozen=True)
class Series:
    """`shift` moves it aside, by up to half a step, so that intervals at one place do not hide each other."""

    label: str
    colour: str
    marker: str
    fill: str
    dash: Any
    shift: float

    @property
    def style(self) -> dict[str, Any]:
        hollow = {"markerfacecolor": "white"} if self.fill == "none" else {"fillstyle": self.fill}
        return {"color": self.colour, "marker": self.marker, "markersize": 4.5, "markerfacecoloralt": "white", **hollow}

    def draw(self, axes: Axes, place: float, estimate: Estimate, upright: bool = True) -> None:
        """A mean with its interval."""
        places = [place + self.shift] * 2
        if estimate.low is not None and estimate.high is not None:
            bounds = [estimate.low, estimate.high]
            axes.plot(*((places, bounds) if upright else (bounds, places)), color=self.colour, linewidth=1)
        if estimate.mean is not None:
            point = (places[0], estimate.mean) if upright else (estimate.mean, places[0])
            axes.plot(*point, **self.style, zorder=3, clip_on=False)


def series_of(arms: Sequence[Names], spread: float = 0.7) -> dict[Names, Series]:
    """The last name, the agent, sets the fill and the dash; any others that differ set colour and marker."""
    groups, lasts = (list(dict.fromkeys(each)) for each in ((arm[:-1] for arm in arms), (arm[-1] for arm in arms)))
    found = {}
    for place, arm in enumerate(arms):
        inner = lasts.index(arm[-1]) if len(lasts) > 1 and len(groups) > 1 else 1
        outer = groups.index(arm[:-1]) if len(groups) > 1 else place
        found[arm] = Series(
            label_of(arm, arms),
            COLOURS[(outer if len(arms) > 1 else 1) % len(COLOURS)],
            MARKERS[outer % len(MARKERS)],
            FILLS[inner % len(FILLS)],
            DASHES[inner % len(DASHES)],
            spread * ((place + 0.5) / len(arms) - 0.5),
        )
    return found


def label_of(arm: Names, arms: Sequence[Names]) -> str:
    """Without the names that all the arms share."""
    differing = [name for at, name in enumerate(arm) if name and any(other[at] != name for other in arms)]
    return ", ".join(one_line(name, LONGEST_NAME) for name in differing or arm[-1:])


def add_legend(figure: Figure, series: Sequence[Series], lines: bool = False, more: Sequence[Line2D] = ()) -> None:
    handles = [Line2D([], [], **each.style, linestyle=each.dash if lines else "", label=each.label) for each in series]
    labels = [str(each.get_label()) for each in (*handles, *more)]
    columns = max(1, int(figure.get_figwidth() * CHARACTERS_AN_INCH) // (max(map(len, labels)) + 4))
    rows = -(-len(labels) // columns)
    figure.set_figheight(figure.get_figheight() + 0.18 * rows)
    figure.legend([*handles, *more], labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=8)
