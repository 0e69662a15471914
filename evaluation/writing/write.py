"""Taking one case through one agent. Batches, forks and the prompt search all do it this way."""

from collections.abc import Callable
from dataclasses import dataclass

from recflect.agents.graph import run_agent
from recflect.agents.own import run_own_agent
from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.state import Context
from recflect.agents.task import Task
from recflect.core.records import Case
from recflect.core.runs import Arm
from recflect.core.seeds import digest
from recflect.core.settings import AS_GIVEN, TEMPLATE, Settings, is_own_agent
from recflect.core.trace import Node, Step, Trace
from recflect.models.caller import Caller
from recflect.models.session import Models
from recflect.prompts.pack import Pack


def case_identity(settings: Settings, case: Case) -> str:
    """What a case's seeds and cache keys rest on."""
    return digest(settings.seed, case.user, case.kind, case.severity)


@dataclass(frozen=True)
class Writer:
    task: Task
    models: Models
    settings: Settings

    async def write(
        self,
        arm: Arm,
        pack: Pack,
        case: Case,
        caller: Caller,
        on_step: Callable[[Step], None] = lambda step: None,
        earlier: tuple[Step, ...] = (),
        start: Node = "reason",
    ) -> Trace:
        if is_own_agent(arm.agent):
            trace = await run_own_agent(arm.agent, case.inputs, self.task, caller.seed(), self.settings.timeout)
            on_step(trace.steps[0])
            return trace
        spec, text = AGENTS[arm.agent], case.given if arm.agent == AS_GIVEN else ""
        if arm.agent in (TEMPLATE, AS_GIVEN):
            text = text or self.task.template_text(case.inputs)
            on_step(step := Step("reason", text, cited=self.task.check(text, case.inputs).rows))
            return Trace((step,), "single-call")
        actor, prompter = (
            self.models.actors[arm.model],
            Prompter(case.inputs, self.task, spec, pack, self.settings.evidence),
        )
        context = Context(prompter, actor, self.models.reflector or actor, caller, self.settings, on_step)
        return await run_agent(context, earlier, start)
