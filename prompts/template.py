"""The template language: Jinja, with lines such as `### user` that divide a file into chat messages."""

import re
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from recflect.core.calls import Message, Role
from recflect.core.errors import InputError

_HEADER = re.compile(r"^### +(.*?) *$", re.MULTILINE)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
# A pack is built anew from the store for each run and fork, and most of its messages are the built-in ones.
_compile = lru_cache(maxsize=1024)(_JINJA.from_string)


@dataclass(frozen=True)
class Part:
    role: Role
    template: Template
    file: str
    line: int


def parse(templates: Mapping[str, str], name: str, pack: str, including: tuple[str, ...] = ()) -> list[Part]:
    source = templates[name]
    file = f"{pack}/{name}.txt"
    headers = list(_HEADER.finditer(source))
    if not headers or _COMMENT.sub("", source[: headers[0].start()]).strip():
        raise InputError(f"{file}, line 1: text outside a message. Start with '### system' or '### user'.")
    parts: list[Part] = []
    for header, end in zip(headers, [each.start() for each in headers[1:]] + [len(source)], strict=True):
        line = source.count("\n", 0, header.start()) + 1
        where, body = f"{file}, line {line}", source[header.end() : end]
        if header[1].startswith("include "):
            other = header[1].removeprefix("include ").strip()
            if other not in templates or other in (*including, name) or body.strip():
                raise InputError(f"{where}: '### include' takes the name of another template, and no text.")
            parts += parse(templates, other, pack, (*including, name))
        elif header[1] in ("system", "user", "assistant"):
            try:
                parts.append(Part(cast(Role, header[1]), _compile(body), file, line))
            except TemplateSyntaxError as error:
                raise InputError(f"{file}, line {line + error.lineno - 1}: {error.message}") from None
        else:
            raise InputError(f"{where}: unknown role {header[1]!r}. Use system, user or assistant.")
    return parts


def render(parts: list[Part], variables: Mapping[str, object]) -> tuple[Message, ...]:
    """The file is divided before any value goes in, so data can neither start a message nor run as a template."""
    messages = []
    for part in parts:
        try:
            content = part.template.render(variables).strip()
        except Exception as error:  # a template is a small program, and may raise anything
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
            line = part.line + (frames[-1].lineno or 1 if frames else 1) - 1
            raise InputError(f"{part.file}, line {line}: {error}. The variables are: {', '.join(variables)}.") from None
        # Servers read "<|im_end|>" and its like as the end of a turn, wherever it stands.
        messages.append(Message(part.role, content.replace("<|", "< |")))
    return tuple(messages)


def sections(source: str) -> list[tuple[str, str]]:
    """Each header of a template, with the source under it."""
    pieces = _HEADER.split(source)
    return [(header, body.strip()) for header, body in zip(pieces[1::2], pieces[2::2], strict=True)]


def literal(text: str) -> str:
    """Template source that renders as exactly this text."""
    return re.sub(r"\{(?=[{%#]|$)|^#", lambda match: '{{ "' + match[0] + '" }}', text, flags=re.MULTILINE)
