"""What is asked of a model, and what every model has in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from recflect.core.calls import Call, Message, Reply
from recflect.core.options.models import ModelOptions
from recflect.models.endpoint import Endpoint

DEFAULT_TOKENS = {True: 160, False: 1024}  # by whether the model is embedded


@dataclass(frozen=True, slots=True)
class Request:
    """One call, as the caller would have it sent.

    With `on_text` the reply is streamed, and it gets the whole text so far each time that grows. If the server refuses
    parts of the request, `recall` is asked for a stored reply to the request without them. `key` is the cache's.
    """

    messages: tuple[Message, ...]
    temperature: float
    seed: int
    schema: Mapping[str, object] | None = None
    on_text: Callable[[str], None] | None = None
    max_tokens: int | None = None
    recall: Callable[[tuple[str, ...]], Awaitable[Reply | None]] | None = None
    key: str = ""


def without_system_role(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Put the system messages' text at the start of the first user message."""
    instructions = [message.content for message in messages if message.role == "system"]
    turns = [message for message in messages if message.role != "system"]
    if turns and turns[0].role == "user":
        instructions.append(turns.pop(0).content)
    return (Message("user", "\n\n".join(instructions)), *turns)


class Model(ABC):
    """A model that can be called. `identity` covers whatever, besides the request, decides the reply.

    `charge` is given every call that must be paid for.
    """

    def __init__(self, endpoint: Endpoint, settings: ModelOptions, charge: Callable[[Call], None]) -> None:
        self.name, self.embedded, self.charge = endpoint.model, endpoint.embedded, charge
        self._endpoint, self._settings = endpoint, settings
        self._max_tokens = settings.max_tokens or DEFAULT_TOKENS[endpoint.embedded]
        self._extra = settings.extra_fields(endpoint.model)
        self.identity = f"{endpoint.identity} {self._max_tokens}"
        if settings.frequency_penalty:
            self.identity += f" {settings.frequency_penalty}"
        if self._extra:
            self.identity += f" {json.dumps(self._extra, sort_keys=True)}"
        # Ollama knows only max_tokens, and OpenAI's newer models only max_completion_tokens.
        self._refused = {"max_tokens"} if endpoint.is_openai else set()

    def places(self, key: str) -> tuple[str, ...]:
        """Where in the cache a reply to this key may be."""
        return (key,)

    @abstractmethod
    async def complete(self, request: Request) -> Reply: ...

    def _parameters(self, request: Request, without: Collection[str]) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
        most = request.max_tokens or self._max_tokens
        fields: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed, limit: most}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self._settings.frequency_penalty:
            fields["frequency_penalty"] = self._settings.frequency_penalty
        if self._endpoint.embedded:
            fields["cache_prompt"] = not self._settings.exact
        return {name: value for name, value in fields.items() if name not in without} | self._extra
