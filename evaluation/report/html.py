"""A report as one HTML file, with its figures inline and no script."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from recflect.core.records import Case
from recflect.core.runs import Result
from recflect.core.text import printable
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.paper.charts import rendered
from recflect.evaluation.report.paper.sheets import sheets_of
from recflect.evaluation.report.side_by_side import case_rows, columns_of
from recflect.evaluation.report.wording import number
from recflect.store.query import LESS_ROBUST, Query
from recflect.store.store import Store

WORST_CASES, GRID_CASES = 3, 300


class Exhibit(NamedTuple):
    """A history, and texts to read beside it, each under a title."""

    caption: str
    case: Case
    texts: list[tuple[str, Result]]


def to_html(report: Report, store: Store) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    figures = [(sheet.caption, _inline(rendered(sheet, "svg")["svg"].decode())) for sheet in sheets_of(report)]
    return template.render(
        report=report, figures=figures, gallery=list(_gallery(report, store)), grid=_grid(report, store)
    )


def _inline(svg: str) -> str:
    """In HTML it needs no prolog and no namespaces."""
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)


def _gallery(report: Report, store: Store) -> Iterator[Exhibit]:
    """The first page's pairs, the least robust cases, and those furthest below their baseline."""
    traces, run = store.traces, report.run or 0
    for example in report.examples:
        texts = [(each.title, traces.result(each.trace)) for each in (example.before, example.after)]
        yield Exhibit(example.caption, store.runs.case(texts[-1][1].case_id), texts)
    if not report.cells:
        return
    for state, order in (("perturbed", "score"), (LESS_ROBUST, "gap")):
        for record in map(traces.record, traces.listing(Query(run, state=state, order=order))[:WORST_CASES]):
            result, caption = record.result, f"Among the least robust, at {number(record.result.robustness)}"
            texts = [(f"{result.agent}, clean history", record.clean)] if record.clean else []
            texts.append((result.agent, result))
            if state == LESS_ROBUST and (baseline := traces.baseline(result)):
                scores = f"{number(result.robustness)} against {number(baseline.robustness)}"
                caption = f"Less robust than the baseline: {scores}"
                texts.append((baseline.agent, baseline))
            yield Exhibit(caption, record.case, texts)


def _grid(report: Report, store: Store) -> dict[str, object] | None:
    """If not every case fits, those whose verdicts differ go first."""
    if len(report.agents) < 2 or report.run is None:
        return None
    columns = columns_of(store.runs.get(report.run))
    rows = case_rows(store, columns)
    chosen = rows if len(rows) <= GRID_CASES else sorted(rows, key=lambda row: not row.differ)[:GRID_CASES]
    shown = [(*row.read(store), row.differ) for row in chosen]
    return {"columns": columns, "rows": shown, "cases": len(rows), "differing": sum(row.differ for row in rows)}
