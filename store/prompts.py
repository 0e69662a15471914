"""The history of prompts: every version, the folders that hold one, and edits that were typed and not yet run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from recflect.core.errors import InputError
from recflect.store.database import Database

_VERSION = "SELECT hash, line, number, task, parent, created, note FROM versions"


@dataclass(frozen=True)
class Version:
    """A pack as it once was. The versions of one `line`, such as a folder's, are numbered. `parent` is a hash."""

    hash: str
    line: str
    number: int
    task: str
    parent: str | None
    created: str
    note: str

    @property
    def name(self) -> str:
        return f"{self.line}.v{self.number}"


class Prompts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: str, document: Mapping[str, str], line: str, task: str, parent: str | None) -> None:
        """Keep a pack as the next version of a line, unless it is one already."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._db.writing() as db:
            db.execute("INSERT OR IGNORE INTO documents VALUES (?, ?)", [key, json.dumps(dict(document))])
            db.execute(
                "INSERT OR IGNORE INTO versions SELECT ?, ?, coalesce(max(number), 0) + 1, ?, "
                "(SELECT hash FROM versions WHERE hash = ?), ?, '' FROM versions WHERE line = ?",
                [key, line, task, parent, now, line],
            )

    def all(self) -> list[Version]:
        """Oldest first."""
        return [Version(*row) for row in self._db.rows(f"{_VERSION} ORDER BY rowid")]

    def get(self, key: str) -> Version:
        [row] = self._db.rows(f"{_VERSION} WHERE hash = ?", [key])
        return Version(*row)

    def set_note(self, key: str, note: str) -> None:
        with self._db.writing() as db:
            db.execute("UPDATE versions SET note = ? WHERE hash = ?", [note, key])

    def delete(self, version: Version) -> None:
        """The versions made from it get its parent as theirs. The file is written anew without it."""
        with self._db.writing() as db:
            used = "SELECT runs.id FROM runs, json_each(arms) WHERE json_extract(value, '$.pack') = ?"
            if run := self._db.row(used, [version.hash]):
                raise InputError(f"Run {run[0]} used {version.name}. Delete that run first.")
            db.execute("UPDATE versions SET parent = ? WHERE parent = ?", [version.parent, version.hash])
            db.execute("DELETE FROM drafts WHERE place LIKE ?", [f"{version.hash} %"])
            for table, column in (("folders", "version"), ("versions", "hash"), ("documents", "hash")):
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", [version.hash])
        self._db.compact()

    def folders(self) -> dict[str, str]:
        """The version that each folder held when it was last read or written, latest last."""
        return dict(self._db.rows("SELECT path, version FROM folders ORDER BY rowid"))

    def set_folder(self, path: str, key: str) -> None:
        with self._db.writing() as db:
            db.execute("REPLACE INTO folders VALUES (?, ?)", [path, key])

    def drafts(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT place, text FROM drafts"))

    def set_draft(self, place: str, text: str | None) -> None:
        with self._db.writing() as db:
            db.execute("DELETE FROM drafts WHERE place = ?", [place])
            if text is not None:
                db.execute("INSERT INTO drafts VALUES (?, ?)", [place, text])
