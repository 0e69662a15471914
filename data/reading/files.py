"""Read a file of any supported format, or a data frame, into a table of text."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import polars as pl

from recflect.core.errors import InputError
from recflect.core.options.data import Frame
from recflect.core.paths import user_path
from recflect.core.text import one_line
from recflect.data.reading.columns import key
from recflect.data.reading.delimited import read_delimited
from recflect.data.reading.documents import read_json
from recflect.data.reading.frames import read_frame, read_parquet
from recflect.data.reading.limits import LONGEST_FIELD, check_size
from recflect.data.reading.sheets import read_workbook
from recflect.data.reading.source import LINE, Expected, Source

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"),
    *(".parquet", ".xlsx", ".dat", ".inter", ".item", ".data"),
)
STANDARD_INPUT = Path("-")
_SCRATCH = re.compile(r"[_.][^=]*")  # a folder such as _temporary
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_CHUNK = 1 << 22


class EmptyFile(InputError):
    """The file holds nothing but white space."""


def is_table(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return path.is_file() and name.endswith(SUFFIXES) and not name.startswith((".", "~$"))


@contextmanager
def opening(given: str | Path) -> Iterator[Path]:
    """Give the path that the user means, and name the cause of any error that the system raises over it."""
    if Frame.is_name(str(given)):
        raise InputError(f"The data was {given}, which is not stored. Give the frame again, or a file.")
    if "\x00" in str(given):
        raise InputError(f"Can't read {one_line(str(given))}: a path can't hold a NUL. Check the path.")
    try:
        yield user_path(given)
    except OSError as error:
        name = one_line(str(error.filename or given))
        raise InputError(f"Can't read {name}: {error.strerror}. Check the path and its permissions.") from None


def read_table(given: str | Path, encoding: str | None, expected: Expected) -> Source:
    """Read a frame, or a file whose format is told from its content."""
    if isinstance(given, Frame):
        return tidy(read_frame(Path(given), given.frame, expected), expected)
    with opening(given) as path:
        if parts := partitions(path):
            return _read_partitions(path, parts, encoding, expected)
        data = read_bytes(path)
    if data.startswith(b"PAR1"):
        return tidy(read_parquet(path, data, expected), expected)
    if data.startswith(b"PK\x03\x04"):
        return tidy(read_workbook(path, data, expected), expected)
    text = decode(path, data, encoding)
    del data
    if text[:4096].lstrip()[:1] in ("{", "[") or path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl")):
        return tidy(read_json(path, text, expected), expected)
    data = text.encode(errors="replace")
    del text
    return tidy(read_delimited(path, data, expected), expected)


def partitions(folder: Path) -> list[Path]:
    """The files of a table that is kept in Hive's way, in folders called COLUMN=VALUE."""
    found = tables_among(folder.glob("*=*/**/*")) if folder.is_dir() else []
    return [each for each in found if not any(map(_SCRATCH.fullmatch, each.relative_to(folder).parts[:-1]))]


def tables_among(paths: Iterable[Path]) -> list[Path]:
    """In the order of their names, where day2 comes before day10."""
    return sorted(filter(is_table, paths), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _read_partitions(folder: Path, parts: list[Path], encoding: str | None, expected: Expected) -> Source:
    check_size(folder, sum(part.stat().st_size for part in parts))
    sources, frames = [read_table(part, encoding, expected) for part in parts], []
    for part, source in zip(parts, sources, strict=True):
        named = dict(unquote(each).split("=", 1) for each in part.relative_to(folder).parts[:-1] if "=" in each)
        values = {name: pl.lit(None if value == _NO_PARTITION else value, pl.String) for name, value in named.items()}
        frames.append(source.frame.drop(LINE).with_columns(**values))
    return replace(sources[0], path=folder, frame=pl.concat(frames, how="diagonal").with_row_index(LINE, 1), unit="row")


def read_bytes(path: Path) -> bytes:
    """The content of a file or a pipe, unpacked if it is gzip."""
    if path == STANDARD_INPUT:
        data = _drain(path, sys.stdin.buffer)
    elif path.is_char_device():
        raise InputError(f"{path} is a device. Give a file.")
    else:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = _drain(path, file)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _drain(path, gzip.GzipFile(fileobj=(packed := io.BytesIO(data))), packed)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{path} is a damaged or unfinished gzip file. Download or copy it again.") from None
    return data


def _drain(path: Path, stream: BinaryIO | gzip.GzipFile, packed: io.BytesIO | None = None) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        whole.write(chunk)
        check_size(path, whole.tell(), packed.tell() if packed else None)
    return whole.getvalue()


def decode(path: Path, data: bytes, encoding: str | None) -> str:
    """Turn bytes into text with plain line ends. An encoding that is not Unicode must be named."""
    chosen = encoding or json.detect_encoding(data)
    try:
        text = data.decode(chosen)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {chosen} text. "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1252."
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {chosen!r}. Try --encoding cp1252 or latin-1.") from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise EmptyFile(f"{path} is empty. Give a file that has rows.")
    return text


def tidy(source: Source, expected: Expected) -> Source:
    """Trim every value but prose, make the empty ones null, and leave out blank rows."""
    if not source.columns:
        raise EmptyFile(f"{source.path} has no rows. Give a file that has some.")
    prose = [name for name in source.columns if key(name) in expected.prose]
    frame = source.frame.with_columns(pl.exclude(LINE, *prose).str.strip_chars().replace("", None))
    values = pl.exclude(LINE)
    source = replace(source, frame=frame.filter(pl.any_horizontal(values.is_not_null())))
    for longest in source.frame.select(values.str.len_bytes().max()):
        if (longest.item() or 0) > LONGEST_FIELD:
            too_long = source.frame[longest.name].str.len_bytes() > LONGEST_FIELD
            problem = f"is over {LONGEST_FIELD:,} bytes long. Shorten it, or look for a quote that is never closed."
            source.refuse(longest.name, too_long, problem)
    return source
