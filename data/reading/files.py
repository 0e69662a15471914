"""Reading one file of any supported format into a table of text."""

import gzip
import json
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.delimited import read_delimited
from recflect.data.reading.documents import read_json
from recflect.data.reading.sheets import read_parquet, read_workbook
from recflect.data.reading.source import LINE, LONGEST_FIELD, Source

SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".xlsx",
    ".dat",
    ".inter",
    ".item",
    ".data",
)


def is_table(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return path.is_file() and name.endswith(SUFFIXES) and not name.startswith((".", "~$"))


def read_table(path: Path, encoding: str | None, names: set[str], nested: Collection[str] = ()) -> Source:
    """Read a file of any format, which is told from its content.

    `names` are column names to expect, by which the header is found. Lists and objects under a name in `nested` are
    kept as JSON, where others are flattened.
    """
    data = read_bytes(path)
    if data.startswith(b"PAR1"):
        return tidy(read_parquet(path, data, nested))
    if data.startswith(b"PK\x03\x04"):
        return tidy(read_workbook(path, data, names))
    data = as_utf8(path, data, encoding)
    if data[:4096].lstrip()[:1] in (b"{", b"[") or path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl")):
        return tidy(read_json(path, data.decode(), nested))
    return tidy(read_delimited(path, data, names))


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Download or copy it again.") from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    if not data or data.isspace():
        raise InputError(f"{path} is empty. Give a file that has rows.")
    return data


def as_utf8(path: Path, data: bytes, encoding: str | None) -> bytes:
    """Unicode files say what they are. Any other encoding must be named: a guess would garble titles in silence."""
    chosen = encoding or json.detect_encoding(data)
    try:
        text = data.decode(chosen)
    except LookupError:
        raise InputError(f"Unknown encoding {chosen!r}. Try --encoding cp1252 or latin-1.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {chosen} text. Name its encoding, as in --encoding cp1252."
        ) from None
    if "\r" not in text and not text.startswith("\ufeff") and chosen == "utf-8":
        return data
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace")


def tidy(source: Source) -> Source:
    """Trim every value, make the empty ones null, and leave out blank rows."""
    if not source.columns:
        raise InputError(f"{source.path} has no rows. Give a file that has some.")
    values = pl.exclude(LINE)
    frame = source.frame.with_columns(values.str.strip_chars().replace("", None))
    source = replace(source, frame=frame.filter(pl.any_horizontal(values.is_not_null())))
    for column in source.columns:
        too_long = source.frame[column].str.len_bytes() > LONGEST_FIELD
        source.refuse(column, too_long, f"is over {LONGEST_FIELD:,} bytes long. Look for a quote that is never closed.")
    return source
