"""The settings of a run: the same names in flags, `recflect.toml` and the Python API."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from recflect.core.errors import InputError
from recflect.core.options.base import Commas, Repeated, Text
from recflect.core.options.cases import CaseOptions, TaskName
from recflect.core.options.checking import CheckOptions
from recflect.core.options.data import DataOptions
from recflect.core.options.metrics import MetricOptions
from recflect.core.options.models import ModelOptions
from recflect.core.options.stress import StressOptions
from recflect.core.options.writing import WritingOptions
from recflect.core.registry import installed, is_in_memory, refer_to, short_name
from recflect.core.text import require_known

SETTINGS_FILE = Path("recflect.toml")
TEMPLATE, AS_GIVEN = "template", "as-given"
KNOWLEDGE_WINDOW = 10
TASK_DEFAULTS: dict[str, dict[str, object]] = {
    # Free prose at temperature 0 sends a small model round in circles, unless repeating is made costly.
    "review": {"window": 5, "frequency_penalty": 0.5},
    "user-knowledge": {"window": KNOWLEDGE_WINDOW},
    "item-knowledge": {"window": KNOWLEDGE_WINDOW},
}
_PLUG_INS = ("agents", "perturbations", "metrics", "rules")

M = TypeVar("M", bound=BaseModel)


def split_agent(reference: str) -> tuple[str, str]:
    """The reflect loop, if any, and the agent inside it: reflective+mine:agent is ("reflective", "mine:agent")."""
    found = re.fullmatch(r"([a-z][a-z-]+)\+([^+].*)", reference)
    return (found[1], found[2]) if found else ("", reference)


def is_own_agent(reference: str) -> bool:
    """Whether the user's own agent writes the first draft. No code is imported to find out."""
    _, name = split_agent(reference)
    return ":" in name or name in installed("agent")


def calls_model(reference: str) -> bool:
    """Whether Recflect calls a model for this agent. For the user's own, only as in reflective+module:name."""
    return bool(split_agent(reference)[0]) if is_own_agent(reference) else reference not in (TEMPLATE, AS_GIVEN)


def agent_label(reference: str) -> str:
    """What reports call an agent: a Python object goes by its name, and any other as it was written."""
    loop, name = split_agent(reference)
    return f"{loop}+" * bool(loop) + short_name(name) if is_in_memory(name) else reference


class Settings(StressOptions, MetricOptions, CheckOptions, ModelOptions, WritingOptions, CaseOptions, DataOptions):
    """The options of every stage, and the agents and packs that a run sets side by side."""

    agents: Commas[str] = ("single-pass", "reflective")
    prompts: Repeated | None = None
    # Where the work is done changes no result, so it is not stored with a run.
    ray: Text | None = Field(None, exclude=True)

    def with_defaults(self, **defaults: object) -> "Settings":
        """A job's own defaults, for the settings that the user left alone."""
        return self.model_copy(update={name: v for name, v in defaults.items() if name not in self.model_fields_set})

    def for_task(self, task: TaskName) -> "Settings":
        return self.with_defaults(**TASK_DEFAULTS.get(task, {})).model_copy(update={"task": task})

    @property
    def needs_model(self) -> bool:
        return any(map(calls_model, self.agents))


def make_settings(given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Settings:
    """Lay the values given (None means not given) over `defaults`, and name any that is wrong."""
    values = {**(defaults or {}), **{name: value for name, value in given.items() if value is not None}}
    for name in values:
        require_known("setting", name, Settings.model_fields)
    values |= {name: references(values[name]) for name in _PLUG_INS if values.get(name) is not None}
    settings = validated(Settings, values, given)
    return settings.for_task(settings.task) if settings.task in TASK_DEFAULTS else settings


def references(given: Any) -> Any:
    """Put a string in the place of each Python object. The keys of a dict name its objects."""
    if isinstance(given, Mapping):
        return [refer_to(each, str(name)) for name, each in given.items()]
    if callable(given) or hasattr(given, "ainvoke") or hasattr(given, "compile"):
        return [refer_to(given)]
    return list(map(refer_to, given)) if isinstance(given, list | tuple) else given


def validated(kind: type[M], values: Mapping[str, Any], given: Mapping[str, Any]) -> M:
    """A value that is not among those `given` came from the settings file."""
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        where = f"--{name.replace('_', '-')}" if given.get(name) is not None else f"{name} in {SETTINGS_FILE}"
        cure = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(f"Bad value {problem['input']!r} for {where}: {cure}.") from None


def read_settings_file() -> dict[str, Any]:
    if not SETTINGS_FILE.exists():
        return {}
    try:
        values = tomllib.loads(SETTINGS_FILE.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {SETTINGS_FILE}: {error}. Mend the file or remove it.") from None
    values = {name.replace("-", "_"): value for name, value in values.items()}
    for name in values:
        require_known(f"setting in {SETTINGS_FILE}:", name, [*Settings.model_fields, "db"])
    return values
