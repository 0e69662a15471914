"""A report as one HTML file, with its charts drawn inline and no script."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from recflect.core.text import printable
from recflect.evaluation.report.figures import side_by_side
from recflect.evaluation.report.measures import refreshing
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.wording import interval, number
from recflect.store.query import Query
from recflect.store.store import Store

WORST_CASES = 4
CHARTED = ("sound", "faulty", "evidence", "kept", "robustness", "margin")
CHARTED_IF_MEASURED = ("fidelity", "obeys_instruction")


def to_html(report: Report, store: Store) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(interval=interval, number=number, printable=printable)
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    least_robust = (Query(report.run or 0, agent, state="perturbed", order="score") for agent in report.agents)
    worst = [store.traces.record(trace) for query in least_robust for trace in store.traces.find(query)[:WORST_CASES]]
    measured = [name for name in CHARTED_IF_MEASURED if any(a[name].mean is not None for a in report.agents.values())]
    charted = [name for name in (*CHARTED, *measured) if name in report.measures]
    panels = {
        report.measures[name].label: {label: agent[name] for label, agent in report.agents.items()}
        for name in refreshing(report)
    }
    figure = side_by_side(panels) if panels else ""
    return template.render(
        report=report, refreshing=figure, charted=charted, compared="robustness" in report.measures, worst=worst
    )
