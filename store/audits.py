"""What is said of a text beside its run's own audit: other checkers' audits, people's labels, the auditor's exam."""

from collections.abc import Iterable

from recflect.core.audit import Audit, Exam
from recflect.core.codec import dump, load
from recflect.store.database import Database


class Audits:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, trace_id: int, audit: Audit) -> None:
        """Store an audit, in place of that auditor's old one. The figures of the trace's run do not change."""
        if audit.checker:
            with self._db.writing() as db:
                db.execute("REPLACE INTO audits VALUES (?, ?, ?)", [trace_id, audit.auditor, dump(audit, False)])

    def of(self, trace_id: int, own: Audit) -> tuple[Audit, ...]:
        """A trace's audits with their judges' calls, the run's `own` first."""
        rows = self._db.rows("SELECT checker, body FROM audits WHERE trace = ? ORDER BY rowid", [trace_id])
        return tuple({own.auditor: own, **{checker: load(Audit, body) for checker, body in rows}}.values())

    def label(self, trace_ids: Iterable[int], sound: bool | None) -> None:
        """Label these traces. None takes a label back. Lists go by the label, where there is one."""
        with self._db.writing() as db:
            for trace_id in trace_ids:
                for (body,) in list(self._db.rows("SELECT audit FROM details WHERE trace = ?", [trace_id])):
                    audit = load(Audit, body).labelled(sound)
                    values = [sound, audit.verdict, audit.safe, audit.outcome, trace_id]
                    db.execute("UPDATE traces SET label = ?, verdict = ?, safe = ?, outcome = ? WHERE id = ?", values)
                sql = "UPDATE runs SET revision = revision + 1 WHERE id = (SELECT run FROM traces WHERE id = ?)"
                db.execute(sql, [trace_id])

    def exam(self, run: int) -> Exam | None:
        [(body,)] = self._db.rows("SELECT exam FROM runs WHERE id = ?", [run])
        return load(Exam, body) if body else None

    def save_exam(self, run: int, exam: Exam) -> None:
        with self._db.writing() as db:
            db.execute("UPDATE runs SET exam = ?, revision = revision + 1 WHERE id = ?", [dump(exam), run])
