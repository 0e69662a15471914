"""The reply cache."""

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
        with self._db.writing() as db:
            db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", [key, dump(reply)])
