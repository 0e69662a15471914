"""Reading a completion: whether it is whole, and which part is the answer and which the reasoning."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from recflect.core.calls import Reply, Status
from recflect.core.text import one_line, whole_characters

MOST_ANSWER_CHARACTERS = 50_000
_MOST_OBJECTS_TRIED = 100
_MOST_TOKENS = 10**9

# Each server has its own words for `finish_reason`. One that is not known here may mean half an answer, so it fails.
_ENDINGS: dict[Status, str] = {
    "ok": "stop stopped eos eos_token eot end end_turn end_of_turn stop_sequence stop_token complete completed "
    "done finish finished normal tool_calls tool_use function_call none null",
    "cut-off": "length max_tokens max_length max_output_tokens model_length token_limit model_context_window_exceeded "
    "incomplete",
    "filtered": "content_filter content_filtered safety recitation sensitive refusal blocklist prohibited_content "
    "spii guardrail_intervened error_toxic",
}
_STATUS_OF = {word: status for status, words in _ENDINGS.items() for word in words.split()}
# Where servers and LangChain's classes say how an answer ended.
_ENDING_FIELDS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")

_THOUGHT = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|analysis|scratchpad)"
_OPENS = re.compile(
    rf"<{_THOUGHT}>|\[THINK]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis(?:<\|message\|>)?", re.I
)
_CLOSES = re.compile(
    rf"</{_THOUGHT}>|\[/THINK]|◁/think▷|<\|end_of_thought\|>|assistantfinal"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    re.I,
)
_WRAPPING = re.compile(r"<\|(?:return|end|(?:begin|end)_of_solution)\|>")


class Usage(NamedTuple):
    prompt: int | None = None
    output: int | None = None
    reasoning: int | None = None

    @classmethod
    def of(cls, *counts: object) -> "Usage":
        """From the prompt, completion, total and reasoning counts. Gemini's thinking shows only in the total."""
        prompt, output, total, reasoning = (n if isinstance(n, int) and 0 < n < _MOST_TOKENS else 0 for n in counts)
        hidden = max(total - prompt - output, 0) if prompt else 0
        return cls(prompt or None, output + hidden or None, reasoning or hidden or None)


class Answer(NamedTuple):
    text: str
    reasoning: str
    finish_reason: object
    usage: Usage

    @classmethod
    def of(cls, text: str, beside: Mapping[str, str], finish_reason: object, counts: Mapping[str, Any]) -> "Answer":
        """From a completion's content, what `beside_content` finds, and its `usage`."""
        usage = Usage.of(
            *(counts.get(f"{name}_tokens") for name in ("prompt", "completion", "total")),
            (counts.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        )
        ending = "refusal" if beside["refusal"] else finish_reason
        return cls(text or beside["refusal"], beside["reasoning"], ending, usage)


def beside_content(message: Mapping[str, Any]) -> dict[str, str]:
    found = {
        "reasoning": message.get("reasoning_content") or message.get("reasoning"),
        "refusal": message.get("refusal"),
    }
    return {name: text if isinstance(text, str) else "" for name, text in found.items()}


def ending_of(about: Mapping[str, Any]) -> object:
    """The `finish_reason`, in the words of whichever provider answered a LangChain model."""
    if about.get("status") in ("incomplete", "failed", "cancelled"):  # OpenAI's Responses API
        return (about.get("incomplete_details") or {}).get("reason") or about["status"]
    blocked = (about.get("prompt_feedback") or {}).get("block_reason")
    return "safety" if blocked else next(filter(None, map(about.get, _ENDING_FIELDS)), None)


def with_message(completion: Any) -> Any:
    """Gemini sends a filtered choice with no message."""
    if "finish_reason" in (choice := completion["choices"][0]) and not choice.get("message"):
        choice["message"] = {"role": "assistant", "content": ""}
    return completion


def reply_of(answer: Answer, schema: object) -> Reply:
    reply, usage = read_answer(answer.text, answer.reasoning, answer.finish_reason, schema), answer.usage
    return replace(
        reply,
        prompt_tokens=usage.prompt,
        output_tokens=usage.output,
        reasoning_tokens=usage.reasoning,
        at_limit=reply.status == "cut-off" and not reply.error,
    )


def read_answer(content: str, reasoning: str, finish_reason: object, schema: object) -> Reply:
    """With a `schema`, JSON that ends the reasoning stands in for a missing answer. Prose there never does."""
    raw, reasoning = (whole_characters(text).replace("\x00", "\ufffd") for text in (content, reasoning))
    *thoughts, rest = _CLOSES.split(raw)
    answer, *unfinished = _OPENS.split(rest)
    reasoning += "".join(_OPENS.sub("", each) for each in (*thoughts, *unfinished))
    answer, reasoning = _WRAPPING.sub("", answer).strip(), reasoning.strip()
    ending = one_line(str(finish_reason or "stop"), 60)
    status = _STATUS_OF.get(ending.lower().partition(":")[0].rpartition(".")[2], "error")
    if len(answer) > MOST_ANSWER_CHARACTERS:
        problem = f"the answer is longer than the limit of {MOST_ANSWER_CHARACTERS:,} characters"
        return Reply("cut-off", "", raw[:MOST_ANSWER_CHARACTERS], error=problem)
    if status == "error":
        return Reply(status, "", raw, reasoning, f"the server ended the answer with finish_reason {ending!r}")
    if status == "ok" and unfinished:
        status = "cut-off"
    elif status == "ok" and not answer:
        answer = _closing_json(reasoning[-MOST_ANSWER_CHARACTERS:]) if schema else ""
        status = "ok" if answer else "empty"
    return Reply(status, answer, raw, reasoning)


def _closing_json(text: str) -> str:
    """The JSON object that the text ends with, fenced or not. One that is followed by more thought is no answer."""
    text = text.rstrip("` \n")
    start = len(text)
    for _ in range(_MOST_OBJECTS_TRIED):
        if (start := text.rfind("{", 0, start)) < 0:
            break
        with suppress(ValueError, RecursionError):
            json.loads(text[start:])
            return text[start:]
    return ""
