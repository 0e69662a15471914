"""Robustness against severity, between the lines of the two controls."""

from textual_plotext import PlotextPlot

from recflect.evaluation.report.model import Report


class Curve(PlotextPlot):
    def show(self, report: Report, agent: str) -> None:
        plot, figures = self.plt, report.agents[agent]
        plot.clear_figure()
        for mean, marker in ((figures.stranger.mean, "·"), (figures.repeat.mean, "-")):
            if mean is not None:
                plot.plot([0.7, 5.3], [mean, mean], marker=marker, color=(138, 143, 154))
        if curve := report.severity_curve(agent):
            severities, values = map(list, zip(*curve, strict=True))
            if len(curve) > 1:
                plot.plot(severities, values, marker="braille", color=(61, 139, 224))
            plot.scatter(severities, values, marker="●", color=(61, 139, 224))
        # Every agent's chart gets the same axis, so that they can be compared by eye.
        every = [value for name in report.agents for _, value in report.severity_curve(name)]
        every += [each.stranger.mean for each in report.agents.values() if each.stranger.mean is not None]
        lowest = min(0.8, int(min(every, default=0) * 10) / 10)
        ticks = [lowest, (lowest + 1) / 2, 1]
        plot.ylim(lowest, 1)
        plot.yticks(ticks, [f"{tick:.2f}" for tick in ticks])
        plot.xlim(0.7, 5.3)
        plot.xticks([1, 2, 3, 4, 5], ["1", "2", "3", "4", "5"])
        self.refresh()
