"""A report as one HTML file, with its charts drawn inline and no script."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from recflect.core.text import printable
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import detail_tables, main_tables
from recflect.evaluation.report.wording import interval, number
from recflect.store.query import Query
from recflect.store.store import Store

WORST_CASES = 4
CHARTED = ("sound", "faulty", "evidence", "kept", "robustness", "margin")
CHARTED_IF_MEASURED = ("fidelity", "obeys_instruction")
CHARTED_WITHOUT_VERDICTS = ("robustness", "margin", "grounded", "evidence")


def to_html(report: Report | Study, store: Store) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(interval=interval, number=number, printable=printable)
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    if isinstance(report, Study):
        return template.render(report=report, tables=report.tables, compared=False)
    worst = [
        store.traces.record(trace)
        for agent in report.agents
        for trace in store.traces.find(Query(report.run, agent, state="perturbed", order="score"))[:WORST_CASES]
    ]
    measured = [name for name in CHARTED_IF_MEASURED if any(a[name].mean is not None for a in report.agents.values())]
    return template.render(
        report=report,
        charted=(*CHARTED, *measured) if report.auditor else CHARTED_WITHOUT_VERDICTS,
        tables=main_tables(report) + detail_tables(report),
        compared=True,
        worst=worst,
    )
