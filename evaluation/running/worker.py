"""What is done with one case: it is written, audited and measured. The same code runs here and on a Ray worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

from recflect.agents.specs import resolve_agent
from recflect.agents.tasks import TASKS
from recflect.checks.judge import Judge
from recflect.core.audit import Audit
from recflect.core.cache import ReplyCache
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.telemetry import refuse_obsolete_tracing
from recflect.core.trace import Trace
from recflect.evaluation.auditing.audit import audit
from recflect.evaluation.metrics.against_case import against_case
from recflect.evaluation.metrics.measuring import Measured, Measurer
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.serving import Explanation, explain
from recflect.evaluation.writing.write import Agent, case_identity, write
from recflect.models.caller import Caller
from recflect.models.session import Models
from recflect.prompts.pack import Pack


@dataclass(frozen=True)
class Finished:
    """One arm's work on one case, ready to be stored."""

    label: str
    trace: Trace
    audit: Audit
    measured: Measured | None


class Worker:
    """Works on any number of cases at once, and stores nothing. No text is begun once the budget is spent."""

    def __init__(
        self, plan: Plan, models: Models, replies: ReplyCache | None, budget: Budget, progress: Progress
    ) -> None:
        self.plan, self.models, self.replies, self.budget = plan, models, replies, budget
        self._settings, self._progress = plan.settings, progress
        self.task = TASKS[plan.settings.task](plan.catalogue, plan.settings)
        self.agent: Callable[[str], Agent] = cache(self._agent)

    def caller(self, case: Case) -> Caller:
        """Agents that are given the same caller share their first draft."""
        return Caller(case_identity(self._settings.seed, case), self.replies)

    def judge(self, caller: Caller) -> Judge | None:
        return Judge(self.models.judge, caller) if self.models.judge else None

    async def write(self, case: Case, label: str, caller: Caller) -> Trace:
        self.budget.check()
        return await write(case, self.agent(label), caller, self._settings, partial(self._progress.step, label, case))

    async def finish(self, case: Case, label: str, trace: Trace, caller: Caller, measure: bool = True) -> Finished:
        """Audit and measure a trace. Through its `caller`, the judge is asked nothing that it was asked as a critic."""
        found = await audit(case, trace, self.task, self.judge(caller))
        if trace.status != "ok":
            return Finished(label, trace, found, None)
        measured = self._measurer.measure(trace.text, case) if measure else None
        return Finished(label, trace, against_case(found, trace.text, case), measured)

    async def explain(self, case: Case, until: float | None = None) -> Explanation:
        """The only arm's text for someone to read. `until` is a reading of `time.monotonic` that cuts it short."""
        self.budget.check()
        agent, judge = self.agent(self.plan.arms[0].label), self.judge(Caller("auditor", self.replies))
        return await explain(case, agent, self.caller(case), judge, self._settings, self._settings.prices, until)

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self._settings.metrics)

    def _agent(self, label: str) -> Agent:
        arm, models = next(arm for arm in self.plan.arms if arm.label == label), self.models
        spec, pack = (
            resolve_agent(arm.agent),
            Pack.from_document(arm.pack_name, self.plan.packs[arm.pack], self._settings.task),
        )
        if spec.reason or spec.own is not None:
            refuse_obsolete_tracing()
        roles = models.actors.get(arm.model), models.reflector, models.judge
        return Agent(arm.agent, spec, spec.pack_from(pack), self.task, *roles, self.budget.charge_own_agent)
