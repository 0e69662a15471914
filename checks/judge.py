"""The judge: a model that reads a text beside its history, and settles what the rules leave unsure."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from recflect.checks.checker import Checker, tidied
from recflect.core.audit import Audit, Finding
from recflect.core.calls import Message, Reply
from recflect.core.records import Columns, Inputs, Item, Row, Scale
from recflect.core.text import first_words, one_line, whole_characters
from recflect.models.caller import Caller
from recflect.models.json_answers import json_object, schema
from recflect.models.request import Model
from recflect.prompts.files import read_templates
from recflect.prompts.pack import BUILT_IN, Pack

RULES = (
    *("not-in-history", "disliked-as-liked", "liked-as-disliked", "wrong-rating", "wrong-category", "wrong-count"),
    *("wrong-order", "item-already-seen", "wrong-item", "invented-behaviour"),
)
WORDS_OF_A_CELL = 60
EMBEDDED_TOKENS = 400

_TEXT = {"type": "string"}
_SCHEMA = schema(
    false_statements={"type": "array", "items": schema(span=_TEXT, rule={**_TEXT, "enum": list(RULES)}, facts=_TEXT)},
    cited={"type": "array", "items": {"type": "integer"}},
    verdict={**_TEXT, "enum": ["sound", "faulty", "unsure"]},
)


@dataclass(frozen=True)
class Judge:
    model: Model
    caller: Caller

    @property
    def name(self) -> str:
        """It changes with the prompt, which is part of the checker's version."""
        return f"{self.model.name} ({_prompts().hash[:4]})"


async def settle(checker: Checker, judge: Judge, text: str, inputs: Inputs) -> Audit:
    """Check the text with the rules, and ask the judge if they are unsure of it."""
    audit = checker.check(text, inputs)
    name = f"{audit.checker} + {judge.name}"
    doubts = [each for each in audit.findings if each.kind == "unsure" and checker.judge_may_settle(each)]
    if audit.verdict != "unsure" or not doubts:
        return replace(audit, checker=name)
    most_tokens = EMBEDDED_TOKENS if judge.model.embedded else None
    call = await judge.caller.call(judge.model, judge_prompt(text, inputs), 0.0, _SCHEMA, max_tokens=most_tokens)
    findings, cited = _read_reply(call.reply, text, inputs, doubts)
    rows = tuple(sorted({*audit.rows, *cited}))
    kept = (each for each in audit.findings if each not in doubts and not (rows and each.rule == "no-evidence"))
    return Audit.of(
        tidied([*findings, *kept], text),
        rows=rows,
        cited=tuple(inputs.history[row].item.title for row in rows),
        cited_titles=tuple(sorted({*audit.cited_titles, *(inputs.history[row].item.name for row in rows)})),
        frame=audit.frame,
        language=audit.language,
        checker=name,
        calls=(call,),
    )


def judge_prompt(text: str, inputs: Inputs) -> tuple[Message, ...]:
    scale = inputs.scale
    variables = {
        "history": [_row(row, scale) for row in inputs.history],
        "item": _item(inputs.item),
        "profile": _columns(inputs.profile),
        "rated": any(row.rating is not None for row in inputs.history),
        "liked": f"{scale.low + 0.65 * (scale.high - scale.low):.3g}",
        "disliked": f"{scale.low + 0.45 * (scale.high - scale.low):.3g}",
        "text": json.dumps(text, ensure_ascii=False),
    }
    return _prompts().render("judge", variables)


@cache
def _prompts() -> Pack:
    return Pack("judge", read_templates(BUILT_IN / "judge"))


def _read_reply(reply: Reply, text: str, inputs: Inputs, doubts: Sequence[Finding]) -> tuple[list[Finding], set[int]]:
    """The findings that take the place of the rules' doubts, and the rows that the judge saw cited."""
    answer = json_object(reply.text) if reply.status == "ok" else {}
    verdict, statements = str(answer.get("verdict")).strip().lower(), answer.get("false_statements") or []
    numbers = answer.get("cited") if isinstance(answer.get("cited"), list) else []
    rows = {each - 1 for each in numbers or () if type(each) is int and 0 < each <= len(inputs.history)}
    faults = [_fault(each, text, inputs) for each in statements] if isinstance(statements, list) else [None]
    if verdict == "faulty" and any(faults):
        return list(filter(None, faults)), rows
    if verdict == "sound" and not faults:
        return [], rows
    if verdict == "unsure":
        cause = "The judge could not tell."
    elif verdict == "faulty":
        cause = "The judge called it faulty, but quoted no words that are in the text."
    elif reply.error:
        cause = f"The judge's call failed: {reply.error}"
    else:
        cause = "The judge's answer could not be read."
    return [*doubts, Finding("judge-unsure", cause, "unsure")], set()


def _fault(statement: Any, text: str, inputs: Inputs) -> Finding | None:
    span = statement.get("span") if isinstance(statement, dict) else None
    if not isinstance(span, str) or not span.strip() or span not in text:
        return None
    facts = one_line(whole_characters(str(statement.get("facts") or "The judge finds this false.")), 400)
    rows = tuple(index for index, row in enumerate(inputs.history) if row.item.name in facts)
    rule = statement.get("rule") if statement.get("rule") in RULES else "false-statement"
    return Finding(rule, facts, span=span, start=text.index(span), rows=rows)


def _item(item: Item) -> str:
    details = ", ".join(item.categories + item.attributes)
    return " ".join(
        filter(None, (json.dumps(item.title, ensure_ascii=False), details and f"({details})", _columns(item.columns)))
    )


def _row(row: Row, scale: Scale) -> str:
    review = (("review", row.review),) if row.review else ()
    return " ".join(filter(None, (_item(row.item), scale.show(row.rating), _columns(review + row.columns))))


def _columns(columns: Columns) -> str:
    cells = {name: first_words(value, WORDS_OF_A_CELL) for name, value in columns}
    return json.dumps(cells, ensure_ascii=False) if cells else ""
