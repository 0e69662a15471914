"""Parquet files and Excel workbooks."""

import io
import json
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.columns import HEADER_SEARCH, find_header, header_score, unique
from recflect.data.reading.source import LINE, Source


def read_parquet(path: Path, data: bytes, nested: Collection[str] = ()) -> Source:
    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Write or copy it again.") from None
    frame = frame.with_columns(_as_json(frame[name]) for name in nested if frame.schema.get(name, pl.Null).is_nested())
    texts = [text for name, kind in frame.schema.items() if (text := _as_text(name, kind)) is not None]
    return Source(path, frame.select(texts).with_row_index(LINE, 1), "Parquet", "row")


def _as_json(column: pl.Series) -> pl.Series:
    cells = [None if cell is None else json.dumps(cell, default=str) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)


def _as_text(name: str, kind: pl.DataType) -> pl.Expr | None:
    column = pl.selectors.by_name(name).as_expr()
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join("|")
    if isinstance(kind, pl.Datetime | pl.Date):
        return column.dt.epoch("s").cast(pl.String)
    if kind.is_float():
        # pandas turns a column of whole-number ids into floats as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return None if kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object) else column.cast(pl.String)


def read_workbook(path: Path, data: bytes, names: set[str]) -> Source:
    """Of several sheets, the one whose header has the most known names."""
    try:
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError:
        raise InputError(f"{path} is not an Excel workbook. If it is a zip archive, unpack it first.") from None
    heads = {
        name: [[cell or "" for cell in row] for row in sheet.head(HEADER_SEARCH).rows()]
        for name, sheet in sheets.items()
    }
    scores = {name: max(header_score(row, names) for row in rows) for name, rows in heads.items() if rows}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) != 1:
        raise InputError(
            f"{path} has {len(best)} sheets that could be the table. Save the one you mean as a file of its own."
        )
    at = find_header(heads[best[0]], names)
    frame = sheets[best[0]].slice(at + 1)
    frame.columns = unique(heads[best[0]][at])
    return Source(path, frame.with_row_index(LINE, at + 2), f"Excel sheet {best[0]!r}", "row")
