"""Runs, with everything that they need to be read or finished when the data files are gone."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from recflect.core.arms import Arm
from recflect.core.codec import dump, load
from recflect.core.errors import InputError, StoreError
from recflect.core.records import BEFORE_NEXT, CLEAN, Case, Catalogue, Labels
from recflect.core.runs import Command, Run
from recflect.core.seeds import digest
from recflect.core.settings import Settings, StoredSettings
from recflect.store.cases import COLUMNS, case_rows, read_case
from recflect.store.database import Database

_RUN = (
    "SELECT id, created, settings, data, arms, planned, done, revision, problem, job, parent, spent, first_stage, "
    "source, command FROM runs"
)
_COMMAND = "coalesce(first_stage, id)"
_OF_ONE_TEXT = f"SELECT {_COMMAND} FROM runs WHERE job = 'explain'"
_ANSWERS = (
    "SELECT atom FROM traces JOIN (SELECT trace, body FROM steps UNION ALL SELECT trace, body FROM audits) AS said "
    "ON said.trace = traces.id, json_tree(said.body) WHERE run {} :run AND key = 'raw'"
)


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def create(
        self,
        settings: Settings,
        data: str,
        arms: Sequence[Arm],
        packs: Mapping[str, Mapping[str, str]],
        catalogue: Catalogue,
        cases: Iterable[Case],
        job: str = "compare",
        **links: int | None,
    ) -> int:
        """`links` are any of the run's `parent`, `source` and `first_stage`."""
        # Made before the write lock is taken, so that planning a large run holds up no other process.
        self._db.stage(f"planned ({COLUMNS}, earlier_body)", case_rows(cases))
        [(count,)] = self._db.rows("SELECT count(*) FROM planned WHERE skipped = ''")
        documents = {name: json.dumps(dict(templates)) for name, templates in packs.items()}
        documents[catalogue_hash := digest(catalogue.titles, catalogue.categories)] = dump(catalogue)
        with self._db.writing() as db:
            db.conn.executemany("INSERT OR IGNORE INTO documents VALUES (?, ?)", documents.items())
            record = {
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "settings": settings.model_dump_json(),
                "data": data,
                "arms": json.dumps([asdict(arm) for arm in arms]),
                "catalogue": catalogue_hash,
                "planned": len(arms) * count,
                "job": job,
                **links,
            }
            run = int(db.table("runs").insert(record).last_rowid or 0)
            db.execute(f"INSERT INTO cases SELECT NULL, ?, {COLUMNS} FROM planned ORDER BY rowid", [run])
            db.execute(
                "INSERT OR IGNORE INTO earlier SELECT ?, earlier, earlier_body FROM planned WHERE earlier_body NOTNULL",
                [run],
            )
            db.execute("DROP TABLE planned")
        return run

    def all(self) -> list[Run]:
        return [self._run(row) for row in list(self._db.rows(f"{_RUN} ORDER BY id DESC"))]

    def ids(self) -> set[int]:
        return {run for (run,) in self._db.rows("SELECT id FROM runs")}

    def get(self, name: int | str) -> Run:
        row = None
        if name == "latest":
            row = self._db.row(f"{_RUN} WHERE job != 'fork' ORDER BY {_COMMAND} IN ({_OF_ONE_TEXT}), id DESC LIMIT 1")
        elif re.fullmatch(r"[0-9]{1,18}", str(name)):
            row = self._db.row(f"{_RUN} WHERE id = ?", [int(name)])
        if row is None:
            raise InputError(f"There is no run {name!r} in {self._db.path}. List the runs with: recflect runs")
        return self._run(row)

    def stages(self, run: Run) -> list[Run]:
        """The runs of the command that made this one, in order."""
        rows = self._db.rows(f"{_RUN} WHERE {_COMMAND} = ? ORDER BY id", [run.first_stage or run.id])
        return [self._run(row) for row in list(rows)]

    def templates(self, pack: str) -> dict[str, str]:
        [(body,)] = self._db.rows("SELECT body FROM documents WHERE hash = ?", [pack])
        return dict(json.loads(body))

    def catalogue(self, run: int) -> Catalogue:
        [(body,)] = self._db.rows("SELECT body FROM documents JOIN runs ON hash = catalogue WHERE id = ?", [run])
        return load(Catalogue, body)

    def case(self, case_id: int) -> Case:
        return read_case(self._db, case_id)

    def labels(self, run: int) -> dict[int, tuple[str, Labels]]:
        """By case, what the file of given texts called each and said of it. No history is read."""
        sql = "SELECT id, json_extract(body, '$.given_id'), json_extract(body, '$.labels') FROM cases WHERE run = ?"
        rows = self._db.rows(f"{sql} ORDER BY id", [run])
        return {case: (name or "", load(Labels, labels) if labels else Labels()) for case, name, labels in rows}

    def first_case(self, run: int) -> int:
        [(case_id,)] = self._db.rows("SELECT min(id) FROM cases WHERE run = ?", [run])
        return int(case_id)

    def case_ids(self, run: int) -> list[int]:
        return [row[0] for row in self._db.rows("SELECT id FROM cases WHERE run = ? ORDER BY id", [run])]

    def case_keys(self, run: int) -> list[tuple[int, str, str]]:
        """The id, user and kind of each case."""
        return list(self._db.rows("SELECT id, user, kind FROM cases WHERE run = ? ORDER BY id", [run]))

    def kinds(self, run: int) -> list[str]:
        sql = "SELECT kind FROM cases WHERE run = ? GROUP BY kind ORDER BY min(id)"
        return [row[0] for row in self._db.rows(sql, [run])]

    def fingerprints(self, run: int) -> dict[tuple[str, str, int], str]:
        """A hash of each case, by user, kind and severity. Old runs lack the recommender's part, so it is left out."""
        case = "json_remove(body, '$.ranking', '$.brief.drivers')"
        rows = self._db.rows(f"SELECT user, kind, severity, {case} FROM cases WHERE run = ? AND skipped = ''", [run])
        return {(user, kind, severity): digest(body) for user, kind, severity, body in rows}

    def skipped(self, run: int) -> list[tuple[str, str, int]]:
        """Each kind of case that was skipped, with the reason and the count."""
        sql = "SELECT kind, skipped, count(*) FROM cases WHERE run = ? AND skipped != '' GROUP BY 1, 2"
        return [(kind, reason, count) for kind, reason, count in self._db.rows(sql, [run])]

    def summary(self, run: int, after: int = -1) -> tuple[int, str] | None:
        """The revision that the last saved report describes, and that report, if the revision is later than `after`."""
        row = self._db.row("SELECT revision, body FROM summaries WHERE run = ? AND revision > ?", [run, after])
        return (row[0], row[1]) if row else None

    def save_summary(self, run: Run, body: str) -> None:
        with self._db.impatient(), self._db.writing() as db:
            db.execute("REPLACE INTO summaries SELECT id, ?, ? FROM runs WHERE id = ?", [run.revision, body, run.id])

    def study(self, run: int) -> str | None:
        """A report that is kept, unlike a summary, because it is slow or impossible to work out again."""
        row = self._db.row("SELECT body FROM studies WHERE run = ?", [run])
        return row[0] if row else None

    def save_study(self, run: int, body: str) -> None:
        with self._db.writing() as db:
            db.execute("REPLACE INTO studies VALUES (?, ?)", [run, body])
            db.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", [run])

    def drop_study(self, run: int) -> None:
        with self._db.writing() as db:
            db.execute("DELETE FROM studies WHERE run = ?", [run])

    def update(self, run: int, **columns: object) -> None:
        with self._db.writing() as db:
            db.table("runs").update(run, columns)

    def gates(self, run: int) -> list[list[str]]:
        """What its command gave for --fail-under, and for --fail-over."""
        [(stored,)] = self._db.rows("SELECT gates FROM runs WHERE id = ?", [run])
        return list(json.loads(stored))

    def set_limits(self, run: Run) -> None:
        """Store the budget and the token limit of the run's settings."""
        with self._db.writing() as db:
            sql = "UPDATE runs SET settings = json_set(settings, '$.budget', ?, '$.max_tokens', ?) WHERE id = ?"
            db.execute(sql, [run.settings.budget, run.settings.max_tokens, run.id])

    def reopen_cut_off(self, run: int) -> None:
        """Mark as failed, and so to be written again, each trace in which the token limit cut a call off."""
        with self._db.writing() as db:
            db.execute(
                "UPDATE traces SET status = 'error' WHERE run = :run AND (status = 'cut-off' "
                "OR EXISTS (SELECT 1 FROM steps WHERE trace = id AND instr(body, :sign)) "
                "OR EXISTS (SELECT 1 FROM audits WHERE trace = id AND instr(body, :sign)))",
                {"run": run, "sign": '"at_limit":true'},
            )
            # A user's scores are all taken against the clean text, so they go with it.
            stale = db.execute(
                "UPDATE traces SET robustness = NULL WHERE run = :run AND (status = 'error' OR (user, agent) IN "
                "(SELECT user, agent FROM traces WHERE run = :run AND kind IN (:clean, :early) AND status = 'error')) "
                "RETURNING id",
                {"run": run, "clean": CLEAN, "early": BEFORE_NEXT},
            ).fetchall()
            db.conn.executemany("UPDATE details SET scores = NULL WHERE trace = ?", stale)
            db.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", [run])

    def add_spent(self, run: int, amount: float) -> None:
        with self._db.writing() as db:
            db.execute("UPDATE runs SET spent = spent + ? WHERE id = ?", [amount, run])

    def request_stop(self, run: int) -> None:
        self.update(run, stop_requested=1)

    def stop_requested(self, run: int) -> bool:
        return self._db.row("SELECT 1 FROM runs WHERE id = ? AND stop_requested", [run]) is not None

    def delete(self, run: int) -> None:
        """With its catalogue and each cached answer that it holds, unless another run does. Its prompts stay.

        An answer is known by its words, so one that `generate` got in the same words goes too.
        """
        stages = self.stages(self.get(run))
        with self.claim(run), self._db.writing() as db:
            # The report of a command of several runs would go on naming this one.
            db.conn.executemany(
                "DELETE FROM studies WHERE run = ? AND json_extract(body, '$.run') = ?",
                [(each.id, run) for each in stages],
            )
            db.execute(
                f"DELETE FROM replies WHERE json_extract(reply, '$.raw') IN ({_ANSWERS.format('=')} "
                f"EXCEPT {_ANSWERS.format('!=')})",
                {"run": run},
            )
            db.execute(
                "DELETE FROM drafts WHERE place LIKE 'trace %' "
                "AND CAST(substr(place, 7) AS INTEGER) IN (SELECT id FROM traces WHERE run = ?)",
                [run],
            )
            db.execute("DELETE FROM search WHERE rowid IN (SELECT id FROM traces WHERE run = ?)", [run])
            db.execute("INSERT INTO search (search) VALUES ('optimize')")
            db.table("runs").delete(run)
            db.execute(
                "DELETE FROM documents WHERE hash NOT IN (SELECT catalogue FROM runs UNION SELECT hash FROM versions "
                "UNION SELECT json_extract(value, '$.pack') FROM runs, json_each(arms))"
            )
        self._db.compact()

    @contextmanager
    def claim(self, run: int) -> Iterator[None]:
        """Be the one process at work on a run. The system frees the lock however that process ends."""
        lock = FileLock(self._lock_file(run))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise StoreError(f"Run {run} is under way in another process. Wait for it, or stop it there.") from None
        except OSError as error:
            raise StoreError(
                f"Can't keep locks in the folder {self._lock_file(run).parent}: {error.strerror}. "
                "Remove what stands in its place, or give --db a file in a folder that you may write to."
            ) from None
        try:
            self.update(run, stop_requested=0, problem="")
            yield
        finally:
            lock.release()

    def _lock_file(self, run: int) -> Path:
        path = self._db.path.resolve()
        return path.with_name(f"{path.name}.locks") / str(run)

    def _is_claimed(self, run: int) -> bool:
        try:
            self._lock_file(run).stat()
            with FileLock(self._lock_file(run), blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # no lock was ever taken, or this reader may not take one
            return False

    def _run(self, row: tuple[Any, ...]) -> Run:
        run, created, settings, data, arms, planned, done, revision, problem, *rest, command = row
        rest.append(command and load(Command, command))
        arms = tuple(Arm(**arm) for arm in json.loads(arms))
        settings = StoredSettings.model_validate_json(settings)
        return Run(run, created, settings, data, arms, planned, done, revision, problem, self._is_claimed(run), *rest)
