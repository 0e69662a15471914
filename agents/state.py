"""What flows through the graph, and what its nodes depend on."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypedDict

from recflect.agents.specs import AgentSpec
from recflect.agents.task import Task
from recflect.core.records import Brief
from recflect.core.settings import Settings
from recflect.core.trace import Step, Stop
from recflect.models.caller import Caller
from recflect.models.request import Model
from recflect.prompts.pack import Pack


class State(TypedDict, total=False):
    """`kept` is the index of the best draft so far. A node ends the work by setting `stop`."""

    steps: Annotated[tuple[Step, ...], operator.add]
    kept: int
    stop: Stop


@dataclass(frozen=True)
class Context:
    brief: Brief
    task: Task
    spec: AgentSpec
    pack: Pack
    actor: Model
    reflector: Model
    caller: Caller
    settings: Settings
    on_step: Callable[[Step], None]

    @cached_property
    def variables(self) -> Mapping[str, object]:
        return self.task.variables(self.brief)
