"""The file of explanations. It is also the record of what is done, so that the same command resumes."""

import csv
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO
from uuid import uuid4

import polars as pl
from filelock import FileLock, Timeout

from recflect.core.errors import InputError
from recflect.data.reading.delimited import CsvError, csv_reader
from recflect.evaluation.export.formats import spreadsheet_text

Line = dict[str, Any]

# `key` is last, so that a row which was cut short has none.
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("user", "item", "text", "verdict"), pl.String),
        "safe": pl.Boolean,
        **dict.fromkeys(("findings", "status", "problem"), pl.String),
        "cost": pl.Float64,
        "key": pl.String,
    }
)
_NAMES = list(SCHEMA)
_KEY = re.compile(r"[0-9a-f]+_[0-9a-f]{16}")
_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")


class Output:
    """Rows are appended as they finish. Parquet can't be appended to, so it is made from JSON Lines at the end.

    A link is followed, and a file that is written anew keeps its permissions.
    """

    def __init__(self, name: str) -> None:
        if (suffix := Path(name).suffix.lower()) not in _SUFFIXES:
            raise InputError(f"Can't tell the format of {name}. End --out in .jsonl, .csv or .parquet.")
        self._name, self._path, self._csv = name, Path(name).expanduser().resolve(), suffix == ".csv"
        self._growing = Path(f"{self._path}.partial") if suffix == ".parquet" else self._path
        self._appended: TextIO | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one process that writes the file."""
        lock = self._path.with_name(f".{self._path.name}.recflect-lock")
        try:
            with FileLock(lock, blocking=False):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        self._close()
                    with suppress(OSError):
                        lock.unlink()
        except Timeout:
            raise InputError(f"Another process is writing {self._name}. Wait for it, or name another file.") from None
        except (OSError, pl.exceptions.PolarsError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Can't write {self._name}: {cause}. Mend that, and run again.") from None

    def lines(self) -> Iterator[Line]:
        """The rows so far. The last may have been cut short by a crash; any other that is not generate's is refused."""
        self._close()
        at = self._path
        try:
            if self._growing != at and at.exists() and pl.read_parquet_schema(at) != SCHEMA:
                raise ValueError
            at = self._growing if self._growing.exists() and self._growing.stat().st_size else at
            cut_short = False
            for line in self._read(at) if at.exists() else ():
                if cut_short:
                    raise ValueError
                if not (cut_short := not _KEY.fullmatch(line.get("key") or "")):
                    yield line | {"safe": str(line["safe"]).lower() == "true", "cost": float(line["cost"])}
        except (ValueError, TypeError, CsvError, pl.exceptions.PolarsError):
            raise InputError(
                f"{at} holds something other than generate's own rows, and was left as it is. Name another file."
            ) from None

    def replace(self, lines: Iterable[Line]) -> None:
        """Start again with these rows, which come from `lines`."""
        with self._in_place_of(self._growing) as new, self._open(new, "w") as file:
            if self._csv:
                file.write("\ufeff")  # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark
                csv.writer(file).writerow(_NAMES)
            for line in lines:
                self._write(file, line)

    def append(self, line: Line) -> None:
        if self._csv:
            line = {name: spreadsheet_text(value) if isinstance(value, str) else value for name, value in line.items()}
        self._appended = self._appended or self._open(self._growing, "a")
        self._write(self._appended, line)

    def flush(self) -> None:
        if self._appended:
            self._appended.flush()

    def finish(self) -> None:
        self._close()
        if self._growing != self._path:
            with self._in_place_of(self._path) as new, self._growing.open("rb") as file:
                rows = pl.scan_ndjson(file, schema=SCHEMA) if file.peek(1) else pl.LazyFrame(schema=SCHEMA)
                rows.sink_parquet(new)
            self._growing.unlink()

    def _read(self, path: Path) -> Iterator[Line]:
        if path != self._growing:
            for batch in pl.scan_parquet(path, glob=False).collect_batches():
                yield from batch.iter_rows(named=True)
            return
        # A crash may have cut the last character in half.
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            yield from _csv_rows(file) if self._csv else map(_json_row, file)

    def _write(self, file: TextIO, line: Line) -> None:
        if self._csv:
            csv.writer(file).writerow(line[name] for name in _NAMES)
        else:
            file.write(json.dumps({name: line[name] for name in _NAMES}, ensure_ascii=False) + "\n")

    def _open(self, path: Path, mode: str) -> TextIO:
        return path.open(mode, encoding="utf-8", newline="")  # type: ignore[return-value]

    def _close(self) -> None:
        file, self._appended = self._appended, None
        if file:
            file.close()

    @contextmanager
    def _in_place_of(self, path: Path) -> Iterator[Path]:
        new = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
        try:
            new.touch(exist_ok=False)
            if model := next(filter(Path.exists, (self._path, self._growing)), None):
                shutil.copymode(model, new)
            yield new
            new.replace(path)
        finally:
            new.unlink(missing_ok=True)


def _csv_rows(file: TextIO) -> Iterator[Line]:
    rows = filter(None, csv_reader(file))
    if next(rows, _NAMES) != _NAMES:
        raise ValueError
    return (dict(zip(_NAMES, row, strict=False)) for row in rows)


def _json_row(text: str) -> Line:
    try:
        line = json.loads(text)
    except ValueError:
        if not text.endswith("\n") and '{"user": '.startswith(text[:9]):
            return {}
        raise
    if not isinstance(line, dict) or list(line) != _NAMES:
        raise ValueError
    return line
