"""What every run is told: the same names in flags, `recflect.toml` and the Python API. Each job adds its own."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field

from recflect.core.agent_names import calls_model
from recflect.core.errors import InputError
from recflect.core.options.base import SETTINGS_FILE, Commas, Repeated, Text
from recflect.core.options.cases import TaskName
from recflect.core.options.checking import CheckOptions
from recflect.core.options.data import RECOMMENDING
from recflect.core.options.metrics import MetricOptions
from recflect.core.options.models import JUDGE, ModelOptions
from recflect.core.options.writing import WritingOptions
from recflect.core.policy import NO_POLICY, Policy

KNOWLEDGE_WINDOW = 10
TASK_DEFAULTS: dict[str, dict[str, object]] = {
    # Free prose at temperature 0 sends a small model round in circles, unless repeating is made costly.
    "review": {"window": 5, "frequency_penalty": 0.5},
    "user-knowledge": {"window": KNOWLEDGE_WINDOW},
    "item-knowledge": {"window": KNOWLEDGE_WINDOW},
}


class Settings(MetricOptions, CheckOptions, ModelOptions, WritingOptions):
    """The options of writing, auditing and measuring, and the agents and packs that a run sets side by side."""

    task: TaskName = "explanation"
    seed: int = Field(0, ge=0)
    agents: Commas[str] = ("single-pass", "reflective")
    prompts: Repeated | None = None
    # Where the work is done changes no result, so it is not stored with a run.
    ray: Text | None = Field(None, exclude=True)

    def resolved(self) -> Self:
        return self.for_task(self.task)

    def unused(self) -> Mapping[str, str]:
        unused: dict[str, str] = {}
        if self.task != "explanation":
            # A policy's private rows are kept from every task.
            shared = {"policy", "house_style"} if self.task == "review" else {"policy"}
            of_explanations = (*CheckOptions.model_fields.keys() - shared, *JUDGE, "evidence", "knowledge")
            unused |= dict.fromkeys(of_explanations, f"for the task {self.task}")
        if self.task == "review":
            unused |= dict.fromkeys(RECOMMENDING, "for a review, whose item comes from the log")
        for role in ("judge", "reflector"):
            if not getattr(self, f"{role}_model"):
                unused[f"{role}_api_key_env"] = f"without --{role}-model"
        return unused

    def for_task(self, task: TaskName) -> Self:
        """With this task, and its defaults for the settings that the user left alone."""
        left_alone = type(self).model_fields.keys() - self.model_fields_set
        defaults = {name: value for name, value in TASK_DEFAULTS.get(task, {}).items() if name in left_alone}
        return self.changed(task=task, **defaults)

    @property
    def text_policy(self) -> Policy:
        """The policy, if this task's texts are held to it."""
        return self.policy if self.task == "explanation" else NO_POLICY

    @property
    def needs_model(self) -> bool:
        return any(map(calls_model, self.agents))


class StoredSettings(Settings):
    """A stored run's settings. Those of its job's own are kept as they came, and `part` reads them."""

    model_config = ConfigDict(extra="allow")


def read_settings_file() -> dict[str, Any]:
    file = Path(SETTINGS_FILE)
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {SETTINGS_FILE}: {error}. Mend the file or remove it.") from None
    return {name.replace("-", "_"): value for name, value in values.items()}
