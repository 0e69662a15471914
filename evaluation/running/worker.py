"""What is done with one case: it is written, audited and measured. The same code runs here and on a Ray worker."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from recflect.agents.own.allowance import Allowance
from recflect.agents.tasks import TASKS
from recflect.core.audit import Audit
from recflect.core.cache import ReplyCache
from recflect.core.calls import Call
from recflect.core.records import Case, Catalogue
from recflect.core.runs import Arm
from recflect.core.settings import Settings
from recflect.core.trace import Step, Trace
from recflect.evaluation.auditing.audit import audit, judge_of
from recflect.evaluation.metrics.measuring import Measured, Measurer
from recflect.evaluation.writing.serving import Explanation, explain
from recflect.evaluation.writing.write import Agent, case_identity, write
from recflect.models.caller import Caller
from recflect.models.session import Models
from recflect.prompts.pack import Pack

OnStep = Callable[[str, Case, Step], None]  # with the arm's label

SPARE_CASES = 8  # for every 32 requests in flight


@dataclass(frozen=True)
class Plan:
    """All that a job's cases have in common. `packs` holds each pack's document, by its hash."""

    settings: Settings
    catalogue: Catalogue
    arms: Sequence[Arm]
    packs: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Finished:
    """One arm's work on one case, ready to be stored."""

    label: str
    trace: Trace
    audit: Audit
    measured: Measured | None

    @property
    def calls(self) -> tuple[Call, ...]:
        return *self.trace.calls, *self.audit.calls


class Worker(Protocol):
    """Works on any number of cases at once, and stores nothing. It takes `cases_at_once` to keep it busy."""

    cases_at_once: int

    async def ready(self) -> None:
        """Wait until it can take a case."""

    def traces(
        self, case: Case, labels: Sequence[str], on_step: OnStep, go_on: Callable[[], bool]
    ) -> AsyncIterator[Finished]:
        """Take the case through these arms, or as many as `go_on` allows."""

    async def explain(self, case: Case) -> Explanation:
        """The only arm's text and its audit, without the steps."""


class LocalWorker:
    """A worker in this process. `on_answer` gets the calls of the user's own agents."""

    def __init__(self, plan: Plan, models: Models, cache: ReplyCache | None, on_answer: Callable[[Call], None]) -> None:
        settings = self._settings = plan.settings
        self._models, self._cache = models, cache
        # At high concurrency, spare cases have the next request ready while others are checked and stored.
        self.cases_at_once = models.concurrency + models.concurrency // 32 * SPARE_CASES
        self._task, self._measurer = TASKS[settings.task](plan.catalogue, settings), Measurer(settings.metrics)
        self._agents = {
            arm.label: Agent.of(
                arm.agent,
                Pack.from_document(arm.pack_name, plan.packs[arm.pack], settings.task),
                self._task,
                models,
                arm.model,
                Allowance(settings, on_answer),
            )
            for arm in plan.arms
        }

    async def ready(self) -> None:
        pass

    async def traces(
        self, case: Case, labels: Sequence[str], on_step: OnStep, go_on: Callable[[], bool]
    ) -> AsyncIterator[Finished]:
        """The arms go one by one, to share the case's first draft and the server's prefix cache."""
        await asyncio.sleep(0)  # an agent with no model never waits, and Ctrl-C would not be heard
        settings = self._settings
        identity = case_identity(settings.seed, case)
        caller, judge = Caller(identity, self._cache), judge_of(self._models, self._cache, settings, identity)
        for label in labels:
            if not go_on():
                return
            trace = await write(case, self._agents[label], caller, settings, partial(on_step, label, case))
            audited = await audit(case, trace, self._task, judge)
            measured = self._measurer.measure(trace.text, case) if trace.status == "ok" else None
            yield Finished(label, trace, audited, measured)

    async def explain(self, case: Case) -> Explanation:
        settings, [agent] = self._settings, self._agents.values()
        caller = Caller(case_identity(settings.seed, case), self._cache)
        judge = judge_of(self._models, self._cache, settings)
        return replace(await explain(case, agent, caller, judge, settings, settings.prices), steps=())
