"""Read Excel workbooks."""

import io
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import fastexcel
import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.header import HEADER_SEARCH, find_header, header_scores, unique
from recflect.data.reading.limits import MOST_SHEET_CELLS, check_archive, check_shape
from recflect.data.reading.source import LINE, Expected, Source

_FILLED_CELL = re.compile(rb'<(?:\w{1,9}:)?c (?:[^<>]{0,99} )?r="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,99}><(?!/)')


def read_workbook(path: Path, data: bytes, expected: Expected) -> Source:
    """Read the sheet whose header has the most known names."""
    try:
        _check_extent(path, data)
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except (
        *(fastexcel.FastExcelError, pl.exceptions.PolarsError),
        *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError),
    ):
        raise InputError(f"{path} is not an Excel workbook. If it is a zip archive, unpack it first.") from None
    heads = {
        name: [[cell or "" for cell in row] for row in sheet.head(HEADER_SEARCH).rows()]
        for name, sheet in sheets.items()
    }
    scores = {name: max(header_scores(rows, expected)) for name, rows in heads.items() if rows}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) != 1:
        raise InputError(
            f"{path} has {len(best)} sheets that could be the table. Save the one you mean as a file of its own."
        )
    at, named = find_header(heads[best[0]], expected)
    frame = sheets[best[0]].slice(at + named)
    frame.columns = unique(heads[best[0]][at] if named else [""] * frame.width)
    return Source(path, frame.with_row_index(LINE, at + named + 1), f"Excel sheet {best[0]!r}", "row", not named)


def _check_extent(path: Path, data: bytes) -> None:
    """A sheet is laid out in full up to its farthest value, so one value in a far corner could fill the memory."""
    with ZipFile(io.BytesIO(data)) as archive:
        check_archive(path, archive, len(data))
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                rows, letters = 0, set()
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    rows = max(rows, int(cell[2]))
                    letters.add(cell[1])
                check_shape(path, rows, max(map(_column_number, letters), default=0), MOST_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
