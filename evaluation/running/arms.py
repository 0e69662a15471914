"""From settings to the arms of a run, and the plan that its workers follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, product

from recflect.agents.specs import AGENTS, AgentSpec, resolve_agent
from recflect.agents.tasks import TASKS
from recflect.core.agent_names import AS_GIVEN, agent_label, gets_previous_text, is_own_agent, split_agent
from recflect.core.arms import Arm, distinct_names, model_names
from recflect.core.errors import InputError
from recflect.core.records import Catalogue
from recflect.core.registry import installed, is_in_memory
from recflect.core.settings import Settings
from recflect.core.text import require_known
from recflect.prompts.pack import Pack, built_in_pack


@dataclass(frozen=True)
class Plan:
    """All that a job's cases have in common. `packs` holds each pack's document, by its hash.

    `recommender` is named if the workers make their own cases, and so need it. `exams` are those sat already.
    """

    settings: Settings
    catalogue: Catalogue
    arms: Sequence[Arm]
    packs: Mapping[str, Mapping[str, str]]
    recommender: str = ""
    exams: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, catalogue: Catalogue, packs: Sequence[Pack]) -> "Plan":
        return cls(settings, catalogue, make_arms(settings, packs), {pack.hash: pack.document for pack in packs})


def agents_for(task: str) -> list[str]:
    """The built-in agents that can do this task."""
    kind, templates = TASKS[task], built_in_pack(task).templates

    def can(name: str, spec: AgentSpec) -> bool:
        if spec.reason is None or spec.evidence or gets_previous_text(name):
            return kind.proves and not spec.as_given
        return set(spec.templates) <= set(templates) and (kind.teachable or not spec.predicts)

    return [name for name, spec in AGENTS.items() if can(name, spec)]


def check_agents(settings: Settings) -> None:
    """Refuse an unknown agent, and load the user's own."""
    check_batch_file(settings)
    for agent in settings.agents:
        if agent == AS_GIVEN and "agents" in settings.unused():  # the job chose it
            continue
        loop, _ = split_agent(agent)
        if loop or is_own_agent(agent):
            resolve_agent(agent)
        if built_in := loop or ("" if is_own_agent(agent) else agent):
            kind = f"agent for --task {settings.task}:" if built_in in AGENTS else "agent"
            require_known(kind, built_in, [*agents_for(settings.task), *installed("agent")])


def check_batch_file(settings: Settings) -> None:
    if settings.batch_file and (own := next(filter(is_own_agent, settings.agents), None)):
        raise InputError(
            f"{agent_label(own)} makes its own calls, which --batch-file can't hold back. "
            "Write its texts with `generate`, and give those to `audit --batch-file`."
        )


def require_one_arm(settings: Settings, job: str) -> None:
    if max(len(settings.agents), len(settings.model), len(settings.prompts or ())) > 1:
        raise InputError(f"{job} takes one agent, model and prompt pack. To set several side by side, use compare.")


def make_arms(settings: Settings, packs: Sequence[Pack]) -> list[Arm]:
    """A label names the model or the pack only when the run has several."""
    models = model_names(settings.model)
    pack_names = distinct_names({pack.hash: pack.name for pack in packs})
    agents, arms = agent_labels(settings.agents), []
    for model, pack, agent in product(settings.model, packs, settings.agents):
        label = agents[agent] + (f"@{models[model]}" if len(models) > 1 else "")
        label += f"+{pack_names[pack.hash]}" if len(packs) > 1 else ""
        arms.append(Arm(label, agent, model, pack.hash, pack.name))
    return arms


def agent_labels(agents: tuple[str, ...]) -> dict[str, str]:
    """Python objects may share a name, as lambdas and graphs do. The later ones are numbered."""
    taken, own = {agent for agent in agents if not is_in_memory(agent)}, {}
    for reference in dict.fromkeys(split_agent(agent)[1] for agent in agents if is_in_memory(agent)):
        name = agent_label(reference)
        own[reference] = next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if each not in taken)
        taken.add(own[reference])
    inner = {agent: split_agent(agent)[1] for agent in agents}
    return {agent: agent.removesuffix(name) + own.get(name, name) for agent, name in inner.items()}
