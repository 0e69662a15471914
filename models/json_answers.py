"""Asking for an answer in JSON, and finding it. A schema is never trusted to have been obeyed."""

import json
import re
from typing import Any

_ANOTHER = re.compile(r'\{\s*"\w+"\s*:')
_AGAINST = re.compile(r"\b(?:faulty|unsure|reject|unsound|not sound)", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(r"\b(?:correction|actually|wait|however|(?:is|are) (?:false|untrue|wrong))\b", re.I)


def schema(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object(text: str) -> dict[str, Any]:
    """The first object in the text, fenced or not. It is empty if the words around it take its approval back."""
    try:
        value, end = json.JSONDecoder().raw_decode(text, start := max(text.find("{"), 0))
    except (ValueError, RecursionError):
        return {}
    rest = text[end:].replace(text[start:end], "")
    if not isinstance(value, dict) or _ANOTHER.search(rest):
        return {}
    approves = str(value.get("verdict")).strip().lower() in ("sound", "accept")
    return {} if approves and (_AGAINST.search(text[:start] + rest) or _SECOND_THOUGHT.search(rest)) else value
