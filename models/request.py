"""What is asked of a model, and the one method that every model has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from recflect.core.trace import Message, Reply


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    temperature: float
    seed: int
    schema: Mapping[str, object] | None = None


class Model(Protocol):
    """`identity` covers whatever, besides the request, decides the reply."""

    name: str
    identity: str

    async def complete(self, request: Request) -> Reply: ...
