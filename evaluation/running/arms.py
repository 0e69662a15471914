"""From settings to the arms of a run."""

from itertools import product

from recflect.agents.own import load_agent
from recflect.agents.specs import AGENTS
from recflect.agents.tasks import TASKS
from recflect.core.errors import InputError
from recflect.core.runs import Arm
from recflect.core.settings import AS_GIVEN, TEMPLATE, Settings, is_own_agent
from recflect.core.text import require_known
from recflect.evaluation.cases.perturbations import PERTURBATIONS
from recflect.prompts.pack import Pack, built_in_pack


def agents_for(task: str) -> list[str]:
    """Those whose templates the task has. Only knowledge can be taught."""
    templates = built_in_pack(task).templates
    usable = (name for name, spec in AGENTS.items() if set(spec.templates) <= set(templates))
    usable = (name for name in usable if name != AS_GIVEN and (name != TEMPLATE or TASKS[task].proves))
    return [name for name in usable if task.endswith("knowledge") or not AGENTS[name].predicts]


def check_names(settings: Settings) -> None:
    for agent in settings.agents:
        if is_own_agent(agent):
            load_agent(agent)
        else:
            require_known(
                f"agent for --task {settings.task}:" if agent in AGENTS else "agent", agent, agents_for(settings.task)
            )
    if settings.knowledge and settings.task != "explanation":
        raise InputError("--knowledge is an input of explanations. Leave it out, or leave out --task.")
    for name in settings.perturbation_names:
        require_known("perturbation", name, PERTURBATIONS)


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
    arms = []
    for model, pack, agent in product(settings.model, packs, settings.agents):
        label = agent + (f"@{models[model]}" if len(models) > 1 else "")
        label += f"+{pack_names[pack.hash]}" if len(packs) > 1 else ""
        arms.append(Arm(label, agent, model, pack.hash, pack.name))
    return arms


def _distinct_names(short: dict[str, str]) -> dict[str, str]:
    return short if len(set(short.values())) == len(short) else {full: full for full in short}
