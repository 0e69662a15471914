"""A report's figures, drawn with Matplotlib."""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from recflect.core.text import one_line
from recflect.evaluation.statistics.estimate import Estimate

COLOUR = "#1f5fbf"
# Names stay text, and the same report gives the same file.
_SETTINGS: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "recflect", "font.size": 9}


def side_by_side(panels: Mapping[str, Mapping[str, Estimate]]) -> str:
    """As SVG, a panel for each measure, with each agent's mean and interval on a line of its own."""
    names = list(next(iter(panels.values())))
    with mpl.rc_context(_SETTINGS):
        figure = Figure(figsize=(1.2 + 2.3 * len(panels), 0.9 + 0.3 * len(names)), layout="constrained")
        for axes, (title, estimates) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
            for line, each in enumerate(estimates.values()):
                if each.low is not None and each.high is not None:
                    axes.plot([max(each.low, 0), each.high], [line, line], color=COLOUR)
                if each.mean is not None:
                    axes.plot(each.mean, line, "o", color=COLOUR, clip_on=False)
            axes.set(title=title, xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
            axes.set_yticks(range(len(names)), [one_line(name, 30) for name in names])
            axes.grid(axis="x", color="0.9")
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(
            drawn := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return drawn.getvalue()[drawn.getvalue().index("<svg") :]
