"""From settings to the arms of a run."""

from itertools import product

from recflect.agents.own import load_agent
from recflect.agents.specs import AGENTS
from recflect.core.runs import Arm
from recflect.core.settings import Settings, is_own_agent
from recflect.core.text import require_known
from recflect.evaluation.perturbations import PERTURBATIONS
from recflect.prompts.pack import Pack


def check_names(settings: Settings) -> None:
    for agent in settings.agents:
        if is_own_agent(agent):
            load_agent(agent)
        else:
            require_known("agent", agent, AGENTS)
    for name in settings.perturbation_names:
        require_known("perturbation", name, PERTURBATIONS)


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
