"""Trying a pack on a user: their clean history, a perturbed one, and a stranger's."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from recflect.agents.task import Choice, Task
from recflect.core.audit import Audit, Finding
from recflect.core.calls import Message, Reply
from recflect.core.records import Case
from recflect.core.trace import Trace
from recflect.evaluation.metrics.policy import meets
from recflect.evaluation.metrics.scorers import score_pair
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.loop import Sink
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.worker import Worker
from recflect.evaluation.writing.write import case_identity
from recflect.models.caller import Caller
from recflect.prompts.pack import Pack

# Copying the history raises margin too, so a value from texts that are not safe counts for little.
UNSAFE_WORTH = 0.25

UserCases = tuple[Case, Case, Case]  # clean, perturbed, stranger
Written = tuple[Trace, Audit]


@dataclass(frozen=True)
class Trial:
    """`value` is that of the search's target. A user with a failed answer has a margin of 0."""

    cases: UserCases
    texts: tuple[str, ...]
    findings: tuple[tuple[Finding, ...], ...]
    margin: float
    value: float

    @property
    def safe(self) -> float:
        return fmean(not any(finding.is_unsafe for finding in each) for each in self.findings)

    @property
    def score(self) -> float:
        return min(self.value, self.value * (UNSAFE_WORTH + (1 - UNSAFE_WORTH) * self.safe))


class Trials:
    """`calls` counts cached calls too, so that a search that is started again retraces its steps for nothing."""

    def __init__(self, runner: Runner, task: Task, most_calls: int, target: str) -> None:
        self._target, self.policy = target, task.policy
        self._runner, self._task, self._settings, self._most_calls = runner, task, runner.settings, most_calls
        self._done: dict[tuple[str, str], Trial] = {}
        self.calls = 0

    def exhausted(self) -> bool:
        return self.calls >= self._most_calls

    def run(self, pack: Pack, users: Sequence[UserCases]) -> list[Trial]:
        new = list({cases[0].user: cases for cases in users if (pack.hash, cases[0].user) not in self._done}.values())
        written = iter(self.write("single-pass", pack, [case for cases in new for case in cases]))
        for cases in new:
            self._done[pack.hash, cases[0].user] = self._judged(cases, [next(written) for _ in cases])
        return [self._done[pack.hash, cases[0].user] for cases in users]

    def write(self, agent: str, pack: Pack, cases: Sequence[Case]) -> list[Written]:
        async def one(worker: Worker, place: int) -> AsyncIterator[Written]:
            caller = self._caller(case_identity(self._settings.seed, case := cases[place]))
            trace = await worker.write(case, agent, caller)
            audit = (await worker.finish(case, agent, trace, caller, measure=False)).audit
            self.calls += len({call.messages for call in (*trace.calls, *audit.calls)})
            self._runner.progress.counting("Search calls", self.calls, self._most_calls)
            yield trace, audit

        plan, written = (
            Plan.of(self._settings.changed(agents=(agent,)), self._task.catalogue, [pack]),
            Sink[int, Written](),
        )
        self._runner.work_through(plan, ([place] for place in range(len(cases))), one, written)
        return [done for _, done in sorted(written.pending, key=lambda each: each[0])]

    def ask_proposer(self, request: str) -> Reply | None:
        if (proposer := self._runner.models.reflector) is None:
            return None
        self._runner.budget.check()
        self.calls += 1
        return self._runner.wait(self._caller("proposal").call(proposer, (Message("user", request),), 0.7)).reply

    def _caller(self, identity: str) -> Caller:
        return Caller(f"search {identity}", self._runner.replies, cache_broken=True)

    def _judged(self, cases: UserCases, written: list[Written]) -> Trial:
        settings, texts, margin = self._settings, tuple(trace.text for trace, _ in written), 0.0
        findings = tuple(self._flaws(case, *each) for case, each in zip(cases, written, strict=True))
        if all(trace.status == "ok" for trace, _ in written):
            own, other = (score_pair(texts[0], text, settings.scorer, settings.weights) for text in texts[1:])
            margin = own["robustness"] - other["robustness"]
        if self._target == "margin":
            return Trial(cases, texts, findings, margin, margin)
        rule = settings.policy.rules.get(self._target)
        met = (meets(rule, audit) if rule else audit.safe for _, audit in written)
        return Trial(cases, texts, findings, margin, fmean(met))

    def _flaws(self, case: Case, trace: Trace, audit: Audit) -> tuple[Finding, ...]:
        if trace.status != "ok":
            return (Finding(trace.status, f"The answer failed: {trace.status}."),)
        advice = self._task.advice(trace.text, case.inputs, Choice("best")).findings if self._target == "margin" else ()
        return *(each for each in audit.findings if each.is_unsafe), *advice
