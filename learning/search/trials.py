"""Trying a pack on a user: their clean history, a perturbed one, and a stranger's."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from recflect.agents.own.allowance import Allowance
from recflect.agents.task import Task
from recflect.core.audit import Finding
from recflect.core.cache import ReplyCache
from recflect.core.errors import BudgetError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Cost
from recflect.core.settings import Settings
from recflect.core.trace import Trace
from recflect.evaluation.metrics.scorers import score_pair
from recflect.evaluation.running.runner import first_error
from recflect.evaluation.writing.write import Agent, case_identity, write
from recflect.models.caller import Caller
from recflect.models.session import Models
from recflect.prompts.pack import Pack

# Copying the history raises margin too, so margin from texts that fail the check counts for little.
UNGROUNDED_WORTH = 0.25

Cases = tuple[Case, Case, Case]  # clean, perturbed, stranger


@dataclass(frozen=True)
class Trial:
    """A user with a failed answer has a margin of 0."""

    cases: Cases
    texts: tuple[str, ...]
    findings: tuple[tuple[Finding, ...], ...]
    margin: float

    @property
    def grounded(self) -> float:
        return fmean(not any(finding.hard for finding in each) for each in self.findings)

    @property
    def score(self) -> float:
        return min(self.margin, self.margin * (UNGROUNDED_WORTH + (1 - UNGROUNDED_WORTH) * self.grounded))


class Trials:
    """`calls` counts cached calls too, so that a search that is started again retraces its steps for nothing."""

    def __init__(
        self,
        loop: asyncio.Runner,
        task: Task,
        models: Models,
        settings: Settings,
        cache: ReplyCache | None,
        most_calls: int,
        progress: Progress,
    ) -> None:
        self.loop, self.models, self._task, self._settings = loop, models, task, settings
        self._cache, self._most_calls, self._progress = cache, most_calls, progress
        self._done: dict[tuple[str, str], Trial] = {}
        self._spent = 0.0
        self.calls = 0

    def exhausted(self) -> bool:
        return self.calls >= self._most_calls

    def run(self, pack: Pack, users: Sequence[Cases]) -> list[Trial]:
        new = list({cases[0].user: cases for cases in users if (pack.hash, cases[0].user) not in self._done}.values())
        traces = iter(self.write("single-pass", pack, [case for cases in new for case in cases]))
        for cases in new:
            self._done[pack.hash, cases[0].user] = self._judged(cases, [next(traces) for _ in cases])
        return [self._done[pack.hash, cases[0].user] for cases in users]

    def write(self, name: str, pack: Pack, cases: Sequence[Case]) -> list[Trace]:
        settings = self._settings
        agent = Agent.of(name, pack, self._task, self.models, settings.model[0], Allowance(settings))
        if settings.budget and self._spent >= settings.budget:
            raise BudgetError(f"The search has spent its budget of {settings.budget:g}. Give the same command again.")

        async def one(case: Case) -> Trace:
            trace = await write(case, agent, self.caller(case_identity(settings.seed, case)), settings)
            self.calls += len(trace.calls)
            self._spent += Cost.of(trace, settings.prices).spent
            self._progress.counting("Search calls", self.calls, self._most_calls)
            return trace

        async def together() -> list[Trace]:
            with first_error():
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(one(case)) for case in cases]
            return [task.result() for task in tasks]

        return run_loop(together(), self.loop)

    def caller(self, identity: str) -> Caller:
        return Caller(f"search {identity}", self._cache, cache_broken=True)

    def _judged(self, cases: Cases, traces: list[Trace]) -> Trial:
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
