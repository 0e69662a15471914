"""What each unfinished command has spent before it has a run to charge, by a hash of its settings."""

from recflect.store.database import Database


class Ledgers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def spent(self, command: str) -> float:
        return sum(spent for (spent,) in self._db.rows("SELECT spent FROM ledgers WHERE command = ?", [command]))

    def add(self, command: str, amount: float) -> None:
        with self._db.writing() as db:
            db.execute("REPLACE INTO ledgers VALUES (?, ?)", [command, self.spent(command) + amount])

    def close(self, command: str) -> None:
        with self._db.writing() as db:
            db.execute("DELETE FROM ledgers WHERE command = ?", [command])
