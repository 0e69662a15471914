"""A pack: a template for each step of an agent, and the policy that goes with them."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

from recflect.core.calls import Message
from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName
from recflect.core.options.writing import EvidencePolicy
from recflect.core.seeds import digest
from recflect.core.text import require_known
from recflect.prompts import migrations
from recflect.prompts.files import read_templates, require_empty
from recflect.prompts.template import Part, parse, render

BUILT_IN = Path(__file__).parent
PACK_FILE = "pack.toml"
SHIPPED = ("built-in", "natural", "brief", "editing")

PARENTS = ("built-in", "natural")  # the packs that another may inherit from


@dataclass(frozen=True)
class Pack:
    """`templates` holds its own and those that it inherits from `parent`.

    `folder` is the user's, if it was read from one, and `left_out` the templates there that a migration set aside.
    `edit_of` is the hash of the pack that it was made from in memory, and `stored_as` the one that it has in a store,
    which an earlier release worked out otherwise.
    """

    name: str
    templates: Mapping[str, str]
    task: str = "explanation"
    parent: str = "built-in"
    evidence: EvidencePolicy = "best"
    folder: str = field(default="", compare=False)
    left_out: tuple[str, ...] = field(default=(), compare=False)
    edit_of: str | None = field(default=None, compare=False)
    stored_as: str = field(default="", compare=False)

    @classmethod
    def from_document(cls, name: str, document: Mapping[str, str], task: str, stored_as: str = "") -> "Pack":
        templates = dict(document)
        about = templates.pop(PACK_FILE, "")
        if "parent" in about:
            return cls(name, templates, **tomllib.loads(about))
        # Earlier releases stored only the policy of evidence there, and only if the pack named one.
        parent, renamed = migrations.parent_of(templates, task), migrations.renamed(templates)
        evidence = about or ("keep" if parent == "natural" else "best")
        return cls(name, {**_templates_of(parent, task), **renamed}, task, parent, evidence, stored_as=stored_as)  # type: ignore[arg-type]

    @property
    def document(self) -> dict[str, str]:
        """The text of each template and of `pack.toml`, as the store keeps them."""
        about = f'task = "{self.task}"\nparent = "{self.parent}"\nevidence = "{self.evidence}"\n'
        return {**self.templates, PACK_FILE: about}

    @cached_property
    def hash(self) -> str:
        return self.stored_as or digest(self.document)[:12]

    def inherits(self, template: str) -> bool:
        """Whether the template is the parent's, unedited."""
        return template in self._inherited

    @cached_property
    def _inherited(self) -> set[str]:
        shipped = _templates_of(self.parent, self.task)
        return {name for name, text in self.templates.items() if text.split() == shipped.get(name, "").split()}

    def with_template(self, name: str, text: str, called: str) -> "Pack":
        return Pack(called, {**self.templates, name: text}, self.task, self.parent, self.evidence, edit_of=self.hash)

    def with_parent(self, parent: str) -> "Pack":
        """The same edits, and all else from another parent."""
        own = {name: text for name, text in self.templates.items() if not self.inherits(name)}
        return Pack(self.name, {**_templates_of(parent, self.task), **own}, self.task, parent, self.evidence)

    def render(self, template: str, variables: Mapping[str, object]) -> tuple[Message, ...]:
        return render(self._parts[template], variables)

    @cached_property
    def _parts(self) -> dict[str, list[Part]]:
        return {name: parse(self.templates, name, self.name) for name in self.templates}


@cache
def _templates_of(parent: str, task: str) -> Mapping[str, str]:
    built_in = read_templates(BUILT_IN / task)
    return built_in if parent == "built-in" else built_in | read_templates(BUILT_IN / parent)


def built_in_pack(task: str = "explanation") -> Pack:
    require_known("task", task, get_args(TaskName))
    return Pack("built-in", _templates_of("built-in", task), task)


def open_pack(name: str, task: str = "explanation") -> Pack:
    """The pack that `--prompts` names. A folder called natural wins over the shipped pack."""
    if name == "built-in":
        return built_in_pack(task)
    return shipped_pack(name) if name in SHIPPED and not Path(name).is_dir() else load_pack(name)


def shipped_pack(name: str, task: str = "explanation") -> Pack:
    return built_in_pack(task) if name == "built-in" else replace(load_pack(str(BUILT_IN / name)), folder="")


def load_pack(folder: str) -> Pack:
    """The folder's templates, and its parent's for the steps that it leaves out."""
    own = in_folder = read_templates(Path(folder))
    if not own:
        raise InputError(f"No prompt templates (*.txt) in {folder}. Make a pack with: recflect prompts init {folder}")
    about = _about(Path(folder) / PACK_FILE)
    base = built_in_pack(str(about.get("task", "explanation")))
    for name in own:
        require_known(f"template in {folder}:", name, base.templates)
    parent = str(about.get("parent") or migrations.parent_of(own, base.task))
    require_known(
        f"parent in {Path(folder) / PACK_FILE}:", parent, PARENTS if base.task == "explanation" else ["built-in"]
    )
    if "parent" not in about:
        own = migrations.renamed(migrations.current(migrations.without_frame(own) if parent == "natural" else own))
    templates, evidence = {**_templates_of(parent, base.task), **own}, about.get("evidence", "best")
    left_out = (name for name, text in in_folder.items() if name not in own and text != templates[name])
    path = Path(folder).resolve()
    return Pack(path.name, templates, base.task, parent, evidence, str(path), tuple(left_out))


def _about(file: Path) -> dict[str, Any]:
    try:
        about = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError):
        raise InputError(f'{file} should hold lines such as: task = "explanation"') from None
    for key in about:
        require_known(f"key in {file}:", key, ("task", "parent", "evidence"))
    require_known(f"evidence in {file}:", str(about.get("evidence", "keep")), get_args(EvidencePolicy))
    return about


def write_pack(pack: Pack, folder: str) -> None:
    require_empty(folder)
    overwrite_pack(pack, folder)


def overwrite_pack(pack: Pack, folder: str) -> None:
    """Write every template. A README.md that is there already stays, as do the comments in `pack.toml`."""
    if folder == "built-in":
        raise InputError("--prompts built-in always means the shipped pack. Give the folder another name.")
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        for name, text in pack.document.items():
            if (file := path / (name if name == PACK_FILE else f"{name}.txt")).name == PACK_FILE and file.exists():
                text = "".join(f"{each}\n" for each in re.findall("#.*", file.read_text(encoding="utf-8-sig"))) + text
            file.write_text(text, encoding="utf-8")
        guide = [(each / "README.md").read_text(encoding="utf-8") for each in (BUILT_IN, BUILT_IN / pack.task)]
        if not (path / "README.md").exists():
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
