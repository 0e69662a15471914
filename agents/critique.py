"""Asking the reflector about a draft, and reading what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AgentSpec
from recflect.agents.task import Advice, Task
from recflect.agents.verdicts import VERDICT_SCHEMA, read_verdict
from recflect.checks.judgement import EMBEDDED_TOKENS, FALSE_STATEMENTS, ROWS, TEXT, Judgement, quoted, row_places
from recflect.core.calls import Call
from recflect.core.records import Inputs
from recflect.core.trace import Decision, Step
from recflect.models.caller import Caller
from recflect.models.json_answers import json_object, schema
from recflect.models.request import Model
from recflect.prompts.pack import Pack

_SCHEMA = schema(
    false_statements=FALSE_STATEMENTS,
    cited=ROWS,
    weak_reasons={"type": "array", "items": schema(span=TEXT, rows=ROWS, why=TEXT)},
    cite_instead=ROWS,
    critique=TEXT,
    verdict={**TEXT, "enum": ["accept", "reject"]},
)


@dataclass(frozen=True)
class Critique:
    """`text` is in plain words. A typed answer that could be read also has a `judgement` of truth, and `advice`."""

    text: str = ""
    verdict: Decision | None = None
    call: Call | None = None
    judgement: Judgement | None = None
    advice: Advice | None = None

    def if_only_truth_counts(self) -> "Critique":
        is_about_the_reason = self.advice and self.advice.findings and self.judgement and not self.judgement.findings
        return replace(self, verdict="accept") if is_about_the_reason else self


def typed_critique(task: Task, spec: AgentSpec, pack: Pack) -> str:
    """The agent's critique template, if it asks which statements are false. Any other asks only for a verdict."""
    template = pack.templates.get(spec.critique or "", "")
    return template if task.proves and spec.check and "false_statements" in template else ""


async def ask_reflector(
    prompter: Prompter, steps: Sequence[Step], reflector: Model, caller: Caller, temperature: float
) -> Critique:
    messages, text, inputs = prompter.messages("reflect", steps), steps[-1].text, prompter.inputs
    if not typed_critique(prompter.task, prompter.spec, prompter.pack):
        call = await caller.call(reflector, messages, temperature, VERDICT_SCHEMA)
        verdict, said = read_verdict(call.reply)
        return Critique(said, verdict, call)
    most_tokens = EMBEDDED_TOKENS if reflector.embedded else None
    call = await caller.call(reflector, messages, temperature, _SCHEMA, max_tokens=most_tokens)
    (verdict, said), answer = read_verdict(call.reply), json_object(call.reply.text)
    if verdict == "unreadable":
        return Critique(said, verdict, call)
    return Critique(said, verdict, call, Judgement.of(answer, text, inputs), _advice(answer, text, inputs))


def _advice(answer: Mapping[str, Any], text: str, inputs: Inputs) -> Advice | None:
    """None if the answer does not weigh the reason, or objects only to words that the draft lacks."""
    if not isinstance(reasons := answer.get("weak_reasons"), list):
        return None
    weak = tuple(
        finding for each in reasons for finding in quoted(each, "why", "weak-reason", "unsteady", text, inputs)
    )
    return Advice(weak, row_places(answer.get("cite_instead"), inputs)) if weak or not reasons else None
