"""From settings to the arms of a run."""

from itertools import chain, count, product

from recflect.agents.specs import AGENTS, AgentSpec, resolve_agent
from recflect.agents.tasks import TASKS
from recflect.core.errors import InputError
from recflect.core.registry import installed, is_in_memory
from recflect.core.runs import Arm
from recflect.core.settings import Settings, agent_label, is_own_agent, split_agent
from recflect.core.text import require_known
from recflect.evaluation.cases.perturbing import check_perturbations
from recflect.evaluation.report.measures import check_metrics
from recflect.prompts.pack import Pack, built_in_pack


def agents_for(task: str) -> list[str]:
    """The built-in agents that can do this task."""
    kind, templates = TASKS[task], built_in_pack(task).templates

    def can(spec: AgentSpec) -> bool:
        if spec.reason is None or spec.evidence:
            return kind.proves and not spec.as_given
        return set(spec.templates) <= set(templates) and (kind.teachable or not spec.predicts)

    return [name for name, spec in AGENTS.items() if can(spec)]


def check_names(settings: Settings) -> None:
    """Refuse an unknown agent or perturbation, and load the user's own, before anything slow happens."""
    check_agents(settings)
    if settings.knowledge and not TASKS[settings.task].takes_evidence:
        raise InputError("--knowledge is an input of explanations. Leave it out, or leave out --task.")
    check_perturbations(settings.perturbation_references)
    check_metrics(settings.metrics)


def check_agents(settings: Settings) -> None:
    for agent in settings.agents:
        loop, _ = split_agent(agent)
        if loop or is_own_agent(agent):
            resolve_agent(agent)
        if built_in := loop or ("" if is_own_agent(agent) else agent):
            kind = f"agent for --task {settings.task}:" if built_in in AGENTS else "agent"
            require_known(kind, built_in, [*agents_for(settings.task), *installed("agent")])


def require_one_arm(settings: Settings, job: str) -> None:
    if max(len(settings.agents), len(settings.model), len(settings.prompts or ())) > 1:
        raise InputError(f"{job} takes one agent, model and prompt pack. To set several side by side, use compare.")


def check_budget(settings: Settings) -> None:
    """A budget that can't count a model's calls would never stop them."""
    writers = (*settings.model, settings.reflector_model) if settings.needs_model else ()
    for model in filter(None, (*writers, settings.judge_model)):
        if settings.budget and settings.prices.cost(model, 1, 1) is None:
            raise InputError(f"--budget needs the price of {model}, as in --price {model}=0.15,0.60")


def make_arms(settings: Settings, packs: list[Pack]) -> list[Arm]:
    """A label names the model or the pack only when the run has several."""
    models = _distinct_names({model: model.rstrip("/").rpartition("/")[2] for model in settings.model})
    pack_names = _distinct_names({pack.hash: pack.name for pack in packs})
    agents, arms = _agent_labels(settings.agents), []
    for model, pack, agent in product(settings.model, packs, settings.agents):
        label = agents[agent] + (f"@{models[model]}" if len(models) > 1 else "")
        label += f"+{pack_names[pack.hash]}" if len(packs) > 1 else ""
        arms.append(Arm(label, agent, model, pack.hash, pack.name))
    return arms


def _agent_labels(agents: tuple[str, ...]) -> dict[str, str]:
    """Python objects may share a name, as lambdas and graphs do. The later ones are numbered."""
    taken, own = {agent for agent in agents if not is_in_memory(agent)}, {}
    for reference in dict.fromkeys(split_agent(agent)[1] for agent in agents if is_in_memory(agent)):
        name = agent_label(reference)
        own[reference] = next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if each not in taken)
        taken.add(own[reference])
    inner = {agent: split_agent(agent)[1] for agent in agents}
    return {agent: agent.removesuffix(name) + own.get(name, name) for agent, name in inner.items()}


def _distinct_names(short: dict[str, str]) -> dict[str, str]:
    return short if len(set(short.values())) == len(short) else {full: full for full in short}
