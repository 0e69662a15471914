"""The sink of a stored run: each finished trace is scored against its user's clean one, and committed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from recflect.core.audit import Audit
from recflect.core.errors import ModelError
from recflect.core.progress import Progress
from recflect.core.records import UNCOMPARED, Case, clean_kind
from recflect.core.runs import Cost, Result, Run
from recflect.core.trace import Scores, Trace
from recflect.evaluation.metrics.measuring import Scorer
from recflect.evaluation.running.loop import Sink
from recflect.store.store import Store, db_flag

if TYPE_CHECKING:
    from recflect.evaluation.running.worker import Finished

REMEMBERED = 512
TOKENS_FOR_REASONING = 8192


class Outstanding(NamedTuple):
    """A stored case, and the arms that have yet to do it. `written` has their work where it is only audited again.

    `previous` has the trace for the clean case, of each arm that starts from that.
    """

    case_id: int
    case: Case
    labels: tuple[str, ...]
    written: Mapping[str, tuple[Result, Trace]] = {}
    previous: Mapping[str, Trace | None] = {}


class Recorder(Sink[Outstanding, "Finished"]):
    def __init__(self, store: Store, run: Run, progress: Progress) -> None:
        super().__init__()
        self._store, self._run, self._progress = store, run, progress
        self._scorer, self._first_case = Scorer(run.settings), store.runs.first_case(run.id)
        self._recent: dict[tuple[str, str, str], tuple[Trace, Audit]] = {}

    def add(self, item: Outstanding, result: "Finished") -> None:
        super().add(item, result)
        if item.case_id == self._first_case and not item.written:
            self._require_room_to_answer(result)

    def flush(self) -> None:
        finished, self.pending = self.pending, []
        if finished:
            with self._store.transaction():
                for item, result in finished:
                    self.record(item, result)
        for _ in finished:
            self._progress.advanced()

    def is_stopped(self) -> bool:
        return self._store.runs.stop_requested(self._run.id)

    def record(self, item: Outstanding, done: "Finished") -> int:
        """Store the trace. Cases finish in any order, so a clean one scores those that were waiting for it."""
        case, trace, audit = item.case, done.trace, done.audit
        scores = None if case.kind in UNCOMPARED else self._score(case.user, done.label, case.kind, trace, audit)
        cost = Cost.of(trace, self._run.settings.prices, audit.calls)
        save = self._store.traces.save
        trace_id = save(self._run.id, item.case_id, case, done.label, trace, audit, cost, scores, done.measured)
        if case.kind == clean_kind(case.kind):
            self.catch_up(case.user)
        return trace_id

    def catch_up(self, user: str | None = None) -> None:
        traces = self._store.traces
        for result in traces.unscored(self._run.id, user):
            if scores := self._score(result.user, result.agent, result.kind, traces.trace(result.id), result.audit):
                traces.set_scores(result, scores)

    def _score(self, user: str, agent: str, kind: str, trace: Trace, audit: Audit) -> Scores | None:
        clean = self._clean(user, agent, clean_kind(kind)) if trace.status == "ok" else None
        return self._scorer.score(trace, audit, *clean) if clean else None

    def _clean(self, user: str, agent: str, kind: str) -> tuple[Trace, Audit] | None:
        """The agent's whole answer for the user's clean history. It is never written again, so it is remembered."""
        if (user, agent, kind) not in self._recent:
            clean = self._store.traces.clean(self._run.id, user, agent, kind)
            if clean is None or clean.status != "ok":
                return None
            if len(self._recent) >= REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[user, agent, kind] = self._store.traces.trace(clean.id), clean.audit
        return self._recent[user, agent, kind]

    def _require_room_to_answer(self, done: "Finished") -> None:
        """Stop a new run that has the default token limit, before its other cases are paid for and cut off too."""
        run, calls = self._run, (*done.trace.calls, *done.audit.calls)
        is_new = not run.done and run.planned > len(run.arms) and run.settings.max_tokens is None
        if is_new and any(call.reply.reasoning_used_limit for call in calls):
            raise ModelError(
                "Reasoning left no room for the answer in the first case, so the run has stopped. Go on with: "
                f"recflect resume {run.id} --max-tokens {TOKENS_FOR_REASONING}{db_flag(self._store.path)}"
            )
