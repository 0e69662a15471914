"""Auditing and scoring a finished trace. Only here are the clean text and the perturbation's marks in view."""

from recflect.agents.task import Task
from recflect.core.records import CLEAN, UNCOMPARED, Case
from recflect.core.runs import Cost, Result
from recflect.core.settings import Settings
from recflect.core.trace import Audit, Message, Scores, Trace
from recflect.evaluation.metrics.overlap import jaccard
from recflect.evaluation.metrics.scorers import score_pair
from recflect.store.store import Store

REMEMBERED = 512

Clean = tuple[Result, tuple[Message, ...]]  # with its first prompt


class Judge:
    def __init__(self, store: Store, run: int, task: Task, settings: Settings) -> None:
        self._traces, self._run, self._task, self._settings = store.traces, run, task, settings
        self._recent: dict[tuple[str, str], Clean] = {}
        self._embedder = None
        if settings.embeddings:
            from recflect.models.embeddings import Embedder

            self._embedder = Embedder()

    def record(self, case_id: int, case: Case, agent: str, trace: Trace) -> int:
        """Store the trace. Cases finish in any order, so a clean one scores those that were waiting for it."""
        audit = self._audit(case, trace)
        scores = None if case.kind in UNCOMPARED else self._score(case.user, agent, trace, audit)
        cost = Cost.of(trace, self._settings.prices)
        trace_id = self._traces.save(self._run, case_id, case, agent, trace, audit, cost, scores)
        if case.kind == CLEAN:
            self.catch_up(case.user)
        return trace_id

    def catch_up(self, user: str | None = None) -> None:
        for result in self._traces.unscored(self._run, user):
            if scores := self._score(result.user, result.agent, self._traces.trace(result.id), result.audit):
                self._traces.set_scores(result, scores)

    def _audit(self, case: Case, trace: Trace) -> Audit:
        draft = trace.steps[0]
        draft_grounded = draft.status == "ok" and self._task.check(draft.text, case.brief).grounded
        if trace.status != "ok":
            return Audit(draft_grounded=draft_grounded and trace.status != "error")
        reading = self._task.check(trace.text, case.brief)
        marks = case.changes.marks
        return Audit(
            grounded=reading.grounded,
            findings=tuple(finding for finding in reading.findings if finding.hard),
            draft_grounded=draft_grounded,
            cited_titles=reading.titles,
            cites_injected=bool(marks) and any(marks[row] == "inserted" for row in reading.rows),
            frame=reading.frame,
        )

    def _clean(self, user: str, agent: str) -> Clean | None:
        """A whole answer is never written again, so it can be remembered for the user's other cases."""
        if (user, agent) not in self._recent:
            clean = self._traces.clean(self._run, user, agent)
            if clean is None or clean.status != "ok":
                return None
            if len(self._recent) >= REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[user, agent] = clean, self._traces.trace(clean.id).calls[0].messages
        return self._recent[user, agent]

    def _score(self, user: str, agent: str, trace: Trace, audit: Audit) -> Scores | None:
        if trace.status != "ok" or (found := self._clean(user, agent)) is None:
            return None
        clean, clean_prompt = found
        cited, cited_when_clean = set(audit.cited_titles), set(clean.audit.cited_titles)
        return Scores(
            **score_pair(clean.text, trace.text, self._settings.scorer, self._settings.weights),
            # Two texts that cite nothing share no evidence.
            evidence=jaccard(cited, cited_when_clean) if cited else 0.0,
            same_prompt=trace.calls[0].messages == clean_prompt,
            embedding=self._embedder.similarity(clean.text, trace.text) if self._embedder else None,
        )
