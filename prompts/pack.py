"""A pack: a template for each step of an agent, and the policy that goes with them."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast, get_args

from recflect.core.calls import Message
from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName
from recflect.core.options.writing import EvidencePolicy
from recflect.core.seeds import digest
from recflect.core.text import require_known
from recflect.prompts.files import read_templates, require_empty
from recflect.prompts.template import Part, parse, render

BUILT_IN = Path(__file__).parent
PACK_FILE = "pack.toml"
SHIPPED = ("built-in", "natural", "brief")
# These spell out the built-in sentence frame, and so suit no other `reason`.
_OF_THE_FRAME = ("informed", "critique", "refine")


@dataclass(frozen=True)
class Pack:
    """`chosen_evidence` is the policy that its `pack.toml` names, if any."""

    name: str
    templates: Mapping[str, str]
    task: str = "explanation"
    chosen_evidence: EvidencePolicy | None = None

    @classmethod
    def from_document(cls, name: str, document: Mapping[str, str], task: str) -> "Pack":
        templates = dict(document)
        chosen = cast(EvidencePolicy | None, templates.pop(PACK_FILE, None))
        return cls(name, templates, task, chosen)

    @property
    def document(self) -> dict[str, str]:
        """What the store keeps."""
        return {**self.templates, **({PACK_FILE: self.chosen_evidence} if self.chosen_evidence else {})}

    @cached_property
    def hash(self) -> str:
        return digest(self.document)[:12]

    @cached_property
    def evidence(self) -> EvidencePolicy:
        return self.chosen_evidence or ("best" if self.is_built_in("reason") else "keep")

    def is_built_in(self, template: str) -> bool:
        return self.templates.get(template, "").split() == _shipped(self.task).get(template, "?").split()

    def with_template(self, name: str, text: str, called: str) -> "Pack":
        return replace(self, name=called, templates={**self.templates, name: text})

    def in_own_voice(self) -> "Pack":
        """Beside a `reason` of the author's, swap unedited templates of the frame for those that follow the author."""
        if self.task != "explanation" or self.is_built_in("reason"):
            return self
        own = {
            name: text
            for name, text in self.templates.items()
            if not (name in _OF_THE_FRAME and self.is_built_in(name))
        }
        return replace(self, templates={**_shipped("natural"), **own})

    def render(self, template: str, variables: Mapping[str, object]) -> tuple[Message, ...]:
        return render(self._parts[template], variables)

    @cached_property
    def _parts(self) -> dict[str, list[Part]]:
        return {name: parse(self.templates, name, self.name) for name in self.templates}


@cache
def _shipped(folder: str) -> Mapping[str, str]:
    return read_templates(BUILT_IN / folder)


def built_in_pack(task: str = "explanation") -> Pack:
    require_known("task", task, get_args(TaskName))
    return Pack("built-in", _shipped(task), task)


def open_pack(name: str, task: str = "explanation") -> Pack:
    """The pack that `--prompts` names. A folder called natural wins over the shipped pack."""
    if name == "built-in":
        return built_in_pack(task)
    return load_pack(str(BUILT_IN / name) if name in SHIPPED and not Path(name).is_dir() else name)


def load_pack(folder: str) -> Pack:
    """The folder's templates, and shipped ones for the steps that it leaves out."""
    own = read_templates(Path(folder))
    if not own:
        raise InputError(f"No prompt templates (*.txt) in {folder}. Make a pack with: recflect prompts init {folder}")
    about = _about(Path(folder) / PACK_FILE)
    base = built_in_pack(str(about.get("task", "explanation")))
    for name in own:
        require_known(f"template in {folder}:", name, base.templates)
    return Pack(Path(folder).resolve().name, {**base.templates, **own}, base.task, about.get("evidence")).in_own_voice()


def _about(file: Path) -> dict[str, Any]:
    try:
        about = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError):
        raise InputError(f'{file} should hold lines such as: task = "explanation"') from None
    for key in about:
        require_known(f"key in {file}:", key, ("task", "evidence"))
    require_known(f"evidence in {file}:", str(about.get("evidence", "keep")), get_args(EvidencePolicy))
    return about


def write_pack(pack: Pack, folder: str) -> None:
    path = Path(folder)
    try:
        require_empty(folder)
        path.mkdir(parents=True, exist_ok=True)
        for name, text in pack.templates.items():
            (path / f"{name}.txt").write_text(text, encoding="utf-8")
        policy = f'evidence = "{pack.chosen_evidence}"\n' if pack.chosen_evidence else ""
        (path / PACK_FILE).write_text(f'task = "{pack.task}"\n{policy}', encoding="utf-8")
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
