"""Asking for an answer in JSON, and finding it. A schema is never trusted to have been obeyed."""

import json
import re
from typing import Any

_ANOTHER = re.compile(r'\{\s*"\w+"\s*:')
_VERDICT = re.compile(r"\b(?:faulty|unsure|reject)", re.IGNORECASE)


def schema(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object(text: str) -> dict[str, Any]:
    """The first object in the text, fenced or not. It is empty if the text goes on to think better of it."""
    try:
        value, end = json.JSONDecoder().raw_decode(text, start := max(text.find("{"), 0))
    except (ValueError, RecursionError):
        return {}
    said, rest = text[start:end], text[end:].replace(text[start:end], "")
    retracted = any(each.lower() not in said.lower() for each in _VERDICT.findall(rest)) or _ANOTHER.search(rest)
    return value if isinstance(value, dict) and not retracted else {}
