"""The judge: a model that reads a finished text beside the user's data."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from recflect.checks.checker import Checker
from recflect.checks.criteria import TOKENS_A_CRITERION, criteria_prompt, criteria_schema, graded
from recflect.checks.facts import earlier_facts, facts, only_columns
from recflect.checks.judgement import EMBEDDED_TOKENS, FALSE_STATEMENTS, ROWS, TEXT, Judgement
from recflect.core.audit import Audit, Finding, Trust
from recflect.core.calls import Call, Message
from recflect.core.policy import NO_POLICY
from recflect.core.records import Inputs
from recflect.core.seeds import digest
from recflect.models.caller import Caller
from recflect.models.json_answers import json_object, schema
from recflect.models.request import Model
from recflect.prompts.files import read_templates
from recflect.prompts.pack import BUILT_IN, Pack

OLDER_ROWS = 30
NO_CRITERIA = NO_POLICY.criteria
_FIELDS = {
    "false_statements": FALSE_STATEMENTS,
    "cited": ROWS,
    "verdict": {**TEXT, "enum": ["sound", "faulty", "unsure"]},
}


@dataclass(frozen=True)
class Judge:
    """`trust` is what its exam allows it, and `columns` name the further columns that it may be sent."""

    model: Model
    caller: Caller
    trust: Trust
    columns: Collection[str] = ()

    async def settle(self, checker: Checker, text: str, inputs: Inputs) -> Audit:
        """Check the text, and have the judge read it."""
        audit = checker.check(text, inputs)
        identity = digest(audit.identity, self.model.identity)[:6]
        audit = replace(audit, checker=f"{audit.checker} + {judge_name(self.model)}", identity=identity)
        if not self.reads(audit):
            return audit
        shown, criteria = only_columns(inputs, self.columns), checker.criteria(text, inputs)
        judgement, call = await ask_judge(self.model, self.caller, text, shown, criteria)
        audit = judgement.applied(audit, self.trust, checker, text, inputs)
        audit = graded(audit, _answer(call).get("criteria"), criteria, self.trust, text, inputs)
        if judgement.verdict == "unsure" and audit.verdict != "faulty":
            is_unfit = any(each.kind == "style" for each in judgement.findings)
            cause = "The judge takes it for no explanation." if is_unfit else "The judge could not tell."
            cause = f"The judge's call failed: {call.reply.error}" if call.reply.error else cause
            audit = audit.with_findings([Finding("judge-unsure", cause, "unsure")])
        return replace(audit, calls=(call,))

    def reads(self, audit: Audit) -> bool:
        """A model on this machine is slow, and reads only what the check leaves open. A private row is never sent."""
        if not (self.trust.clears or self.trust.condemns) or audit.names_private_row:
            return False
        is_open = audit.verdict == "unsure" or any(each.kind == "ungraded" for each in audit.findings)
        return is_open or not self.model.embedded


def judge_name(model: Model) -> str:
    """It changes with the prompt, which is part of the checker's version."""
    return f"{model.name} ({judge_pack().hash[:4]})"


async def ask_judge(
    model: Model, caller: Caller, text: str, inputs: Inputs, criteria: Mapping[str, str] = NO_CRITERIA
) -> tuple[Judgement, Call]:
    most_tokens = EMBEDDED_TOKENS + TOKENS_A_CRITERION * len(criteria) if model.embedded else None
    messages, shape = judge_prompt(text, inputs, criteria), schema(**_FIELDS, **criteria_schema(criteria))
    answer = _answer(call := await caller.call(model, messages, 0.0, shape, max_tokens=most_tokens))
    judgement = Judgement.of(answer, text, inputs)
    agrees = str(answer.get("verdict")).strip().lower() == judgement.verdict
    return judgement if agrees or judgement.findings else Judgement("unsure"), call


def judge_prompt(text: str, inputs: Inputs, criteria: Mapping[str, str] = NO_CRITERIA) -> tuple[Message, ...]:
    quoted = json.dumps(text, ensure_ascii=False)
    system, asked = judge_pack().render(
        "judge", {"data": facts(inputs), "older": earlier_facts(text, inputs, OLDER_ROWS), "text": quoted}
    )
    return Message("system", f"{system.content}\n\n{criteria_prompt(criteria)}") if criteria else system, asked


def _answer(call: Call) -> dict[str, Any]:
    return json_object(call.reply.text) if call.reply.status == "ok" else {}


@cache
def judge_pack() -> Pack:
    return Pack("judge", read_templates(BUILT_IN / "judge"))
