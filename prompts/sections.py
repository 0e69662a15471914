"""Dividing a template's source into chat messages, at lines such as `### user`."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from recflect.core.errors import InputError

ROLES = ("system", "user", "assistant")
_OTHER_NAMES = ("human", "ai", "bot", "developer")
_AS_HEADING = "For a Markdown heading, write it inside {% raw %} and {% endraw %}."

_JINJA = re.compile(
    r"(\{#.*?(?:#\}|\Z))|\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\bendraw\s*[-+]?%\}|\Z)|\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)",
    re.DOTALL,
)
_HEADING = re.compile(r"^[ \t]*(?P<header>(?P<marks>#+)[ \t]*(?P<title>[^\s#](?:[^\n]*[^\s#])?)(?:[ \t]*#+)?)", re.M)
# Other ways to mark messages. They count only in a file that opens with one for `system`, and has no `###` header.
_LABELS = tuple(
    re.compile(rf"^[ \t]*(?P<header>{style.format('(?P<role>system|user|assistant)')})", re.I | re.M)
    for style in (r"#+[ \t]*{}:?(?=[ \t]*$)", r"{}:", r"\[{}\]")
)


@dataclass(frozen=True)
class Section:
    """`header` is a role, or "include NAME". `line` is where the body starts."""

    header: str
    body: str
    line: int


@dataclass(frozen=True)
class _Header:
    name: str
    place: re.Match[str]

    @property
    def exact(self) -> bool:
        return self.place["header"].split() == ["###", *self.name.split()]


def divide(source: str, file: str) -> list[Section]:
    """A source with no header is one user message. What could be read in two ways is refused."""
    text = without_jinja(source)

    def line(at: int) -> int:
        return text.count("\n", 0, at) + 1

    headers = list(_headers(text, file))
    if not any(header.place["marks"] == "###" for header in headers):
        headers = _labels(text) or headers
    if not headers:
        return [Section("user", source, 1)]
    if text[: headers[0].place.start()].strip():
        raise InputError(
            f"{file}, line 1: text outside a message, since line {line(headers[0].place.start())} starts the first. "
            f"Put '### system' or '### user' above it. {_AS_HEADING}"
        )
    for before, after in pairwise(headers):
        if before.name == after.name and not (before.exact and after.exact):
            doubtful = (before if after.exact else after).place
            raise InputError(
                f"{file}, line {line(doubtful.start())}: {doubtful['header']!r} may start a message or be a heading. "
                f"For a message, write '### {after.name}'. {_AS_HEADING}"
            )
    ends = [header.place.start("header") for header in headers[1:]] + [len(source)]
    return [
        Section(header.name, source[header.place.end() : end], line(header.place.end()))
        for header, end in zip(headers, ends, strict=True)
    ]


def without_jinja(source: str) -> str:
    """The source, with comments blanked and other Jinja crossed out. Every character keeps its place."""
    return _JINJA.sub(lambda found: re.sub(r"[^\n]", " " if found[1] else "x", found[0]), source)


def _headers(text: str, file: str) -> Iterator[_Header]:
    for found in _HEADING.finditer(text):
        title = " ".join(found["title"].split())
        name, first = title.lower().removesuffix(":").strip(), title.split()[0]
        if found["marks"] != "###":
            # "## User" is a common heading inside a message, and "## user" is not.
            if title in ROLES:
                yield _Header(title, found)
        elif name in ROLES:
            yield _Header(name, found)
        elif first == "include":
            yield _Header(title, found)
        elif (
            first in ROLES
            or first.lower() in (f"{role}:" for role in ROLES)
            or name in _OTHER_NAMES
            or (" " not in name and difflib.get_close_matches(name[:30], ROLES, cutoff=0.75))
            or (first.lower() == "include" and len(title.split()) == 2 and title.split()[1].islower())
        ):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(
                f"{file}, line {line}: unknown role {title[:40]!r}. Write '### system', '### user', '### assistant' "
                f"or '### include NAME', alone on its line. {_AS_HEADING}"
            )


def _labels(text: str) -> list[_Header]:
    for style in _LABELS:
        found = list(style.finditer(text))
        if len(found) > 1 and found[0]["role"].lower() == "system" and not text[: found[0].start()].strip():
            return [_Header(each["role"].lower(), each) for each in found]
    return []
