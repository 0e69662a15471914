"""Telling a model's answer from its reasoning."""

from recflect.core.calls import Reply, Status
from recflect.core.text import whole_characters


def read_answer(content: str, reasoning: str, finish_reason: str | None) -> Reply:
    raw = whole_characters(content).replace("\x00", "\ufffd")
    thought, closed, answer = raw.rpartition("</think>")
    answer, opened, unfinished = answer.partition("<think>")
    if closed:
        reasoning += thought.replace("<think>", "")
    reasoning += unfinished
    status: Status = "ok"
    if opened or finish_reason in ("length", "content_filter"):
        status = "cut-off"
    elif not answer.strip():
        status = "empty"
    return Reply(status, answer.strip(), raw, whole_characters(reasoning).strip())
