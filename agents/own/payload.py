"""What an own agent is given, and what it may return."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

from recflect.core.records import Inputs, Item
from recflect.core.text import whole_characters


def payload(inputs: Inputs, seed: int) -> dict[str, Any]:
    """The inputs as plain data. The user's further columns stand beside the standard keys, and never replace one."""
    history = [
        {**dict(row.columns), **_item(row.item), "rating": row.rating, "time": row.time, "review": row.review}
        for row in inputs.history
    ]
    return {
        "history": history,
        "item": {**_item(inputs.item), "rating": inputs.rating},
        "user": {**dict(inputs.profile), "id": inputs.user or None},
        "scale": [inputs.scale.low, inputs.scale.high],
        "seed": seed,
    }


def answer_text(answer: object) -> str:
    """The text of a string, of a model's message, or of a dict's `text` or last message."""
    if isinstance(answer, Mapping):
        if "__interrupt__" in answer:
            raise TypeError("the graph stopped at an interrupt, and nobody is there to answer it")
        last = (answer.get("messages") or [None])[-1]
        answer = answer.get("text", last if isinstance(last, AIMessage) else None)
    text = answer.text if isinstance(answer, AIMessage) else answer
    if not isinstance(text, str):
        raise TypeError('the agent must return a string, a model\'s message, or a dict with one under "text"')
    return whole_characters(str(text))


def _item(item: Item) -> dict[str, object]:
    standard = {"title": item.name, "categories": list(item.categories), "attributes": list(item.attributes)}
    return {**dict(item.columns), "id": item.id, **standard}
