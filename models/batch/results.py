"""Putting a batch's results into the reply cache. No line can replace a reply, or add one that was not asked for."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AIMessage

from recflect.core.calls import SYSTEM_ROLE, Reply
from recflect.core.text import one_line
from recflect.models.answers import Answer, beside_content, reply_of, with_message
from recflect.models.batch.requests import Ledger, asked_key, broken_key, refused_key
from recflect.models.refusals import Refusal


@dataclass
class Loaded:
    """Counts of lines. `broken` answers are cut off, empty or refused for good, and `failed` ones are asked again."""

    loaded: int = 0
    broken: int = 0
    failed: int = 0
    doubled: int = 0
    foreign: int = 0
    unreadable: int = 0
    causes: dict[str, int] = field(default_factory=dict)


def load_results(lines: Iterable[str], ledger: Ledger) -> Loaded:
    counts, causes = Counter[str](), Counter[str]()
    for line in filter(str.strip, lines):
        outcome, cause = _load(line, ledger)
        counts[outcome] += 1
        causes.update([cause] if cause else [])
    return Loaded(**counts, causes=dict(causes.most_common(3)))


def _load(line: str, ledger: Ledger) -> tuple[str, str]:
    """What became of the line, and why if it failed."""
    try:
        result = json.loads(line)
        custom_id, response = result["custom_id"], result.get("response") or {}
        status, body = response.get("status_code", 200), response.get("body")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return "unreadable", ""
    if not (response or result.get("error")):
        return "unreadable", ""
    if not (asked := ledger.get(asked_key(str(custom_id)))):
        return "foreign", ""
    key = custom_id.partition("-")[0]
    if ledger.get(key):
        return "doubled", ""
    reply = _reply(body, asked) if status == 200 and not result.get("error") else None
    if reply is None:
        refusal = Refusal.read(status if type(status) is int else 500, json.dumps(result.get("error") or body), (), {})
        problem = one_line(refusal.message, 300).rstrip(".")
        if refusal.cause(has_answered=True) != "prompt":
            # The words of an answer that could not be read refuse nothing.
            is_answer = isinstance(body, dict) and bool(body.get("choices"))
            if not is_answer and (part := refusal.part_named([*asked.parameters, SYSTEM_ROLE])):
                ledger.put(refused_key(asked.text, part), Reply("error", error=problem))
            return "failed", problem
        reply = Reply("error", error=f"status {status}: {problem}")
    elif reply.status == "error":
        return "failed", reply.error
    if reply.status != "ok" and ledger.get(broken_key(key)):
        return "doubled", ""
    reply = replace(reply, parameters=asked.parameters, refused=asked.refused, unpaid=reply.answered)
    ledger.put(key if reply.status == "ok" else broken_key(key), reply)
    return "loaded" if reply.status == "ok" else "broken", ""


def _reply(body: Any, asked: Reply) -> Reply | None:
    try:
        choice = with_message(body)["choices"][0]
        message, usage = choice["message"], body.get("usage") or {}
        text = AIMessage(message.get("content") or "").text  # it may be a list of parts
        answer = Answer.of(text, beside_content(message), choice.get("finish_reason"), usage)
        return reply_of(answer, "response_format" in asked.parameters)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        return None
