"""A call to a model: what was sent, and what came."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["system", "user", "assistant"]
Status = Literal["ok", "cut-off", "empty", "filtered", "error"]

SYSTEM_ROLE = "system role"


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str


@dataclass(frozen=True, slots=True)
class Reply:
    """What a call brought. `text` is the answer alone; `raw` is what came.

    Token counts are None when the server gave none, and `output_tokens` includes `reasoning_tokens`.
    `refused` names what was left out of the request because the server does not take it: fields, or SYSTEM_ROLE.
    `at_limit` says that it was cut off by the run's `max_tokens`, so that a larger one may mend it.
    A reply that came in a batch is `unpaid` until a command has counted its cost.
    """

    status: Status
    text: str = ""
    raw: str = ""
    reasoning: str = ""
    error: str = ""
    warning: str = ""
    parameters: dict[str, object] = field(default_factory=dict)
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0
    reasoning_tokens: int | None = None
    refused: tuple[str, ...] = ()
    at_limit: bool = False
    unpaid: bool = False

    @property
    def answered(self) -> bool:
        """Whether the model wrote anything, and so is paid. An answer that the server aborted is."""
        return self.status != "error" or bool(self.raw or self.output_tokens)

    @property
    def reasoning_used_limit(self) -> bool:
        """Whether reasoning, shown or hidden, used up the tokens that the answer needed."""
        return self.at_limit and bool(self.reasoning or self.reasoning_tokens or not self.text)


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    messages: tuple[Message, ...]
    reply: Reply
    cached: bool = False
