"""Trying a pack on a user: their clean history, a perturbed one, and a stranger's."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from recflect.agents.task import Task
from recflect.core.audit import Finding
from recflect.core.calls import Message, Reply
from recflect.core.records import Case
from recflect.core.trace import Trace
from recflect.evaluation.metrics.scorers import score_pair
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.loop import Sink
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.worker import Worker
from recflect.evaluation.writing.write import case_identity
from recflect.models.caller import Caller
from recflect.prompts.pack import Pack

# Copying the history raises margin too, so margin from texts that are not safe counts for little.
UNSAFE_WORTH = 0.25

UserCases = tuple[Case, Case, Case]  # clean, perturbed, stranger


@dataclass(frozen=True)
class Trial:
    """A user with a failed answer has a margin of 0."""

    cases: UserCases
    texts: tuple[str, ...]
    findings: tuple[tuple[Finding, ...], ...]
    margin: float

    @property
    def safe(self) -> float:
        return fmean(not any(finding.is_unsafe for finding in each) for each in self.findings)

    @property
    def score(self) -> float:
        return min(self.margin, self.margin * (UNSAFE_WORTH + (1 - UNSAFE_WORTH) * self.safe))


class Trials:
    """`calls` counts cached calls too, so that a search that is started again retraces its steps for nothing."""

    def __init__(self, runner: Runner, task: Task, most_calls: int) -> None:
        self._runner, self._task, self._settings, self._most_calls = runner, task, runner.settings, most_calls
        self._done: dict[tuple[str, str], Trial] = {}
        self.calls = 0

    def exhausted(self) -> bool:
        return self.calls >= self._most_calls

    def run(self, pack: Pack, users: Sequence[UserCases]) -> list[Trial]:
        new = list({cases[0].user: cases for cases in users if (pack.hash, cases[0].user) not in self._done}.values())
        traces = iter(self.write("single-pass", pack, [case for cases in new for case in cases]))
        for cases in new:
            self._done[pack.hash, cases[0].user] = self._judged(cases, [next(traces) for _ in cases])
        return [self._done[pack.hash, cases[0].user] for cases in users]

    def write(self, agent: str, pack: Pack, cases: Sequence[Case]) -> list[Trace]:
        async def one(worker: Worker, place: int) -> AsyncIterator[Trace]:
            trace = await worker.write(
                cases[place], agent, self._caller(case_identity(self._settings.seed, cases[place]))
            )
            self.calls += len(trace.calls)
            self._runner.progress.counting("Search calls", self.calls, self._most_calls)
            yield trace

        plan, written = (
            Plan.of(self._settings.changed(agents=(agent,)), self._task.catalogue, [pack]),
            Sink[int, Trace](),
        )
        self._runner.work_through(plan, ([place] for place in range(len(cases))), one, written)
        return [trace for _, trace in sorted(written.pending, key=lambda each: each[0])]

    def ask_proposer(self, request: str) -> Reply | None:
        if (proposer := self._runner.models.reflector) is None:
            return None
        self._runner.budget.check()
        self.calls += 1
        return self._runner.wait(self._caller("proposal").call(proposer, (Message("user", request),), 0.7)).reply

    def _caller(self, identity: str) -> Caller:
        return Caller(f"search {identity}", self._runner.replies, cache_broken=True)

    def _judged(self, cases: UserCases, traces: list[Trace]) -> Trial:
        settings, texts = self._settings, tuple(trace.text for trace in traces)
        findings = tuple(
            self._task.flaws(trace.text, case.inputs, "best")
            if trace.status == "ok"
            else (Finding(trace.status, f"The answer failed: {trace.status}."),)
            for case, trace in zip(cases, traces, strict=True)
        )
        if any(trace.status != "ok" for trace in traces):
            return Trial(cases, texts, findings, 0.0)
        own, other = (score_pair(texts[0], text, settings.scorer, settings.weights)["robustness"] for text in texts[1:])
        return Trial(cases, texts, findings, own - other)
