"""Reading a reflector's verdict, a teacher's prediction and a pick."""

import re

from recflect.core.calls import Reply
from recflect.core.records import DISLIKE, LIKE
from recflect.core.text import whole_characters
from recflect.core.trace import Decision
from recflect.models.json_answers import json_object, schema

_VERDICTS: dict[str, Decision] = {"accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject"}
_PLAIN = re.compile(
    r"\W*(?:verdict\W+)?(accept|reject)(?:ed)?\**(?:$|\s*[\n.:,;–—-])\W*(?:critique\W+)?(.*)", re.I | re.S
)


VERDICT_SCHEMA = schema(
    critique={"type": "string", "maxLength": 240}, verdict={"type": "string", "enum": ["accept", "reject"]}
)


PREDICTION_SCHEMA = schema(
    knowledge={"type": "string", "maxLength": 400}, prediction={"type": "string", "enum": [LIKE, DISLIKE]}
)


def choice_schema(count: int) -> dict[str, object]:
    return schema(best={"type": "integer", "enum": list(range(1, count + 1))})


def read_verdict(reply: Reply) -> tuple[Decision, str]:
    """The verdict and the critique."""
    if reply.status != "ok":
        return "unreadable", ""
    fields = json_object(reply.text)
    if fields:
        verdict = _VERDICTS.get(str(fields.get("verdict")).strip().lower(), "unreadable")
        return verdict, whole_characters(str(fields.get("critique") or "")).strip()
    if plain := _PLAIN.match(reply.text):
        return _VERDICTS[plain[1].lower()], plain[2].strip()
    return "unreadable", reply.text


def read_prediction(reply: Reply) -> tuple[str, str]:
    """A teacher's knowledge, and its prediction: empty if that can't be read."""
    fields = json_object(reply.text)
    prediction = str(fields.get("prediction")).strip().lower()
    knowledge = whole_characters(str(fields.get("knowledge") or "")).strip()
    return knowledge or reply.text, prediction if knowledge and prediction in (LIKE, DISLIKE) else ""


def read_choice(reply: Reply, count: int) -> int | None:
    """The index of the draft that was picked."""
    answer = str(json_object(reply.text).get("best", reply.text))
    numbers = set(re.findall(r"\d+", answer)) if reply.status == "ok" else set()
    choices = {str(index + 1): index for index in range(count)}
    return choices.get(numbers.pop()) if len(numbers) == 1 else None
