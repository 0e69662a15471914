"""What flows through the graph, and what its nodes depend on."""

import operator
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, TypedDict

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AgentSpec
from recflect.checks.judge import Judge
from recflect.core.audit import Trust
from recflect.core.options.writing import WritingOptions
from recflect.core.trace import Step, Stop
from recflect.models.caller import Caller
from recflect.models.request import Model


class State(TypedDict, total=False):
    """`kept` is the index of the best draft so far. A node ends the work by setting `stop`."""

    steps: Annotated[tuple[Step, ...], operator.add]
    kept: int
    stop: Stop


@dataclass(frozen=True)
class Context:
    """In a repair, or where the policy needs it, the critic has the run's `judge`. A repair may have no `reflector`.

    `trust` gives the result of a reflector's exam with a template.
    """

    prompter: Prompter
    actor: Model
    reflector: Model | None
    trust: Callable[[Model, str], Awaitable[Trust]]
    caller: Caller
    options: WritingOptions
    on_step: Callable[[Step], None]
    judge: Judge | None = None

    @property
    def spec(self) -> AgentSpec:
        return self.prompter.spec
