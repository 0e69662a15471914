"""A pack is a folder of templates. Lines such as `### user` divide each into chat messages."""

import difflib
import re
import tomllib
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import cast, get_args

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from recflect.core.errors import InputError
from recflect.core.seeds import digest
from recflect.core.settings import TaskName
from recflect.core.text import require_known
from recflect.core.trace import Message, Role

BUILT_IN = Path(__file__).parent
TASK_FILE = "pack.toml"

_HEADER = re.compile(r"^### +(.*?) *$", re.MULTILINE)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
# A pack is built anew from the store for each run and fork, and most of its messages are the built-in ones.
_compile = lru_cache(maxsize=1024)(_JINJA.from_string)


@dataclass(frozen=True)
class _Part:
    role: Role
    template: Template
    file: str
    line: int


@dataclass(frozen=True)
class Pack:
    name: str
    templates: Mapping[str, str]
    task: str = "explanation"

    def with_template(self, name: str, text: str, called: str) -> "Pack":
        return Pack(called, {**self.templates, name: text}, self.task)

    @cached_property
    def hash(self) -> str:
        return digest(dict(self.templates))[:12]

    def render(self, template: str, variables: Mapping[str, object]) -> tuple[Message, ...]:
        """The file is divided before any value goes in, so data can neither start a message nor run as a template."""
        messages = []
        for part in self._parts[template]:
            try:
                content = part.template.render(variables).strip()
            except Exception as error:  # a template is a small program, and may raise anything
                frames = [
                    frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"
                ]
                line = part.line + (frames[-1].lineno or 1 if frames else 1) - 1
                raise InputError(
                    f"{part.file}, line {line}: {error}. The variables are: {', '.join(variables)}."
                ) from None
            # Servers read "<|im_end|>" and its like as the end of a turn, wherever it stands.
            messages.append(Message(part.role, content.replace("<|", "< |")))
        return tuple(messages)

    @cached_property
    def _parts(self) -> dict[str, list[_Part]]:
        return {name: self._parse(name, ()) for name in self.templates}

    def _parse(self, name: str, including: tuple[str, ...]) -> list[_Part]:
        source = self.templates[name]
        file = f"{self.name}/{name}.txt"
        headers = list(_HEADER.finditer(source))
        if not headers or _COMMENT.sub("", source[: headers[0].start()]).strip():
            raise InputError(f"{file}, line 1: text outside a message. Start with '### system' or '### user'.")
        parts: list[_Part] = []
        for header, end in zip(headers, [each.start() for each in headers[1:]] + [len(source)], strict=True):
            line = source.count("\n", 0, header.start()) + 1
            where, body = f"{file}, line {line}", source[header.end() : end]
            if header[1].startswith("include "):
                other = header[1].removeprefix("include ").strip()
                if other not in self.templates or other in (*including, name) or body.strip():
                    raise InputError(f"{where}: '### include' takes the name of another template, and no text.")
                parts += self._parse(other, (*including, name))
            elif header[1] in ("system", "user", "assistant"):
                try:
                    parts.append(_Part(cast(Role, header[1]), _compile(body), file, line))
                except TemplateSyntaxError as error:
                    raise InputError(f"{file}, line {line + error.lineno - 1}: {error.message}") from None
            else:
                raise InputError(f"{where}: unknown role {header[1]!r}. Use system, user or assistant.")
        return parts


def sections(source: str) -> list[tuple[str, str]]:
    """Each header of a template, with the source under it."""
    pieces = _HEADER.split(source)
    return [(header, body.strip()) for header, body in zip(pieces[1::2], pieces[2::2], strict=True)]


def literal(text: str) -> str:
    """Template source that renders as exactly this text."""
    return re.sub(r"\{(?=[{%#]|$)|^#", lambda match: '{{ "' + match[0] + '" }}', text, flags=re.MULTILINE)


def built_in_pack(task: str = "explanation") -> Pack:
    require_known("task", task, get_args(TaskName))
    return Pack("built-in", _read(BUILT_IN / task), task)


def load_pack(folder: str) -> Pack:
    """The built-in pack of the folder's task, with the folder's templates in place of its own."""
    own = _read(Path(folder))
    if not own:
        raise InputError(f"No prompt templates (*.txt) in {folder}. Make a pack with: recflect prompts init {folder}")
    base = built_in_pack(_task_of(Path(folder) / TASK_FILE))
    for name in own:
        require_known(f"template in {folder}:", name, base.templates)
    return Pack(Path(folder).resolve().name, {**base.templates, **own}, base.task)


def _task_of(file: Path) -> str:
    try:
        return str(tomllib.loads(file.read_text(encoding="utf-8-sig"))["task"]) if file.exists() else "explanation"
    except (OSError, ValueError, KeyError):
        raise InputError(f'{file} should hold one line, such as: task = "explanation"') from None


def require_empty(folder: str) -> None:
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{folder} is not empty, and was left as it is. Name a new folder.")


def write_pack(pack: Pack, folder: str) -> None:
    path = Path(folder)
    try:
        require_empty(folder)
        path.mkdir(parents=True, exist_ok=True)
        for name, text in pack.templates.items():
            (path / f"{name}.txt").write_text(text, encoding="utf-8")
        (path / TASK_FILE).write_text(f'task = "{pack.task}"\n', encoding="utf-8")
        guide = [(each / "README.md").read_text(encoding="utf-8") for each in (BUILT_IN, BUILT_IN / pack.task)]
        (path / "README.md").write_text("\n".join(guide), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}. Name another folder.") from None


def pack_diff(old: Pack, new: Pack) -> dict[str, str]:
    """A unified diff for each template that differs."""
    changes = {}
    for name in sorted({*old.templates, *new.templates}):
        before, after = (pack.templates.get(name, "").splitlines() for pack in (old, new))
        if lines := list(
            difflib.unified_diff(before, after, f"{old.name}/{name}.txt", f"{new.name}/{name}.txt", lineterm="")
        ):
            changes[name] = "\n".join(lines)
    return changes


def _read(folder: Path) -> dict[str, str]:
    templates = {}
    for path in sorted(folder.glob("*.txt")):
        try:
            templates[path.stem] = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Can't read {path}: {error}. Save it as UTF-8 text.") from None
    return templates
