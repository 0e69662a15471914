"""The file of explanations. It is also the record of what is done, so that the same command resumes."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import polars as pl
from filelock import FileLock, Timeout

from recflect.core.errors import InputError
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
KEY_LENGTH = 25
_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")


class Output:
    """Rows are appended as they finish. Parquet can't be appended to, so it is made from JSON Lines at the end."""

    def __init__(self, name: str) -> None:
        self.path = Path(name).expanduser()
        if (suffix := self.path.suffix.lower()) not in _SUFFIXES:
            raise InputError(f"Can't tell the format of {name}. End --out in .jsonl, .csv or .parquet.")
        self._csv = suffix == ".csv"
        self._growing = self._beside("partial") if suffix == ".parquet" else self.path

    @contextmanager
    def appending(self, keep: Callable[[Line], bool]) -> Iterator[Callable[[Line], None]]:
        """Show each row already written to `keep`, drop those it refuses, and yield a function that appends one."""
        try:
            with self._locked():
                self._sift(keep)
                try:
                    with self._growing.open("a", encoding="utf-8", newline="") as file:
                        yield lambda line: self._append(file, line)
                finally:
                    self._finish()
        except OSError as error:
            raise InputError(f"Can't write {self.path}: {error.strerror or error}. Mend that, and run again.") from None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            lock = FileLock(self._beside("lock"), blocking=False).acquire()
        except Timeout:
            raise InputError(f"Another process is writing {self.path}. Wait for it, or name another file.") from None
        try:
            with lock:
                yield
        finally:
            self._beside("lock").unlink(missing_ok=True)

    def _sift(self, keep: Callable[[Line], bool]) -> None:
        new = self._beside("new")
        try:
            # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
            with new.open("w", encoding="utf-8-sig" if self._csv else "utf-8", newline="") as file:
                if self._csv:
                    csv.writer(file).writerow(SCHEMA)
                for line in filter(keep, self._written()):
                    self._write(file, line)
            new.replace(self._growing)
        except (ValueError, csv.Error, pl.exceptions.PolarsError):
            raise InputError(
                f"{self.path} holds something other than generate's own rows, and was left as it is. Name another file."
            ) from None
        finally:
            new.unlink(missing_ok=True)

    def _written(self) -> Iterator[Line]:
        """The whole rows. The last may have been cut short by a crash; any other broken one raises ValueError."""
        broken = False
        for line in self._read():
            if broken:
                raise ValueError
            broken = len(line.get("key") or "") != KEY_LENGTH
            if not broken:
                yield line

    def _read(self) -> Iterator[Line]:
        if self._growing.exists():
            # A crash may have cut the last character in half.
            with self._growing.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                yield from _csv_rows(file) if self._csv else map(_json_row, file)
        elif self.path.exists():
            if pl.read_parquet_schema(self.path) != SCHEMA:
                raise ValueError
            for batch in pl.scan_parquet(self.path, glob=False).collect_batches():
                yield from batch.iter_rows(named=True)

    def _append(self, file: TextIO, line: Line) -> None:
        if self._csv:
            line = {name: spreadsheet_text(value) if isinstance(value, str) else value for name, value in line.items()}
        self._write(file, line)
        file.flush()

    def _write(self, file: TextIO, line: Line) -> None:
        if self._csv:
            csv.writer(file).writerow(line[name] for name in SCHEMA)
        else:
            file.write(json.dumps({name: line[name] for name in SCHEMA}, ensure_ascii=False) + "\n")

    def _finish(self) -> None:
        if self._growing != self.path:
            with self._growing.open("rb") as file:
                rows = pl.scan_ndjson(file, schema=SCHEMA) if file.peek(1) else pl.LazyFrame(schema=SCHEMA)
                rows.sink_parquet(self._beside("new"))
            self._beside("new").replace(self.path)
            self._growing.unlink()

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")


def _csv_rows(file: TextIO) -> Iterator[Line]:
    rows = csv.DictReader(file)
    if rows.fieldnames and list(rows.fieldnames) != list(SCHEMA):
        raise ValueError
    return iter(rows)


def _json_row(text: str) -> Line:
    try:
        line = json.loads(text)
    except ValueError:
        if not text.endswith("\n") and '{"user": '.startswith(text[:9]):
            return {}
        raise
    if not isinstance(line, dict) or list(line) != list(SCHEMA):
        raise ValueError
    return line
