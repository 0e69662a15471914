"""What a node of the user's graph returned: as text to read, and saved so that a fork can replay it."""

import base64
import json
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_openai_messages
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command
from pydantic import BaseModel

from recflect.core.errors import InputError
from recflect.core.text import whole_characters
from recflect.core.trace import Step

MOST_SAVED_BYTES = 200_000
_SERIALIZER = JsonPlusSerializer(allowed_msgpack_modules=True)


def readable(output: object) -> str:
    """A node's update as JSON."""
    update = output.update if isinstance(output, Command) else output
    try:
        text = json.dumps({} if update is None else update, ensure_ascii=False, indent=1, default=_plain)
    except (TypeError, ValueError):  # keys that JSON has no form for, or a cycle
        text = repr(update)
    return whole_characters(text[:MOST_SAVED_BYTES])


def saved(output: object) -> str:
    """A node's output in LangGraph's checkpoint format. Empty if it has none, is very large, or holds a secret."""
    try:
        kind, body = _SERIALIZER.dumps_typed(output)
    except (TypeError, ValueError):
        return ""
    fit = len(body) <= MOST_SAVED_BYTES and b"SecretStr" not in body
    return f"{kind} {base64.b64encode(body).decode()}" if fit else ""


def restored(step: Step) -> Any:
    kind, _, body = step.saved.partition(" ")
    return _SERIALIZER.loads_typed((kind, base64.b64decode(body)))


def edited(step: Step, text: str) -> Step:
    """The step as if its node had returned this JSON. A value that was left alone keeps its Python type."""
    try:
        wanted = json.loads(text)
    except ValueError as error:
        raise InputError(f"That is not JSON: {error}.") from None
    if not isinstance(wanted, dict):
        raise InputError('Write the update as a JSON object, such as {"text": "..."}.')
    output = restored(step)
    old = output.update if isinstance(output, Command) else output
    old = dict(old) if isinstance(old, dict | BaseModel) else {}
    same = {
        key: value for key, value in old.items() if key in wanted and json.loads(readable([value])) == [wanted[key]]
    }
    output = replace(output, update=wanted | same) if isinstance(output, Command) else wanted | same
    return Step("own", readable(output), name=step.name, saved=saved(output))


def _plain(value: object) -> object:
    if isinstance(value, BaseMessage):
        return convert_to_openai_messages(value)
    return dict(value) if isinstance(value, BaseModel) else repr(value)
