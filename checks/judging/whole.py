"""One call a text, for a capable model: it sees the history, and names the false statements."""

import json
from collections.abc import Sequence
from typing import Any

from recflect.checks.judge import Judge
from recflect.checks.judging.ruling import Ruling
from recflect.core.audit import Finding
from recflect.core.records import Columns, Inputs, Item, Row, Scale
from recflect.core.text import first_words, one_line, whole_characters
from recflect.models.json_answers import json_object, schema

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


async def ask_whole(judge: Judge, text: str, inputs: Inputs, doubts: Sequence[Finding]) -> Ruling:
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
    call = await judge.ask("whole", variables, _SCHEMA, EMBEDDED_TOKENS if judge.model.embedded else None)
    answer = json_object(call.reply.text) if call.reply.status == "ok" else {}
    verdict, statements = str(answer.get("verdict")).strip().lower(), answer.get("false_statements") or []
    numbers = answer.get("cited") if isinstance(answer.get("cited"), list) else []
    rows = {each - 1 for each in numbers or () if type(each) is int and 0 < each <= len(inputs.history)}
    faults = [_fault(each, text, inputs) for each in statements] if isinstance(statements, list) else [None]
    if verdict == "faulty" and any(faults):
        return Ruling(list(filter(None, faults)), rows, [call])
    if verdict == "sound" and not faults:
        return Ruling([], rows, [call])
    if verdict == "unsure":
        cause = "The judge could not tell."
    elif verdict == "faulty":
        cause = "The judge called it faulty, but quoted no words that are in the text."
    else:
        cause = (
            f"The judge's call failed: {call.reply.error}"
            if call.reply.error
            else "The judge's answer could not be read."
        )
    return Ruling([*doubts, Finding("judge-unsure", cause, "unsure")], set(), [call])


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
