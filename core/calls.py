"""A call to a model: what was sent, and what came."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["system", "user", "assistant"]
Status = Literal["ok", "cut-off", "empty", "error"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` is the answer alone; `raw` is what came. Token counts are None when the server gave none.

    `first_tokens` are the likeliest first tokens with their probabilities, where they were asked for and given.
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
    first_tokens: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    messages: tuple[Message, ...]
    reply: Reply
    cached: bool = False
