"""What is asked of a model, and the one method that every model has."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from recflect.core.calls import Message, Reply


@dataclass(frozen=True, slots=True)
class Request:
    """One call, as the caller would have it sent.

    With `on_text` the reply is streamed, and it gets the whole text so far each time that grows. If the server refuses
    parts of the request, `recall` is asked for a stored reply to the request without them.
    """

    messages: tuple[Message, ...]
    temperature: float
    seed: int
    schema: Mapping[str, object] | None = None
    on_text: Callable[[str], None] | None = None
    max_tokens: int | None = None
    recall: Callable[[tuple[str, ...]], Awaitable[Reply | None]] | None = None


def without_system_role(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Put the system messages' text at the start of the first user message."""
    instructions = [message.content for message in messages if message.role == "system"]
    turns = [message for message in messages if message.role != "system"]
    if turns and turns[0].role == "user":
        instructions.append(turns.pop(0).content)
    return (Message("user", "\n\n".join(instructions)), *turns)


class Model(Protocol):
    """A model that can be called. `identity` covers whatever, besides the request, decides the reply."""

    name: str
    identity: str
    embedded: bool

    async def complete(self, request: Request) -> Reply: ...
