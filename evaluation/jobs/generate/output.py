"""The file of explanations. It is also the record of what is done, so that the same command resumes."""

import csv
import json
import os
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
from recflect.core.paths import user_path
from recflect.core.text import spreadsheet_text
from recflect.data.reading.delimited import CsvError, csv_reader

Line = dict[str, Any]

# `key` is last, so that a row which was cut short has none. Only a file that has been refreshed has `change`.
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("user", "item", "text", "verdict"), pl.String),
        "safe": pl.Boolean,
        **dict.fromkeys(("findings", "status", "problem"), pl.String),
        "cost": pl.Float64,
        **dict.fromkeys(("change", "key"), pl.String),
    }
)
_REFRESHED, _PLAIN = list(SCHEMA), [name for name in SCHEMA if name != "change"]
# In the file, a key has the row's `basis` in its middle.
_KEY = re.compile(r"([0-9a-f]+)_(?:([\w.-]*)_)?([0-9a-f]{16})")
_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")


class Output:
    """Rows are appended as they finish. Parquet can't be appended to, so it is made from JSON Lines at the end.

    A link is followed, and a file that is written anew keeps its permissions.
    """

    def __init__(self, name: str) -> None:
        self._names = _PLAIN
        if (suffix := Path(name).suffix.lower()) not in _SUFFIXES:
            raise InputError(f"Can't tell the format of {name}. End --out in .jsonl, .csv or .parquet.")
        self._name, self._path, self._csv = name, user_path(name).resolve(), suffix == ".csv"
        self._growing = Path(f"{self._path}.partial") if suffix == ".parquet" else self._path
        self._model = self._path  # whose permissions it takes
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

    @contextmanager
    def successor(self) -> Iterator["Output"]:
        """The file that grows beside this one, until it is whole and takes its place."""
        new = Output(str(self._path.with_name(f".{self._path.stem}.refreshing{self._path.suffix}")))
        new._names, new._name, new._model = _REFRESHED, self._name, self._path
        try:
            yield new
        finally:
            with suppress(OSError):
                new._close()
        with new._path.open("rb") as file:
            os.fsync(file.fileno())
        if self._growing != self._path:  # what is left of an unfinished first run would be read in place of the file
            self._growing.unlink(missing_ok=True)
        new._path.replace(self._path)

    def discard(self) -> None:
        for path in (self._path, self._growing):
            path.unlink(missing_ok=True)

    def lines(self) -> Iterator[Line]:
        """The rows so far. The last may have been cut short by a crash; any other that is not generate's is refused."""
        self._close()
        at = self._path
        try:
            if self._growing != at and at.exists():
                self._expect(list(schema := pl.read_parquet_schema(at)))
                if any(SCHEMA[name] != kind for name, kind in schema.items()):
                    raise ValueError
            at = self._growing if self._growing.exists() and self._growing.stat().st_size else at
            cut_short = False
            for line in self._read(at) if at.exists() else ():
                if cut_short:
                    raise ValueError
                key = _KEY.fullmatch(line.get("key") or "")
                cut_short = key is None
                if key:
                    line |= {"key": f"{key[1]}_{key[3]}", "basis": key[2] or "", "change": line.get("change") or None}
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
                csv.writer(file).writerow(self._names)
            for line in lines:
                self._write(file, line)

    def append(self, line: Line) -> None:
        self._appended = self._appended or self._open(self._growing, "a")
        self._write(self._appended, line)

    def flush(self) -> None:
        if self._appended:
            self._appended.flush()

    def finish(self) -> None:
        self._close()
        if self._growing != self._path:
            with self._in_place_of(self._path) as new, self._growing.open("rb") as file:
                schema = {name: SCHEMA[name] for name in self._names}
                rows = pl.scan_ndjson(file, schema=schema) if file.peek(1) else pl.LazyFrame(schema=schema)
                rows.sink_parquet(new)
            self._growing.unlink()

    def _read(self, path: Path) -> Iterator[Line]:
        if path != self._growing:
            for batch in pl.scan_parquet(path, glob=False).collect_batches():
                yield from batch.iter_rows(named=True)
            return
        # A crash may have cut the last character in half.
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            yield from self._csv_rows(file) if self._csv else map(self._json_row, file)

    def _csv_rows(self, file: TextIO) -> Iterator[Line]:
        rows = filter(None, csv_reader(file))
        self._expect(names := next(rows, self._names))
        return (dict(zip(names, map(_as_written, row), strict=False)) for row in rows)

    def _json_row(self, text: str) -> Line:
        try:
            line = json.loads(text)
        except ValueError:
            if not text.endswith("\n") and '{"user": '.startswith(text[:9]):
                return {}
            raise
        self._expect(list(line))
        return dict(line)

    def _expect(self, names: list[str]) -> None:
        if names == _REFRESHED:
            self._names = _REFRESHED
        elif names != _PLAIN:
            raise ValueError

    def _write(self, file: TextIO, line: Line) -> None:
        row = {name: line[name] for name in self._names}
        if line["basis"]:
            row["key"] = line["key"].replace("_", f"_{line['basis']}_")
        if self._csv:
            csv.writer(file).writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in row.values())
        else:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")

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
            if model := next(filter(Path.exists, (self._model, self._growing)), None):
                shutil.copymode(model, new)
            yield new
            new.replace(path)
        finally:
            new.unlink(missing_ok=True)


def _as_written(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and spreadsheet_text(cell[1:]) == cell else cell
