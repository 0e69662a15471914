"""The arms of a run, and their three dimensions: agent, model and prompts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from recflect.core.agent_names import BASELINE, agent_label, calls_model, is_control, split_agent
from recflect.core.text import require_known, without_owner

Dimension = Literal["agent", "model", "prompts"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)


@dataclass(frozen=True)
class Arm:
    """One agent with one model and one prompt pack. `label` is its name in reports; `pack` is a hash."""

    label: str
    agent: str
    model: str
    pack: str
    pack_name: str


@dataclass(frozen=True)
class Levels:
    """An arm's name in each dimension, as its label has it. `model_id` is the model as given, if it is called."""

    agent: str
    model: str
    prompts: str
    model_id: str | None

    def __getitem__(self, dimension: Dimension) -> str:
        return str(getattr(self, dimension))

    def json(self) -> dict[str, str | None]:
        """These stand beside `agent`, which is the arm's label."""
        return {"agent_name": self.agent, "model": self.model_id, "prompts": self.prompts}


def levels_of(arms: Sequence[Arm]) -> dict[str, Levels]:
    """By label."""
    models = model_names([arm.model for arm in arms])
    packs = distinct_names({arm.pack: arm.pack_name for arm in arms})
    found = {}
    for arm in arms:
        # Python objects of one name are numbered in their labels.
        agent = re.match(rf"{re.escape(agent_label(arm.agent))}(-\d+)?", arm.label)
        model_id = arm.model if calls_model(arm.agent) else None
        found[arm.label] = Levels(agent[0] if agent else arm.label, models[arm.model], packs[arm.pack], model_id)
    return found


def names_in(levels: Mapping[str, Levels], dimension: Dimension) -> list[str]:
    return list(dict.fromkeys(each[dimension] for each in levels.values()))


def varied(levels: Mapping[str, Levels]) -> list[Dimension]:
    """The dimensions in which the arms differ."""
    return [dimension for dimension in DIMENSIONS if len(names_in(levels, dimension)) > 1]


def differing(first: Levels, second: Levels) -> Dimension:
    """The dimension that sets two paired arms apart."""
    return next((dimension for dimension in DIMENSIONS if first[dimension] != second[dimension]), "agent")


def labels_with(levels: Mapping[str, Levels], dimension: Dimension, name: str) -> tuple[str, ...]:
    """The arms with this agent, model or pack.

    A label names its one arm, any part of a model's name will do, and a pack's name covers its versions.
    """
    loose: dict[Dimension, Callable[[str, Levels], bool]] = {
        "agent": lambda label, each: label == name,
        "model": lambda label, each: name.casefold() in (each.model_id or each.model).casefold(),
        "prompts": lambda label, each: each.prompts.rpartition(".v")[0] == name,
    }
    labels = [label for label, each in levels.items() if each[dimension] == name]
    labels = labels or [label for label, each in levels.items() if loose[dimension](label, each)]
    if not labels:
        require_known(dimension, name, names_in(levels, dimension))
    return tuple(labels)


def baseline_of(arms: Sequence[Arm]) -> Arm:
    """The first arm of `single-pass`, or else the first that is no control."""
    return min(arms, key=lambda arm: (arm.agent != BASELINE, is_control(arm.agent), split_agent(arm.agent)[0]))


def baselines(arms: Sequence[Arm]) -> dict[str, str]:
    """By label, what each arm but a control is set against.

    That is the baseline agent with the same model and pack; or, where there is one agent, the first arm.
    """
    first, rivals = baseline_of(arms), [arm for arm in arms if not is_control(arm.agent)]
    if all(arm.agent == first.agent for arm in rivals):
        return {arm.label: first.label for arm in rivals if arm != first}
    labels = {(arm.model, arm.pack): arm.label for arm in arms if arm.agent == first.agent}
    return {arm.label: labels.get((arm.model, arm.pack), first.label) for arm in rivals if arm.agent != first.agent}


def model_names(models: Sequence[str]) -> dict[str, str]:
    """Each without its owner, if they can then still be told apart."""
    return distinct_names({model: without_owner(model) for model in models})


def nicknames(names: Sequence[str]) -> dict[str, str]:
    """For narrow columns. A long name goes by a part that no other has, such as the 360M of SmolLM2-360M-Instruct."""
    parts, found = {name: re.split("[-/:_]", name) for name in names}, {}
    for name, own in parts.items():
        others = {part for other in names if other != name for part in parts[other]}
        telling = [part for part in own if part not in others and re.search("[A-Za-z]", part)]
        size = [part for part in telling if re.fullmatch(r"[\d.]+[BMbm]", part)]
        found[name] = [*size, *telling, name][0] if len(name) > 9 else name
    return distinct_names(found)


def distinct_names(short: dict[str, str]) -> dict[str, str]:
    return short if len(set(short.values())) == len(short) else {full: full for full in short}
