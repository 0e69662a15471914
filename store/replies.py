"""The reply cache."""

from collections.abc import Iterable, Iterator

from recflect.core.calls import Reply
from recflect.core.codec import dump, load
from recflect.store.database import Database


class Replies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> Reply | None:
        row = self._db.row("SELECT reply FROM replies WHERE key = ?", [key])
        return load(Reply, row[0]) if row else None

    def put(self, key: str, reply: Reply) -> None:
        self.put_all([(key, dump(reply))])

    def put_all(self, replies: Iterable[tuple[str, str]]) -> None:
        """Store replies that are already JSON, by their keys. The first for a key stands, unless it is still unpaid."""
        with self._db.writing() as db:
            db.conn.executemany(
                "INSERT INTO replies VALUES (?, ?) ON CONFLICT DO UPDATE SET reply = excluded.reply "
                "WHERE json_extract(reply, '$.unpaid')",
                replies,
            )

    def fresh(self) -> "Replies":
        return _Fresh(self._db)

    def keys(self) -> Iterator[str]:
        """In order."""
        return (key for (key,) in self._db.rows("SELECT key FROM replies ORDER BY key"))


class _Fresh(Replies):
    """It has no reply, and each that it is given replaces the stored one."""

    def get(self, key: str) -> None:
        return None

    def put_all(self, replies: Iterable[tuple[str, str]]) -> None:
        with self._db.writing() as db:
            db.conn.executemany("REPLACE INTO replies VALUES (?, ?)", replies)

    def keys(self) -> Iterator[str]:
        return iter(())
