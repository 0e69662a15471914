"""Read CSV, TSV and their like."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.header import HEADER_SEARCH, UNNAMED, Rows, find_header, header_scores, unique
from recflect.data.reading.limits import LONGEST_FIELD, check_shape
from recflect.data.reading.source import LINE, Expected, Source

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
LINE_START = 65_536
SPARE_COLUMNS = 50
_BATCH_ROWS = 2_000
_ILL_QUOTED = re.compile(rb'(?m)(?:^|\t) *"(?!(?:[^"\t\n]|"")*+"(?:\t|$))')

# The limit on a field's size belongs to the module, so the host program's `csv` would get ours. This copy has its own.
_spec: Any = find_spec("_csv")
_spec.loader.exec_module(_csv := module_from_spec(_spec))
_csv.field_size_limit(LONGEST_FIELD)
csv_reader, CsvError = _csv.reader, _csv.Error


def read_delimited(path: Path, data: bytes, expected: Expected) -> Source:
    lines = list(islice(io.BytesIO(data), HEADER_SEARCH))
    if all(b"::" in line for line in lines if line.strip()) and b"\t" not in data:
        return read_delimited(path, data.replace(b"::", b"\t"), expected)
    heads = {separator: [_cells(line[:LINE_START], separator) for line in lines] for separator in SEPARATORS}
    separator = max(heads, key=lambda each: _fit(heads[each], expected))
    at, named = find_header(heads[separator], expected)
    if len(lines[at]) > LONGEST_FIELD and named:
        raise InputError(f"{path}, line {at + 1}: the header is over {LONGEST_FIELD:,} bytes long. Leave out columns.")
    cells = _cells(lines[at], separator)
    # A spreadsheet may end each line with thousands of separators.
    filled = max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
    cells = cells[: filled + SPARE_COLUMNS]
    check_shape(path, data.count(b"\n"), len(cells))
    header = unique(cells if named else [""] * len(cells))
    body, first_line = data[sum(map(len, lines[: at + named])) :], at + named + 1
    try:
        frame = _read_body(path, body, separator, header, first_line)
    except InputError:
        if (doubled := body.replace(b'\\"', b'""')) == body:
            raise
        frame = _read_body(path, doubled, separator, header, first_line)
    return Source(path, frame, f"text with {SEPARATORS[separator]}", headless=not named)


def read_fields(path: Path, text: str, separator: str, header: Sequence[str], form: str) -> Source:
    """Read a file with no header and no quoting. The last column takes whatever is left of the line."""
    check_shape(path, text.count("\n"), len(header))
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index(LINE, 1)
    fields = pl.col("text").str.splitn(separator, len(header)).struct.rename_fields(list(header))
    return Source(path, lines.select(LINE, fields).unnest("text"), form)


def _cells(line: bytes, separator: str) -> list[str]:
    with suppress(CsvError):
        return next(csv_reader([line.decode(errors="ignore")], delimiter=separator, skipinitialspace=True), [])
    return []


def _fit(rows: Rows, expected: Expected) -> tuple[int, int, int]:
    """How well a separator suits: by the known names that it gives, or else by how many lines it cuts alike."""
    if best := max(scores := header_scores(rows, expected)):
        return best, 0, len(rows[scores.index(best)])
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return 0, *max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_quoted(body: bytes, separator: str, header: list[str]) -> bool:
    """RecBole's files never quote, nor do many others with tabs, and their titles may open with a quotation mark.

    Such a mark breaks the rules of quoting, in a file where every line has every field.
    """
    if any(re.search(r":(token|float)", name) for name in header):
        return False
    if separator != "\t" or not _ILL_QUOTED.search(body):
        return True
    return any(line.count(b"\t") != len(header) - 1 for line in io.BytesIO(body) if line.strip())


def _read_body(path: Path, body: bytes, separator: str, header: list[str], first_line: int) -> pl.DataFrame:
    schema = {LINE: pl.UInt32, **dict.fromkeys(header, pl.String)}
    rows = _rows(path, body, separator, header, first_line)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches, rechunk=True)


def _rows(path: Path, body: bytes, separator: str, header: list[str], first_line: int) -> Iterator[list[object]]:
    reader = csv_reader(
        io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if _is_quoted(body, separator, header) else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line, width = first_line, len(header)
    named = max((place for place, name in enumerate(header, 1) if not name.startswith(UNNAMED)), default=width)
    try:
        for row in reader:
            if len(row) == width:
                yield [line, *row]
            elif "".join(row).strip():
                # Too few fields may mean a cut file, and too many a separator inside a title: both shift values.
                if len(row) < named or "".join(row[width:]).strip():
                    raise InputError(
                        f"{path}, line {line}: {len(row)} fields, where the first row has {width}. "
                        f"Put quotes round any value that holds {SEPARATORS[separator]}, or remove the line."
                    )
                yield [line, *row[:width], *[""] * (width - len(row))]
            line = first_line + reader.line_num
    except CsvError as error:
        raise InputError(
            f"{path}, line {line}: {error}. A quoted value must be closed within {LONGEST_FIELD:,} characters, "
            "and a quote inside it doubled."
        ) from None
