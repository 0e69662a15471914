"""Bringing a pack that names no `parent`, as those of releases 0.1.0 and 0.2.0, up to date. No file is changed."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from recflect.core.seeds import digest
from recflect.prompts.files import read_templates

# The explanation templates that those releases shipped, by the hash of their words.
_SHIPPED = {"reason": "5d4eeafa4b60", "informed": "9450cd1b2149", "critique": "fb211fb282f9", "refine": "ad5314b184c1"}
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_FINDING = re.compile(r"\bfor\s+(\w+)\s+in\s+\(*findings\b|\bset\s+(\w+)\s*=\s*\(*findings\b")
_FILTERS = r"(findings\b[^{}]*?\|\s*"
_HARD = '("fault", "style")'


def parent_of(templates: Mapping[str, str], task: str) -> str:
    """A pack with a `reason` of its author's revises in that voice, as `natural` does."""
    edited = "reason" in templates and not _is_shipped("reason", templates["reason"])
    return "natural" if task == "explanation" and edited else "built-in"


def without_frame(templates: Mapping[str, str]) -> dict[str, str]:
    """Leave out the unedited templates of the built-in sentence frame, which such a pack never used."""
    return {name: text for name, text in templates.items() if not _is_shipped(name, text)}


def current(templates: Mapping[str, str]) -> dict[str, str]:
    """Leave out the unedited templates that have since been superseded, so that today's are inherited."""
    return {name: text for name, text in templates.items() if text.split() != superseded().get(name, "").split()}


def as_inherited_then(templates: Mapping[str, str], inherited: Collection[str], parent: str) -> dict[str, str]:
    """The templates that a pack had under release 0.2.0, from those that it has today."""
    then = {name: text for name, text in superseded().items() if name in inherited}
    if parent == "built-in":
        then = {name: text for name, text in then.items() if name not in ("reason", "refine")}
    lacked = {"critique"} & then.keys() if parent == "natural" else set()
    return {name: text for name, text in {**templates, **then}.items() if name not in lacked}


@cache
def superseded() -> Mapping[str, str]:
    """Explanation templates that those releases shipped, and this one does not. `reason` and `refine` are natural's."""
    return read_templates(Path(__file__).with_name("superseded"))


def renamed(templates: Mapping[str, str]) -> dict[str, str]:
    """Have the templates read a finding's `rule` and `kind`, where they read `code` and `hard`."""
    return {name: _with_new_names(source) for name, source in templates.items()}


def _with_new_names(source: str) -> str:
    named = {name for pair in _FINDING.findall(source) for name in pair if name}
    finding = "|".join([r"findings\[[^\]]*\]", r"\([^()]*\bfindings\b[^()]*\)", *(rf"(?<![\w.]){n}" for n in named)])

    def replaced(jinja: re.Match[str]) -> str:
        text = re.sub(rf"""({finding})(?:\.code\b|\[["']code["']\])""", r"\1.rule", jinja[0])
        text = re.sub(rf"""((?:\w+\.)?(?:{finding}))(?:\.hard\b|\[["']hard["']\])""", rf"(\1.kind in {_HARD})", text)
        text = re.sub(
            rf"""{_FILTERS}(?:select|reject)attr\(\s*)["']hard["']\s*\)""", rf'\1"kind", "in", {_HARD})', text
        )
        count = 1
        while count:
            text, count = re.subn(rf"""{_FILTERS}\w+\((?:[^()]*attribute\s*=)?\s*)["']code["']""", r'\1"rule"', text)
        return text

    return _JINJA.sub(replaced, source)


def _is_shipped(name: str, text: str) -> bool:
    return _SHIPPED.get(name) == digest(text.split())[:12]
