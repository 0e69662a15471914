"""The template language: Jinja, in a file that is divided into chat messages."""

import re
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from jinja2 import Template, TemplateSyntaxError

from recflect.core.calls import Message, Role
from recflect.core.errors import InputError
from recflect.prompts.sandbox import Allowance, LimitError, compile_template, render_template
from recflect.prompts.sections import ROLES, Section, divide, without_jinja

MOST_SOURCE_CHARACTERS = 100_000
MOST_MESSAGES = 500

_FIELD = re.compile(r"(?<!\{)\{ *([A-Za-z_]\w*(?:\.\w+)*) *\}(?!\})")
_USES_JINJA = re.compile(r"\{[{%]")


@dataclass(frozen=True)
class Part:
    """Most are instructions and examples, whose `fixed` message is the same in every prompt."""

    role: Role
    template: Template
    file: str
    line: int
    fixed: Message | None = None


def parse(templates: Mapping[str, str], name: str, pack: str, including: tuple[str, ...] = ()) -> list[Part]:
    """Compile a template into its messages, with those of the templates that it includes."""
    source, file = templates[name], f"{pack}/{name}.txt"
    parts: list[Part] = []
    for section in _sections(source, file):
        where = f"{file}, line {section.line}"
        if section.header in ROLES:
            part = Part(cast(Role, section.header), _compiled(section, file), file, section.line)
            parts.append(part if _USES_JINJA.search(section.body) else replace(part, fixed=render([part], {})[0]))
        else:
            other = section.header.removeprefix("include").strip()
            if other not in templates or other in (*including, name) or without_jinja(section.body).strip():
                raise InputError(f"{where}: '### include' takes the name of another template, and no text.")
            parts += parse(templates, other, pack, (*including, name))
        if len(parts) > MOST_MESSAGES:
            raise InputError(f"{where}: more than the limit of {MOST_MESSAGES} messages. Leave some examples out.")
    return parts


def _sections(source: str, file: str) -> list[Section]:
    """Divide the source. In one with no Jinja, `{history}` and the like stand for variables, as in Python."""
    if len(source) > MOST_SOURCE_CHARACTERS:
        raise InputError(f"{file} is longer than the limit of {MOST_SOURCE_CHARACTERS:,} characters. Shorten it.")
    if _USES_JINJA.search(source):
        return divide(source, file)
    found = divide(source, file)
    if found != [Section("user", source, 1)]:
        # A file with headers may hold a name in braces as a pattern for the answer, so only a variable's is filled.
        return [Section(each.header, _FIELD.sub(_filled_if_known, each.body), each.line) for each in found]
    if not _FIELD.search(source):
        raise InputError(
            f"{file} uses no variable, so the model would see nothing of the case. "
            "Put {{ history }} and {{ item }} where they belong."
        )
    return [Section("user", _FIELD.sub(r"{{ \1 }}", source), 1)]


def _filled_if_known(field: re.Match[str]) -> str:
    return f"{{{{ {field[1]} if {field[1].partition('.')[0]} is defined else {field[0]!r} }}}}"


def _compiled(section: Section, file: str) -> Template:
    try:
        return compile_template(section.body)
    except TemplateSyntaxError as error:
        raise InputError(f"{file}, line {section.line + error.lineno - 1}: {error.message}") from None
    except (RecursionError, SyntaxError, MemoryError, ValueError):  # Python's own limits on the code that Jinja writes
        raise InputError(f"{file}, line {section.line}: this message is too complex to compile. Simplify it.") from None


def render(parts: list[Part], variables: Mapping[str, object]) -> tuple[Message, ...]:
    """Fill in the messages. They were divided first, so data can neither start a message nor run as a template."""
    messages, allowance, size = [], Allowance(), 0
    for part in parts:
        try:
            message = part.fixed or _message(part.role, render_template(part.template, variables, allowance))
            allowance.step(size := size + len(message.content))
        except Exception as error:  # a template is a small program, and may raise anything
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
            line = part.line + (frames[-1].lineno or 1 if frames else 1) - 1
            too_much = isinstance(error, LimitError | RecursionError | MemoryError)
            cure = "Check its loops and repeats" if too_much else f"The variables are: {', '.join(variables)}"
            raise InputError(f"{part.file}, line {line}: {error}. {cure}.") from None
        messages.append(message)
    return tuple(messages)


def _message(role: Role, text: str) -> Message:
    """Servers read "<|im_end|>" and its like as the end of a turn, wherever it stands."""
    return Message(role, text.strip().replace("<|", "< |"))


def sections(source: str) -> list[tuple[str, str]]:
    """Each header of a sound template, with the Jinja source under it."""
    return [(each.header, each.body.strip()) for each in _sections(source, "the template")]


def literal(text: str) -> str:
    """Template source that renders as exactly this text."""
    escaped = re.sub(r"\{(?=[{%#]|$)|\{(?=[\w .]+\})", '{{ "{" }}', text, flags=re.MULTILINE)
    return re.sub(r"^([ \t]*)#", r'\1{{ "#" }}', escaped, flags=re.MULTILINE)
