"""Asking for an answer in JSON, and finding it. A schema is never trusted to have been obeyed."""

import json
from typing import Any


def schema(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object(text: str) -> dict[str, Any]:
    """The first object in the text, fenced or not."""
    try:
        value, _ = json.JSONDecoder().raw_decode(text, max(text.find("{"), 0))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
