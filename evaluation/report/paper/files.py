"""Writing a report's tables and figures into a folder."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.text import spreadsheet_text
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.paper.charts import rendered
from recflect.evaluation.report.paper.latex import sheet_latex, table_latex
from recflect.evaluation.report.paper.sheets import Sheet, sheets_of

_INTERVAL = re.compile(r"([-+.\d]+) \[([-+.\d]+), ([-+.\d]+)\]")


def write_paper(report: Report, folder: Path) -> list[Path]:
    """A file of the same name is replaced, and no other is touched."""
    files = {folder / name: content for name, content in _files(report)}
    if not files:
        raise InputError(f"Run {report.run} has no figures yet. Finish it with: recflect resume {report.run}")
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Give --out another folder.") from None
    return sorted(files)


def _files(report: Report) -> Iterator[tuple[str, bytes]]:
    for sheet in sheets_of(report):
        yield f"tables/{sheet.name}.csv", _csv(_long_rows(sheet))
        yield f"tables/{sheet.name}.tex", sheet_latex(sheet).encode()
        for form, content in rendered(sheet, "pdf", "png").items():
            yield f"figures/{sheet.name}.{form}", content
    # A job with no agents, such as ctr, has only its printed tables.
    for table in () if report.agents else report.shown_tables(whole=True):
        name = re.sub(r"\W+", "-", table.title.lower()).strip("-")
        yield f"tables/{name}.csv", _csv(_split_intervals(table))
        yield f"tables/{name}.tex", table_latex(table).encode()


def _long_rows(sheet: Sheet) -> Iterator[list[object]]:
    """A row for each cell, as plotting libraries like it."""
    tested = ["p", "p_holm", "users", "clear"] if sheet.tests else []
    yield [*sheet.keys, sheet.across, "mean", "low", "high", *tested]
    for names, estimates in sheet.rows.items():
        for column, each in zip(sheet.columns, estimates, strict=True):
            test = sheet.tests.get((names, column))
            yield [*names, column, each.mean, each.low, each.high, *(getattr(test, name, None) for name in tested)]


def _split_intervals(table: Table) -> Iterator[tuple[str, ...]]:
    """A column of printed intervals becomes three of numbers."""
    columns = []
    for name, *cells in zip(table.header, *table.rows, strict=True):
        found = [_INTERVAL.fullmatch(cell) for cell in cells]
        columns.append([name, *(each[1] if each else cell for each, cell in zip(found, cells, strict=True))])
        for group, end in ((2, "low"), (3, "high")) if any(found) else ():
            columns.append([f"{name} {end}", *(each[group] if each else "" for each in found)])
    return zip(*columns, strict=True)


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    cells = ([spreadsheet_text(each) if isinstance(each, str) else each for each in row] for row in rows)
    csv.writer(text := io.StringIO()).writerows(cells)
    return text.getvalue().encode()
