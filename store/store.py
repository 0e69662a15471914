"""The store: one SQLite file."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from recflect.core.paths import user_path
from recflect.core.shell import quoted
from recflect.store.audits import Audits
from recflect.store.database import Database
from recflect.store.ledgers import Ledgers
from recflect.store.prompts import Prompts
from recflect.store.replies import Replies
from recflect.store.runs import Runs
from recflect.store.searches import Searches
from recflect.store.traces import Traces

DEFAULT_DB = "recflect.db"


def db_flag(db: str | Path) -> str:
    """What a suggested command needs in order to use this store."""
    return "" if str(db) == DEFAULT_DB else f" --db {quoted(str(db))}"


class Store:
    """For use in the thread that opened it."""

    def __init__(self, path: str | Path, create: bool = False) -> None:
        self.path = user_path(path)
        self._db = Database(self.path, create)
        self.runs = Runs(self._db)
        self.traces = Traces(self._db)
        self.audits = Audits(self._db)
        self.searches = Searches(self._db)
        self.prompts = Prompts(self._db)
        self.ledgers = Ledgers(self._db)
        self.replies = Replies(self._db)

    def transaction(self) -> AbstractContextManager[object]:
        """Commit all the writes inside it together. It holds the write lock, so nothing inside may wait."""
        return self._db.writing()

    def impatient(self) -> AbstractContextManager[None]:
        return self._db.impatient()

    def close(self) -> None:
        self._db.utils.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
