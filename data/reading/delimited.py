"""Read CSV, TSV and their like."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.header import HEADER_SEARCH, UNNAMED, Rows, find_header, header_scores, unique
from recflect.data.reading.limits import LONGEST_FIELD, check_shape
from recflect.data.reading.source import LINE, Expected, Source

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
LINE_START = 65_536
SPARE_COLUMNS = 50
_BATCH_CELLS = 1_000_000


def read_delimited(path: Path, data: bytes, expected: Expected) -> Source:
    csv.field_size_limit(LONGEST_FIELD)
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
    frame = _read_body(path, body, separator, header, first_line)
    return Source(path, frame, f"text with {SEPARATORS[separator]}", headless=not named)


def read_fields(path: Path, text: str, separator: str, header: Sequence[str], form: str) -> Source:
    """Read a file with no header and no quoting. The last column takes whatever is left of the line."""
    check_shape(path, text.count("\n"), len(header))
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index(LINE, 1)
    fields = pl.col("text").str.splitn(separator, len(header)).struct.rename_fields(list(header))
    return Source(path, lines.select(LINE, fields).unnest("text"), form)


def _cells(line: bytes, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.decode(errors="ignore")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _fit(rows: Rows, expected: Expected) -> tuple[int, int, int]:
    """How well a separator suits: by the known names that it gives, or else by how many lines it cuts alike."""
    if best := max(scores := header_scores(rows, expected)):
        return best, 0, len(rows[scores.index(best)])
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return 0, *max(((count, width) for width, count in widths.items()), default=(0, 0))


def _read_body(path: Path, body: bytes, separator: str, header: list[str], first_line: int) -> pl.DataFrame:
    # RecBole's files never quote, and their titles may open with a quotation mark.
    quoting = b'"' in body and not any(re.search(r":(token|float)", name) for name in header)
    # Nor do many other files with tabs. A quotation mark that breaks the rules shows that this is one of them.
    may_not_quote = separator == "\t"
    frame = _read_plain(body, separator, header, first_line)
    if frame is not None and quoting:
        unquoted = _unquoted(frame)
        frame = frame if unquoted is None and may_not_quote else unquoted
    if frame is not None:
        return frame
    try:
        return _read_by_row(path, body, separator, header, first_line, quoting)
    except _BadQuote:
        if may_not_quote and (frame := _read_plain(body, separator, header, first_line, blank_lines=True)) is not None:
            return frame
        raise


def _read_plain(
    body: bytes, separator: str, header: list[str], first_line: int, blank_lines: bool = False
) -> pl.DataFrame | None:
    """The quick way, which ignores quotes, for a file in which every line has every field. Otherwise None."""
    blank = len(re.findall(rb"(?m)^ *\n", body)) if blank_lines else body.endswith(b"\n\n")
    lines = body.count(b"\n") + (not body.endswith(b"\n")) - blank
    if body.count(separator.encode()) != lines * (len(header) - 1) or body.startswith((b"\n", b"\xef\xbb\xbf")):
        return None
    try:
        schema = dict.fromkeys(header, pl.String)
        # Polars would unpack a body that starts like a compressed file; a line of its own goes first.
        guarded = separator.encode() * (len(header) - 1) + b"-\n" + body
        frame = pl.read_csv(guarded, separator=separator, has_header=False, schema=schema, quote_char=None)
    except pl.exceptions.PolarsError:
        return None
    return frame.slice(1).with_row_index(LINE, first_line)


def _unquoted(frame: pl.DataFrame) -> pl.DataFrame | None:
    """Take the quotes off each quoted value. None if a value opens with a quote and is not quoted by the rules."""
    values = pl.exclude(LINE).str.strip_chars_start(" ")
    opens = values.str.starts_with('"')
    if frame.select(pl.any_horizontal((opens & ~values.str.contains(r'^"(?:[^"]|"")*"$')).any())).item():
        return None
    inner = values.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return frame.with_columns(pl.when(opens).then(inner).otherwise(values))


class _BadQuote(InputError):
    """The quotes of a file break the rules of CSV."""


def _read_by_row(
    path: Path, body: bytes, separator: str, header: list[str], first_line: int, quoting: bool
) -> pl.DataFrame:
    schema = {LINE: pl.UInt32, **dict.fromkeys(header, pl.String)}
    rows = _rows(path, body, separator, header, first_line, quoting)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_CELLS // len(schema))):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches)


def _rows(
    path: Path, body: bytes, separator: str, header: list[str], first_line: int, quoting: bool
) -> Iterator[list[object]]:
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line, width = first_line, len(header)
    named = max((place for place, name in enumerate(header, 1) if not name.startswith(UNNAMED)), default=width)
    try:
        for row in reader:
            if "".join(row).strip():
                # Too few fields may mean a cut file, and too many a separator inside a title: both shift values.
                if len(row) < named or "".join(row[width:]).strip():
                    raise (_BadQuote if first_line + reader.line_num > line + 1 else InputError)(
                        f"{path}, line {line}: {len(row)} fields, where the first row has {width}. "
                        f"Put quotes round any value that holds {SEPARATORS[separator]}, or remove the line."
                    )
                yield [line, *row[:width], *[""] * (width - len(row))]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise _BadQuote(
            f"{path}, line {line}: {error}. A quoted value must be closed within {LONGEST_FIELD:,} characters, "
            "and a quote inside it doubled."
        ) from None
