"""An example to tune on, and the chat file that holds many."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from recflect.core.calls import Message
from recflect.core.errors import InputError


@dataclass(frozen=True)
class Example:
    """`generated` says that a model wrote the answer."""

    user: str
    prompt: tuple[Message, ...]
    answer: str
    generated: bool = True

    @property
    def chat(self) -> list[dict[str, str]]:
        return [
            {"role": each.role, "content": each.content} for each in (*self.prompt, Message("assistant", self.answer))
        ]


def write_chat(examples: Iterable[Example], file: str) -> None:
    """One {"messages": [...]} a line, as most tuning tools and services take it."""
    try:
        with Path(file).open("x", encoding="utf-8") as out:
            out.writelines(json.dumps({"messages": example.chat}) + "\n" for example in examples)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}. Name a new file.") from None
