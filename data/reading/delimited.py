"""CSV, TSV and their like."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.columns import HEADER_SEARCH, find_header, header_score, unique
from recflect.data.reading.source import LINE, LONGEST_FIELD, Source

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
HEAD_BYTES = 65536


def read_delimited(path: Path, data: bytes, names: set[str]) -> Source:
    head = data[:HEAD_BYTES].decode(errors="ignore").split("\n")[:HEADER_SEARCH]
    rows = {separator: [_cells(line, separator) for line in head] for separator in SEPARATORS}
    separator = max(rows, key=lambda each: (max(header_score(row, names) for row in rows[each]), len(rows[each][0])))
    at = find_header(rows[separator], names)
    header = unique(rows[separator][at])
    start = 0
    for _ in range(at + 1):
        start = data.find(b"\n", start) + 1 or len(data)
    body = data[start:]
    # RecBole's files never quote, and their titles may open with a quotation mark.
    quoting = b'"' in body and not any(re.search(r":(token|float)", name) for name in header)
    frame = None if quoting else _read_plain(body, separator, header, at + 2)
    if frame is None:
        frame = _read_by_row(path, body, separator, header, at + 2, quoting)
    return Source(path, frame, f"text with {SEPARATORS[separator]}")


def read_fields(path: Path, text: str, separator: str, header: Sequence[str], form: str) -> Source:
    """A file with no header and no quoting. The last column takes whatever is left of the line."""
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index(LINE, 1)
    fields = pl.col("text").str.splitn(separator, len(header)).struct.rename_fields(list(header))
    return Source(path, lines.select(LINE, fields).unnest("text"), form)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _read_plain(body: bytes, separator: str, header: list[str], first_line: int) -> pl.DataFrame | None:
    """The quick way, for a file in which every line has every field. None sends it the careful way."""
    lines = body.count(b"\n") + (not body.endswith(b"\n"))
    if body.count(separator.encode()) != lines * (len(header) - 1):
        return None
    try:
        schema = dict.fromkeys(header, pl.String)
        frame = pl.read_csv(body, separator=separator, has_header=False, schema=schema, quote_char=None)
    except pl.exceptions.PolarsError:
        return None
    return frame.with_row_index(LINE, first_line)


def _read_by_row(
    path: Path, body: bytes, separator: str, header: list[str], first_line: int, quoting: bool
) -> pl.DataFrame:
    schema = {LINE: pl.UInt32, **dict.fromkeys(header, pl.String)}
    rows = _rows(path, body, separator, header, first_line, quoting)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, 100_000)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches)


def _rows(
    path: Path, body: bytes, separator: str, header: list[str], first_line: int, quoting: bool
) -> Iterator[list[object]]:
    csv.field_size_limit(LONGEST_FIELD)
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line, width = first_line, len(header)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                # Too few fields may mean a cut file, and too many a separator inside a title: both shift values.
                if len(row) < width - header[-1].startswith("(column") or any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{path}, line {line}: {len(row)} fields, where the header has {width}. "
                        f"Put quotes round any value that holds {SEPARATORS[separator]}, or remove the line."
                    )
                yield [line, *row[:width], *[""] * (width - len(row))]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. A quoted value must be closed within {LONGEST_FIELD:,} characters, "
            "and a quote inside it doubled."
        ) from None
