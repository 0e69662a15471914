"""What is asked of a model, and the one method that every model has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from recflect.core.calls import Message, Reply


@dataclass(frozen=True, slots=True)
class Request:
    """With `on_text` the reply is streamed, and it gets the whole text so far each time that grows."""

    messages: tuple[Message, ...]
    temperature: float
    seed: int
    schema: Mapping[str, object] | None = None
    on_text: Callable[[str], None] | None = None
    max_tokens: int | None = None
    probabilities: bool = False  # of the first token


class Model(Protocol):
    """`identity` covers whatever, besides the request, decides the reply."""

    name: str
    identity: str
    embedded: bool

    async def complete(self, request: Request) -> Reply: ...
