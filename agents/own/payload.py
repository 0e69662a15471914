"""What an own agent is given, and what it may return."""

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from recflect.core.calls import Reply
from recflect.core.records import Inputs, Item
from recflect.models.answers import Answer, beside_content, ending_of, reply_of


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


def read_returned(answer: object) -> Reply:
    """Read a string, a model's message, or a dict's `text`, structured response or last message."""
    if isinstance(answer, Mapping):
        if "__interrupt__" in answer:
            raise TypeError("the graph stopped at an interrupt, and nobody is there to answer it")
        last = (answer.get("messages") or [None])[-1]
        if "text" in answer:
            answer = answer["text"]
        elif answer.get("structured_response") is not None:
            answer = _text_field(answer["structured_response"])
        else:
            answer = last if isinstance(last, AIMessage) else None
    if not isinstance(answer, str | AIMessage):
        raise TypeError('the agent must return a string, a model\'s message, or a dict with one under "text"')
    if getattr(answer, "tool_calls", None):
        raise TypeError("its last message calls a tool, and is no answer")
    return read_message(answer if isinstance(answer, AIMessage) else AIMessage(str(answer)))


def read_message(message: BaseMessage, about: Mapping[str, Any] | None = None) -> Reply:
    """As the reply to a built-in agent is read. `about` is what else LangChain says of it."""
    beside, ending = (
        beside_content(message.additional_kwargs),
        ending_of({**message.response_metadata, **(about or {})}),
    )
    return reply_of(Answer.of(str(message.text), beside, ending, {}), None)


def _text_field(response: Any) -> object:
    fields = asdict(response) if is_dataclass(response) else dict(response)  # type: ignore[arg-type]
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    if len(texts) == 1 and not any(isinstance(value, list | tuple) for value in fields.values()):
        return texts.popitem()[1]
    if named := texts.keys() & {"text", "explanation"}:
        return texts[max(named)]
    raise TypeError(f'the structured response has the fields {", ".join(fields)}. Call the one to show "text"')


def _item(item: Item) -> dict[str, object]:
    standard = {"title": item.name, "categories": list(item.categories), "attributes": list(item.attributes)}
    return {**dict(item.columns), "id": item.id, **standard}
