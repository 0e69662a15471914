"""Reading a server's error: whether it is about the key, the model, a field of the request, or this one prompt."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from recflect.core.calls import SYSTEM_ROLE, Message

Cause = Literal["key", "proxy", "address", "credit", "prompt", "bad-json", "rate", "passing", "unknown"]

_MOST_CHARACTERS_READ = 2_000
_ECHOES = ("messages", "model", "input", "prompt", "flagged_input", "failed_generation")
_ECHOED_MESSAGES = re.compile(r"""\bmessages\\*["']?\s*[:=]\s*\[""")

_TOO_LONG = re.compile(r"too long|too many tokens|context[ _-](length|size|window)|(request|payload) too large")
_FLAGGED = re.compile(r"flagged|moderat|content[ _](management )?(filter|polic)|usage polic|safety\b|guardrail|unsafe")
_KEY = re.compile(r"\bkey\b|api_?key|\btoken\b|credential|authenticat|authori[sz]|permission")
_BAD_KEY = re.compile(
    r"api[ _]key.{0,20}(not valid|invalid|expired)|(invalid|incorrect) api[ _]key|authentication failed|unauthori[sz]ed"
)
_NO_MODEL = re.compile(r"model\b.{0,120}(not found|not exist|decommissioned)|(invalid|unknown) model|model_not_found")
_SIGNS = {
    SYSTEM_ROLE: re.compile(
        r"\b(system|developer)\b.{0,40}(not (\w+ )?(supported|allowed|enabled)|unsupported)"
        r"|(not support|unsupported).{0,40}\bsystem\b|roles must alternate|only user and assistant"
    ),
    "response_format": re.compile(r"response[_ ]format|json_schema"),
    "temperature": re.compile(r"temperature"),
    "seed": re.compile(r"\bseed\b"),
    "frequency_penalty": re.compile(r"frequency_penalty"),
    "max_tokens": re.compile(r"max_completion_tokens|'max_tokens' is not supported"),
}
REFUSABLE = tuple(_SIGNS)


@dataclass(frozen=True)
class Refusal:
    """An error status and its body. `complaint` is the body in lower case, without any echo of the request."""

    status: int
    message: str
    complaint: str

    @classmethod
    def read(cls, status: int, text: str, messages: Sequence[Message], sent: Mapping[str, object]) -> "Refusal":
        message = complaint = text
        with suppress(ValueError, RecursionError):
            body = json.loads(text)
            message, complaint = _message(body), " ".join(_own_words(body, messages, sent))
        if complaint is text:
            complaint = _without_echo(text, messages)
        return cls(status, message, complaint[:_MOST_CHARACTERS_READ].lower())

    def cause(self, has_answered: bool) -> Cause:
        """`has_answered` says that the server has taken this key before, so that a 403 may be about the prompt."""
        status, said = self.status, self.complaint
        of_the_request = 400 <= status < 500 and status not in (401, 402, 407, 408, 409, 429)
        if status == 402 or "insufficient_quota" in said or "credit balance" in said:
            return "credit"
        if of_the_request and "json_validate_failed" in said:
            return "bad-json"
        if status == 413 or (status == 429 and "request too large" in said):
            return "prompt"
        if status == 401 or (status == 403 and _KEY.search(said) and "input" not in said):
            return "key"
        if of_the_request and _BAD_KEY.search(said):
            return "key"
        if of_the_request and status != 404 and (_TOO_LONG.search(said) or _FLAGGED.search(said)):
            return "prompt"
        if status == 403:
            return "unknown" if has_answered else "key"
        if status in (404, 405) or status < 400 or _NO_MODEL.search(said):
            return "address"
        return "unknown" if of_the_request else "rate" if status == 429 else "proxy" if status == 407 else "passing"

    def part_named(self, parts: Collection[str]) -> str | None:
        """The first of the request's parts that it names. A chat template with no system role may give a 500."""
        signs = {part: _SIGNS[part].search(self.complaint) for part in parts if part in _SIGNS}
        named = [(found.start(), part) for part, found in signs.items() if found]
        return next((part for _, part in sorted(named) if self.status < 500 or part == SYSTEM_ROLE), None)


def _message(body: Any) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    inner = (body[key] for key in ("error", "message", "detail") if isinstance(body, dict) and body.get(key))
    return _message(found) if (found := next(inner, None)) else str(body)


def _own_words(body: Any, messages: Sequence[Message], sent: Mapping[str, object]) -> list[str]:
    if isinstance(body, dict):
        body = [[key, value] for key, value in body.items() if key not in _ECHOES and sent.get(key, ...) != value]
    if isinstance(body, list):
        return [word for each in body for word in _own_words(each, messages, sent)]
    return [_without_echo(str(body), messages)]


def _without_echo(text: str, messages: Sequence[Message]) -> str:
    """Remove a quoted request or prompt, in which "temperature" or "too long" would pass for the complaint."""
    if echo := _ECHOED_MESSAGES.search(text):
        opening, closing = text.find("{", 0, echo.start()), text.rfind("}", echo.end())
        text = text[: echo.start() if opening < 0 else opening] + (text[closing:] if closing >= 0 else "")
    for message in messages:
        text = text.replace(message.content, "")
    return text
