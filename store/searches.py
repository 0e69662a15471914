"""The cases that a search adds to its run as it goes, and how each search ended."""

from recflect.core.codec import dump, load
from recflect.core.records import Case
from recflect.core.stress import Search
from recflect.store.cases import COLUMNS, case_rows
from recflect.store.database import Database


class Searches:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_case(self, run: int, case: Case) -> int:
        with self._db.writing() as db:
            *values, _ = next(case_rows([case]))  # its earlier rows are those of the user's clean case
            sql = f"INSERT INTO cases (run, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id"
            [(case_id,)] = db.execute(sql, [run, *values]).fetchall()
        return int(case_id)

    def cases_of(self, run: int, user: str) -> list[int]:
        """The user's clean case, and then those that searches have added."""
        sql = "SELECT id FROM cases WHERE run = ? AND user = ? ORDER BY id"
        return [case_id for (case_id,) in self._db.rows(sql, [run, user])]

    def set_texts_left(self, run: int, texts: int) -> None:
        """Plan this many more. The run is complete only once none is left."""
        with self._db.writing() as db:
            db.execute("UPDATE runs SET planned = done + ?, revision = revision + 1 WHERE id = ?", [texts, run])

    def save(self, run: int, search: Search) -> None:
        with self._db.writing() as db:
            db.execute(
                "REPLACE INTO searches VALUES (?, ?, ?, ?)", [run, search.user, search.agent, dump(search, False)]
            )
            db.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", [run])

    def get(self, run: int, user: str, agent: str) -> Search | None:
        row = self._db.row("SELECT body FROM searches WHERE run = ? AND user = ? AND agent = ?", [run, user, agent])
        return load(Search, row[0]) if row else None

    def of(self, run: int) -> list[Search]:
        """The finished searches, in the order of the run's users."""
        sql = (
            "SELECT searches.body FROM searches JOIN traces ON id = json_extract(searches.body, '$.clean_trace') "
            "WHERE searches.run = ? ORDER BY case_id, id"
        )
        return [load(Search, body) for (body,) in self._db.rows(sql, [run])]
