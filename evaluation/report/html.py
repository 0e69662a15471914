"""A report as one HTML file, with its charts drawn inline and no script."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from recflect.core.text import printable
from recflect.evaluation.report.figures import side_by_side
from recflect.evaluation.report.measures import refreshing
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.side_by_side import case_rows, columns_of
from recflect.evaluation.report.wording import interval, number
from recflect.store.query import Query
from recflect.store.store import Store

WORST_CASES, GRID_CASES = 4, 300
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
    compared = "robustness" in report.measures and bool(report.cells)
    return template.render(
        report=report, refreshing=figure, charted=charted, compared=compared, worst=worst, grid=_grid(report, store)
    )


def _grid(report: Report, store: Store) -> dict[str, object] | None:
    """If not every case fits, those whose verdicts differ go first."""
    if len(report.agents) < 2 or report.run is None:
        return None
    columns = columns_of(store.runs.get(report.run))
    rows = case_rows(store, columns)
    chosen = rows if len(rows) <= GRID_CASES else sorted(rows, key=lambda row: not row.differ)[:GRID_CASES]
    shown = []
    for row in chosen:
        results = [store.traces.result(trace) if trace else None for trace in row.traces]
        shown.append((store.runs.case(next(filter(None, results)).case_id), results, row.differ))
    return {"columns": columns, "rows": shown, "cases": len(rows), "differing": sum(row.differ for row in rows)}
