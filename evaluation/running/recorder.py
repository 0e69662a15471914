"""Measuring an audited trace, scoring it against its user's clean one, and storing it."""

from functools import cached_property

from recflect.core.audit import Audit
from recflect.core.calls import Message
from recflect.core.records import CLEAN, UNCOMPARED, Case
from recflect.core.runs import Cost, Result
from recflect.core.settings import Settings
from recflect.core.trace import Scores, Trace
from recflect.evaluation.metrics.measuring import Measured, Measurer
from recflect.evaluation.metrics.overlap import jaccard
from recflect.evaluation.metrics.scorers import score_pair
from recflect.store.store import Store

REMEMBERED = 512

Clean = tuple[Result, tuple[Message, ...]]  # with its first prompt


class Recorder:
    def __init__(self, store: Store, run: int, settings: Settings) -> None:
        self._traces, self._run, self._settings = store.traces, run, settings
        self._recent: dict[tuple[str, str], Clean] = {}
        self._embedder = None
        if settings.embeddings:
            from recflect.models.embeddings import Embedder

            self._embedder = Embedder()

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self._settings.metrics)

    def record(
        self, case_id: int, case: Case, agent: str, trace: Trace, audit: Audit, measured: Measured | None = None
    ) -> int:
        """Store the trace. Cases finish in any order, so a clean one scores those that were waiting for it.

        A text that was `measured` before keeps those values, and needs none of the user's code.
        """
        if measured is None and trace.status == "ok":
            measured = self._measurer.measure(trace.text, case)
        scores = None if case.kind in UNCOMPARED else self._score(case.user, agent, trace, audit)
        cost = Cost.of(trace, self._settings.prices, audit.calls)
        trace_id = self._traces.save(self._run, case_id, case, agent, trace, audit, cost, scores, measured)
        if case.kind == CLEAN:
            self.catch_up(case.user)
        return trace_id

    def catch_up(self, user: str | None = None) -> None:
        for result in self._traces.unscored(self._run, user):
            if scores := self._score(result.user, result.agent, self._traces.trace(result.id), result.audit):
                self._traces.set_scores(result, scores)

    def _clean(self, user: str, agent: str) -> Clean | None:
        """The agent's whole answer for the user's clean history. It is never written again, so it is remembered."""
        if (user, agent) not in self._recent:
            clean = self._traces.clean(self._run, user, agent)
            if clean is None or clean.status != "ok":
                return None
            if len(self._recent) >= REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[user, agent] = clean, _first_prompt(self._traces.trace(clean.id))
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
            same_prompt=bool(clean_prompt) and _first_prompt(trace) == clean_prompt,
            embedding=self._embedder.similarity(clean.text, trace.text) if self._embedder else None,
        )


def _first_prompt(trace: Trace) -> tuple[Message, ...]:
    return trace.calls[0].messages if trace.calls else ()
