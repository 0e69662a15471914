"""Having a judge or a reflector sit the exam, once for each model, server and prompt."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from recflect.agents.critique import ask_reflector
from recflect.agents.explanation.task import Explanation
from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.checks.judge import ask_judge, judge_name, judge_pack
from recflect.checks.judgement import Judgement
from recflect.core.audit import Exam
from recflect.core.cache import ReplyCache
from recflect.core.calls import Call
from recflect.core.errors import BatchWaiting, ModelError
from recflect.core.progress import Progress
from recflect.core.records import Catalogue
from recflect.core.seeds import digest
from recflect.core.trace import Step
from recflect.evaluation.auditing import exam
from recflect.evaluation.auditing.exam import Question
from recflect.models.caller import Caller, each_of
from recflect.models.request import Model
from recflect.prompts.pack import built_in_pack

Ask = Callable[[Question, Caller], Awaitable[tuple[Judgement | None, Call | None]]]


class Examiner:
    """`answers` holds what each model answered, and may start from an earlier examiner's.

    A model is measured against the `reader`. `before_call` may raise, to keep to a budget.
    """

    def __init__(
        self,
        reader: str,
        answers: Mapping[str, str],
        replies: ReplyCache | None,
        concurrency: int,
        before_call: Callable[[], None],
        progress: Progress,
    ) -> None:
        self._reader, self.answers = reader, dict(answers)
        self._caller = Caller("exam", replies, cache_broken=True)
        self._before_call, self._progress = before_call, progress
        self._slots, self._one_at_a_time = asyncio.Semaphore(concurrency), asyncio.Lock()
        self._waiting: set[str] = set()

    async def of_judge(self, model: Model) -> tuple[Exam, str]:
        """Its exam, and its answers."""

        async def ask(question: Question, caller: Caller) -> tuple[Judgement, Call]:
            return await ask_judge(model, caller, question.text, question.inputs)

        answers = await self._answers("judge", model, judge_pack().templates["judge"], ask)
        return exam.models_exam(judge_name(model), answers, self._reader), answers

    async def of_reflector(self, model: Model, template: str) -> Exam:
        async def ask(question: Question, caller: Caller) -> tuple[Judgement | None, Call | None]:
            draft = Step("reason", question.text)
            critique = await ask_reflector(exam_prompter(question, template), [draft], model, caller, 0.0)
            return critique.judgement, critique.call

        return exam.models_exam(model.name, await self._answers("reflector", model, template, ask), self._reader)

    async def _answers(self, role: str, model: Model, prompt: str, ask: Ask) -> str:
        if model.embedded and (known := exam.shipped(model.name, role, prompt)):
            return known
        key = f"{exam.sitting(model.name, role, prompt)} {digest(model.identity)[:8]}"
        if key not in self.answers:
            async with self._one_at_a_time:
                if key in self._waiting:
                    raise BatchWaiting
                if key not in self.answers:
                    try:
                        self.answers[key] = await self._sit(role, model, ask)
                    except BatchWaiting:
                        self._waiting.add(key)
                        raise
        return self.answers[key]

    async def _sit(self, role: str, model: Model, ask: Ask) -> str:
        problems, is_told = list[str](), False

        async def answer(question: Question) -> str:
            nonlocal is_told
            async with self._slots:
                self._before_call()
                judgement, call = await ask(question, self._caller)
            assert call
            if not (call.cached or is_told):
                is_told = True
                self._progress.note(
                    f"{model.name} sits an exam as {role}, of {exam.PARTS[0]} texts or more. This happens once."
                )
            if call.reply.status == "error" or call.reply.reasoning_used_limit:
                problems.append(call.reply.error or "no room for the answer after its reasoning. Raise --max-tokens")
                return exam.CALL_FAILED
            return judgement.verdict[0] if judgement else "u"

        answers = ""
        for end in exam.PARTS:
            answers += "".join(await each_of(map(answer, exam.questions()[len(answers) : end])))
            if 2 * len(problems) > len(answers):
                raise ModelError(
                    f"{model.name} could not sit its exam as {role}: most calls failed, with {problems[-1]}."
                )
            if exam.is_decided(answers, needs_both=role == "reflector"):
                break
        return answers


def exam_prompter(question: Question, template: str) -> Prompter:
    pack = built_in_pack().with_parent("natural").with_template("critique", template, "exam")
    task = Explanation(Catalogue(), exam.NO_STYLE)
    return Prompter(question.inputs, task, AGENTS["reflective"], pack, "keep", given=True)
