"""Traces, their scores, and the user's notes on them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from recflect.core.arms import Arm, baselines, levels_of
from recflect.core.audit import Audit
from recflect.core.codec import dump, load
from recflect.core.errors import InputError
from recflect.core.records import CLEAN, UNCOMPARED, Case, clean_kind
from recflect.core.runs import Cost, Result, TraceRecord
from recflect.core.text import whole_characters
from recflect.core.trace import Scores, Trace
from recflect.store.audits import Audits
from recflect.store.cases import read_case
from recflect.store.database import Database
from recflect.store.listing import Listing
from recflect.store.query import Query

_RESULT = (
    "SELECT id, run, case_id, agent, user, kind, severity, status, mark, note, text, audit, cost, scores, "
    "metrics, label FROM traces JOIN details ON trace = id"
)


class Traces:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._levels = cache(lambda run: levels_of(self._arms(run)))

    def save(
        self,
        run: int,
        case_id: int,
        case: Case,
        agent: str,
        trace: Trace,
        audit: Audit,
        cost: Cost,
        scores: Scores | None,
        metrics: Mapping[str, float | str] | None = None,
    ) -> int:
        """Store a trace. A new try at a case takes the old one's place, and keeps its id and its note.

        A string among the `metrics` says why that metric has no value.
        """
        said = (text for step in trace.steps for text in (step.text, *(finding.message for finding in step.findings)))
        words = "\n".join(dict.fromkeys((case.inputs.item.name, *said, *(finding.rule for finding in audit.findings))))
        verdict = [trace.status, audit.outcome, audit.safe, scores and scores.robustness, audit.verdict]
        with self._db.writing() as db:
            before = self._db.row("SELECT status FROM traces WHERE case_id = ? AND agent = ?", [case_id, agent])
            [(trace_id, note)] = db.execute(
                "INSERT INTO traces (run, case_id, agent, user, kind, severity, status, outcome, safe, robustness, "
                "verdict) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (case_id, agent) DO UPDATE SET "
                "(status, outcome, safe, robustness, verdict, label) = (?, ?, ?, ?, ?, NULL) RETURNING id, note",
                [run, case_id, agent, case.user, case.kind, case.severity, *verdict, *verdict],
            ).fetchall()
            # Reports read every row of `details`, so the judge's long calls are kept apart.
            details = [trace_id, trace.text, dump(replace(audit, calls=()), False), dump(cost), scores and dump(scores)]
            db.execute(
                "REPLACE INTO details VALUES (?, ?, ?, ?, ?, ?)", [*details, json.dumps(metrics) if metrics else None]
            )
            if audit.calls:
                Audits(self._db).add(trace_id, audit)
            db.execute("REPLACE INTO steps VALUES (?, ?)", [trace_id, dump(trace, defaults=False)])
            db.execute("REPLACE INTO search (rowid, words, note) VALUES (?, ?, ?)", [trace_id, words, note])
            db.execute("UPDATE runs SET done = done + ?, revision = revision + 1 WHERE id = ?", [before is None, run])
        return int(trace_id)

    def set_scores(self, result: Result, scores: Scores) -> None:
        with self._db.writing() as db:
            db.execute("UPDATE traces SET robustness = ? WHERE id = ?", [scores.robustness, result.id])
            db.execute("UPDATE details SET scores = ? WHERE trace = ?", [dump(scores), result.id])
            db.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", [result.run])

    def annotate(self, trace_id: int, mark: str | None = None, note: str | None = None) -> None:
        """Set its mark, its note, or both."""
        note = note and whole_characters(note)
        with self._db.writing() as db:
            sql = "UPDATE traces SET mark = coalesce(?, mark), note = coalesce(?, note) WHERE id = ?"
            db.execute(sql, [mark, note, trace_id])
            db.execute("UPDATE search SET note = coalesce(?, note) WHERE rowid = ?", [note, trace_id])

    def outstanding(self, run: int, agents: Sequence[str]) -> list[tuple[int, tuple[str, ...]]]:
        """Each case that some agents have yet to finish, with those agents. A server's failure is not finishing."""
        finished = set(self._db.rows("SELECT case_id, agent FROM traces WHERE run = ? AND status != 'error'", [run]))
        cases = self._db.rows("SELECT id FROM cases WHERE run = ? AND skipped = '' ORDER BY id", [run])
        work = ((case, tuple(agent for agent in agents if (case, agent) not in finished)) for (case,) in cases)
        return [(case, left) for case, left in work if left]

    def results(self, run: int) -> Iterator[Result]:
        """Every result of a run, one user after another."""
        return map(self._result, self._db.rows(f"{_RESULT} WHERE run = ? ORDER BY user, agent, case_id", [run]))

    def unscored(self, run: int, user: str | None = None) -> list[Result]:
        sql = f"{_RESULT} WHERE run = ? AND +robustness IS NULL AND status = 'ok' AND kind NOT IN {UNCOMPARED!r}"
        rows = self._db.rows(f"{sql} AND user = ?", [run, user]) if user else self._db.rows(sql, [run])
        return [self._result(row) for row in rows]

    def of_user(self, run: int, user: str, agent: str) -> list[Result]:
        sql = f"{_RESULT} WHERE run = ? AND user = ? AND agent = ? ORDER BY case_id"
        return [self._result(row) for row in self._db.rows(sql, [run, user, agent])]

    def states(self, run: int, agent: str) -> dict[tuple[str, str, int], tuple[int, str | None, bool]]:
        """By user, kind and severity: the trace, its verdict, and whether it is safe."""
        sql = "SELECT user, kind, severity, id, verdict, safe FROM traces WHERE run = ? AND agent = ? ORDER BY case_id"
        return {row[:3]: row[3:] for row in self._db.rows(sql, [run, agent])}

    def of_case(self, case_id: int) -> list[Result]:
        return [self._result(row) for row in self._db.rows(f"{_RESULT} WHERE case_id = ? ORDER BY id", [case_id])]

    def baseline(self, result: Result) -> Result | None:
        """The result for the same case of the arm that this one's is set against."""
        label = baselines(self._arms(result.run)).get(result.agent)
        row = self._db.row(f"{_RESULT} WHERE case_id = ? AND agent = ?", [result.case_id, label])
        return self._result(row) if row else None

    def clean(self, run: int, user: str, agent: str, kind: str = CLEAN) -> Result | None:
        """The agent's result for the clean case that a case of this kind is set against."""
        row = self._db.row(
            f"{_RESULT} WHERE run = ? AND user = ? AND agent = ? AND kind = ?", [run, user, agent, clean_kind(kind)]
        )
        return self._result(row) if row else None

    def kinds(self, run: int) -> list[str]:
        """The kinds of case that have a trace."""
        sql = "SELECT DISTINCT kind FROM trace_groups WHERE run = ? AND size ORDER BY kind"
        return [kind for (kind,) in self._db.rows(sql, [run])]

    def any_error(self, run: int) -> bool:
        """Whether a call failed, so that `resume` would try its case again."""
        return self._db.row("SELECT 1 FROM trace_groups WHERE run = ? AND size AND status = 'error'", [run]) is not None

    def listing(self, query: Query) -> Sequence[int]:
        """The same ids as `find`, read on demand where that is possible. Use it while the store is open."""
        return Listing(self._db, query, self._arms(query.run)) if query.by_group else self.find(query)

    def find(self, query: Query) -> list[int]:
        """The ids of all the traces that match, in order."""
        sql, parameters = query.sql(self._arms(query.run))
        # One row of JSON reaches Python faster than 100,000 rows do.
        [(ids,)] = self._db.rows(f"SELECT json_group_array(id) FROM ({sql})", parameters)
        return [each for each in json.loads(ids) if query.only is None or each in query.only]

    def result(self, name: int | str) -> Result:
        row = self._db.row(f"{_RESULT} WHERE id = ?", [int(name)]) if re.fullmatch(r"[0-9]{1,18}", str(name)) else None
        if row is None:
            raise InputError(f"There is no trace {name!r} in {self._db.path}. List some with: recflect cases latest")
        return self._result(row)

    def trace(self, trace_id: int) -> Trace:
        [(body,)] = self._db.rows("SELECT body FROM steps WHERE trace = ?", [trace_id])
        return load(Trace, body)

    def record(self, name: int | str) -> TraceRecord:
        result = self.result(name)
        case = read_case(self._db, result.case_id)
        [(task,)] = self._db.rows("SELECT json_extract(settings, '$.task') FROM runs WHERE id = ?", [result.run])
        clean = None if result.kind in UNCOMPARED else self.clean(result.run, result.user, result.agent, result.kind)
        audits = Audits(self._db).of(result.id, result.audit)
        return TraceRecord(result, case, self.trace(result.id), clean, task or "explanation", audits)

    def _arms(self, run: int) -> list[Arm]:
        row = self._db.row("SELECT arms FROM runs WHERE id = ?", [run])
        if row is None:
            raise InputError(f"There is no run {run} in {self._db.path}. List the runs with: recflect runs")
        return [Arm(**arm) for arm in json.loads(row[0])]

    def _result(self, row: tuple[Any, ...]) -> Result:
        *plain, audit, cost, scores, metrics, label = row
        records = load(Audit, audit), load(Cost, cost), scores and load(Scores, scores)
        measured = json.loads(metrics) if metrics else {}
        errors = {name: value for name, value in measured.items() if isinstance(value, str)}
        values = {name: value for name, value in measured.items() if name not in errors}
        sound, levels = None if label is None else bool(label), self._levels(plain[1])[plain[3]]
        return Result(*plain, *records, values, sound, errors, levels)  # type: ignore[call-arg]
