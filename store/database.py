"""Opening the SQLite file, and writing to it safely beside other processes."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlite_utils

from recflect.core.errors import StoreError
from recflect.store.migrations import APPLICATION_ID, migrations

BUSY_SECONDS, MOMENT_MILLISECONDS = 60, 50
OLDEST_SQLITE = (3, 35)  # for RETURNING


class Database:
    """An open store file. One that is corrupt, foreign or newer is refused before anything is written to it."""

    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                f"Recflect needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
                f"{sqlite3.sqlite_version}. Use a newer build of Python, such as one from uv or conda."
            )
        try:
            exists = path.exists()
        except OSError as error:
            raise StoreError(f"Can't use {path}: {error.strerror}. Give --db another file.") from None
        if not create and not exists:
            raise StoreError(f"There is no database at {path}. Make a run with `recflect compare`, or give --db FILE.")
        if not exists:
            with suppress(OSError):  # SQLite says why. It gives its other files the same mode
                path.touch(0o600)
        with self._explained():
            self.utils = sqlite_utils.Database(sqlite3.connect(path, timeout=BUSY_SECONDS), execute_plugins=False)
            try:
                self._prepare()
            except BaseException:
                self.utils.close()
                raise

    def _prepare(self) -> None:
        db = self.utils
        with db.atomic():
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID and db.table_names():
                raise StoreError(
                    f"{self.path} is another program's database, and was left as it is. Give --db another file."
                )
            known = {migration.name for migration in migrations.pending(sqlite_utils.Database(memory=True))}
            applied = {migration.name for migration in migrations.applied(db)}
        if applied - known:
            raise StoreError(f"{self.path} was written by a newer Recflect, and was left as it is. Upgrade Recflect.")
        if applied != known:
            self._enable_wal()
            with self.writing():
                migrations.apply(db)
        db.conn.create_function("casefold", 1, str.casefold, deterministic=True)  # SQLite's lower() knows only ASCII
        db.execute("PRAGMA foreign_keys = ON")
        # With WAL this survives a killed process, and spares a disk flush for every case.
        db.execute("PRAGMA synchronous = NORMAL")
        # A checkpoint does flush, and SQLite's default would make one about every 50 traces.
        db.execute("PRAGMA wal_autocheckpoint = 8000")

    def _enable_wal(self) -> None:
        """Switch to WAL, waiting for the lock: here SQLite does not, and two processes may start at once."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.utils.enable_wal()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def writing(self) -> Iterator[sqlite_utils.Database]:
        """One transaction, with the write lock taken at its start. Inside another, it joins that one."""
        connection = self.utils.conn
        if connection.in_transaction:
            yield self.utils
            return
        with self._explained():
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield self.utils
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Give up on the write lock at once, with a StoreError."""
        self.utils.conn.execute(f"PRAGMA busy_timeout = {MOMENT_MILLISECONDS}")
        try:
            yield
        finally:
            self.utils.conn.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def compact(self) -> None:
        """Write the file anew, so that nothing deleted is left in it."""
        with self._explained():
            self.utils.conn.execute("VACUUM")
            self.utils.conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def stage(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        """Fill a temporary table, given as "name (columns)". That takes neither the write lock nor much memory."""
        name, connection = table.partition(" ")[0], self.utils.conn
        with self._explained():
            connection.execute(f"DROP TABLE IF EXISTS temp.{name}")
            connection.execute(f"CREATE TEMP TABLE {table}")
            try:
                connection.executemany(f"INSERT INTO {name} VALUES (?{', ?' * table.count(',')})", rows)
            finally:
                connection.commit()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        with self._explained():
            yield from self.utils.execute(sql, list(parameters))

    def row(self, sql: str, parameters: Sequence[object] = ()) -> tuple[Any, ...] | None:
        return next(iter(list(self.rows(sql, parameters))), None)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            cures = {
                sqlite3.SQLITE_FULL: "Free some disk space; all that was finished is kept.",
                sqlite3.SQLITE_IOERR: "Check the disk and its free space; all that was finished is kept.",
                sqlite3.SQLITE_BUSY: "Another program holds it. Close that program and try again.",
                sqlite3.SQLITE_CANTOPEN: "Give --db a file in a folder that exists and that you may write to.",
                sqlite3.SQLITE_READONLY: "Copy it to a folder that you may write to.",
                sqlite3.SQLITE_NOTADB: "It was left as it is. Give --db another file.",
                sqlite3.SQLITE_CORRUPT: "Restore a copy, or try `sqlite3 FILE .recover`.",
            }
            cure = cures.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cure is None:
                raise
            raise StoreError(f"Can't use {self.path}: {error}. {cure}") from None
