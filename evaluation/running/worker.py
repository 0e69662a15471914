"""What is done with one case: it is written, audited and measured. The same code runs here and on a Ray worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from recflect.agents.critique import typed_critique
from recflect.agents.prompting import Prompter
from recflect.agents.refreshing import basis_of
from recflect.agents.specs import resolve_agent, spec_for_columns
from recflect.agents.tasks import TASKS
from recflect.checks.judge import Judge
from recflect.core.agent_names import AS_GIVEN, gets_previous_text
from recflect.core.audit import Audit, Exam, Trust
from recflect.core.cache import ReplyCache
from recflect.core.progress import Progress
from recflect.core.records import GIVEN, UNCOMPARED, Case
from recflect.core.telemetry import refuse_obsolete_tracing
from recflect.core.trace import Step, Trace
from recflect.evaluation.auditing.audit import audit
from recflect.evaluation.auditing.exam import auditors_exam
from recflect.evaluation.auditing.examiner import Examiner
from recflect.evaluation.metrics.against_case import against_case
from recflect.evaluation.metrics.measuring import Measured, Measurer
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.budget import Budget
from recflect.evaluation.running.serving import Explanation, explain
from recflect.evaluation.writing.write import Agent, OnStep, case_identity, write
from recflect.models.caller import Caller, each_of
from recflect.models.request import Model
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
        self,
        plan: Plan,
        models: Models,
        replies: ReplyCache | None,
        budget: Budget,
        progress: Progress,
        exam_replies: ReplyCache | None = None,
    ) -> None:
        self.plan, self.models, self.replies, self.budget = plan, models, replies, budget
        self._settings, self._progress = plan.settings, progress
        self.task = TASKS[plan.settings.task](plan.catalogue, plan.settings)
        self.agent: Callable[[str], Agent] = cache(self._agent)
        self.examiner = Examiner(
            plan.settings.reader, plan.exams, exam_replies, models.concurrency, budget.check, progress
        )
        self._arms, self._pack = {arm.label: arm for arm in plan.arms}, cache(self._stored_pack)
        self._columns = plan.settings.judge_columns or ()

    def caller(self, case: Case) -> Caller:
        """Agents that are given the same caller share their first draft."""
        return Caller(case_identity(self._settings.seed, case), self.replies)

    async def judge(self, case: Case, label: str, caller: Caller) -> Judge | None:
        """The run's judge, as far as its exam allows, and with the columns that this arm's prompt uses."""
        if not (model := self.models.judge):
            return None
        exam, _ = await self.examiner.of_judge(model)
        spec = spec_for_columns(self._arms[label].agent)
        prompter = Prompter(case.inputs, self.task, spec, self._pack(label), None, case.kind == GIVEN, self._columns)
        return Judge(model, caller, exam.trust or Trust(), prompter.columns)

    async def write(self, case: Case, label: str, caller: Caller, on_step: OnStep | None = None, **fork: Any) -> Trace:
        self.budget.check()
        on_step, agent = on_step or partial(self._progress.step, label, case), self.agent(label)
        is_critic = agent.needs_judge or (case.kind == GIVEN and agent.spec.refine)
        judge = await self.judge(case, label, caller) if is_critic else None
        trace = await write(case, agent, caller, self._settings, on_step, judge=judge, **fork)
        if not (gets_previous_text(agent.reference) and case.kind in UNCOMPARED and trace.status == "ok"):
            return trace
        review = trace.last_review if trace.steps[trace.kept].node != "cut" else None
        known = Audit.of(review.findings) if review else self.task.check(trace.text, case.inputs)
        return replace(trace, basis=basis_of(trace, known, case.inputs, self.task))

    async def write_after(self, clean: Trace | None, case: Case, label: str, caller: Caller) -> Trace:
        """Start from the text for the clean case, if there is one. If its call failed, this is tried again with it."""
        if clean and clean.status == "error":
            return clean.reused()
        if not (clean and clean.status == "ok"):
            return await self.write(case, label, caller)
        previous = Step("previous", clean.text, saved=clean.basis)
        return await self.write(case, label, caller, earlier=(previous,), start="reflect")

    async def finish(self, case: Case, label: str, trace: Trace, caller: Caller, measure: bool = True) -> Finished:
        """Audit and measure a trace. Through its `caller`, the judge is asked nothing that it was asked as a critic."""
        judge = await self.judge(case, label, caller) if trace.status != "error" else None
        found = await audit(case, trace, self.task, judge)
        if trace.status != "ok":
            return Finished(label, trace, found, None)
        measured = self._measurer.measure(trace.text, case) if measure else None
        return Finished(label, trace, against_case(found, trace.text, case), measured)

    async def explain(self, case: Case, until: float | None = None, previous: Step | None = None) -> Explanation:
        """The only arm's text for someone to read. `until` is a reading of `time.monotonic` that cuts it short."""
        self.budget.check()
        label, settings = self.plan.arms[0].label, self._settings
        judge = partial(self.judge, case, label, Caller("auditor", self.replies))
        return await explain(
            case, self.agent(label), self.caller(case), judge, settings, settings.prices, until, previous
        )

    async def sit_exams(self) -> Exam:
        """Have the judge and each reflector sit their exams, if they have not. Returns that of the run's auditor."""
        reflectors = filter(None, dict.fromkeys(map(self._examined, self._arms)))
        sitting = (self.examiner.of_reflector(*each) for each in reflectors)
        auditor, *of_reflectors = await each_of([self._auditors_exam(), *sitting])
        return replace(auditor, of_reflectors=tuple(of_reflectors))

    async def _auditors_exam(self) -> Exam:
        if not (model := self.models.judge):
            return auditors_exam(self._settings.reader)
        own, answers = await self.examiner.of_judge(model)
        together = auditors_exam(
            self._settings.reader, Judge(model, Caller("exam", None), own.trust or Trust()), answers
        )
        return replace(together, checker=f"{together.checker} + {own.checker}", of_judge=own)

    def _examined(self, label: str) -> tuple[Model, str] | None:
        """The arm's reflector and its prompt, if that is one to sit an exam with."""
        models, arm = self.models, self._arms[label]
        is_repair = models.judge and any(each.agent == AS_GIVEN for each in self.plan.arms)
        reflector = models.reflector or (None if is_repair else models.actors.get(arm.model))
        if not reflector:
            return None
        agent = self.agent(label)
        template = typed_critique(self.task, agent.spec, agent.pack)
        return (reflector, template) if template else None

    async def _trust(self, reflector: Model, template: str) -> Trust:
        return (await self.examiner.of_reflector(reflector, template)).trust or Trust()

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self._settings.metrics)

    def _agent(self, label: str) -> Agent:
        arm, models = self._arms[label], self.models
        spec = resolve_agent(arm.agent)
        if spec.reason or spec.own is not None:
            refuse_obsolete_tracing()
        pack, roles = spec.pack_from(self._pack(label)), (models.actors.get(arm.model), models.reflector)
        return Agent(arm.agent, spec, pack, self.task, *roles, self._columns, self._trust, self.budget.charge_own_agent)

    def _stored_pack(self, label: str) -> Pack:
        arm = self._arms[label]
        return Pack.from_document(arm.pack_name, self.plan.packs[arm.pack], self._settings.task)
