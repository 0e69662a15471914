"""`--dry-run`: what a comparison would cost, with no model."""

from collections import Counter
from itertools import islice

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS, AgentSpec
from recflect.agents.tasks import TASKS
from recflect.core.prices import CHARACTERS_A_TOKEN
from recflect.core.progress import Progress
from recflect.core.runs import total
from recflect.core.settings import Settings, is_own_agent
from recflect.core.trace import Node
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table
from recflect.evaluation.running.arms import make_arms
from recflect.evaluation.running.start import checked_data
from recflect.evaluation.writing.packs import likely_prompts, load_packs

SAMPLED_CASES = 200
ANSWER_TOKENS = 60
TOKENS_A_MESSAGE = 5
KEYS = ("calls", "prompt_tokens", "output_tokens", "cost")

Bill = dict[str, float | None]


def forecast(settings: Settings, progress: Progress) -> Study:
    dataset, packs = checked_data(settings, progress), load_packs(settings)
    cases = (case for case in CaseMaker(dataset, settings).cases() if not case.skipped)
    sample = list(islice(cases, SAMPLED_CASES))
    count = len(sample) + sum(1 for _ in cases)
    task, by_hash = TASKS[settings.task](dataset.catalogue(), settings), {pack.hash: pack for pack in packs}
    agents: dict[str, dict[str, Bill]] = {}
    for arm in (arm for arm in make_arms(settings, packs) if not is_own_agent(arm.agent)):
        spec, tokens = AGENTS[arm.agent], Counter[Node]()
        for case in sample:
            prompter = Prompter(case.inputs, task, spec, by_hash[arm.pack])
            for node, messages in likely_prompts(prompter, "word " * (ANSWER_TOKENS * CHARACTERS_A_TOKEN // 5)).items():
                tokens[node] += sum(len(each.content) // CHARACTERS_A_TOKEN + TOKENS_A_MESSAGE for each in messages)
        mean = {node: each / len(sample) for node, each in tokens.items()}
        least, most = (_bill(calls, count, mean, arm.model, settings) for calls in _calls(spec, settings))
        agents[arm.label] = {"least": least, "most": most}
    together = {
        end: {key: total([each[end][key] for each in agents.values()]) for key in KEYS} for end in ("least", "most")
    }
    columns = {**agents, "together": together}
    rows = [[key.replace("_", " "), *(_span(each, key) for each in columns.values())] for key in KEYS]
    note = (
        f"From every draft accepted to every draft rejected. Tokens are taken as {CHARACTERS_A_TOKEN} characters, "
        f"and an answer as {ANSWER_TOKENS} tokens; a thinking model writes far more. Agents share first drafts and "
        "cached replies are free, so fewer calls may go out."
    )
    warnings = ["The calls that write --knowledge are not counted."] * settings.knowledge
    warnings += ["Your own agents are not counted."] * any(map(is_own_agent, settings.agents))
    figures = {"cases": count, "agents": agents, **together["most"]}
    table = Table("Estimate", ["", *columns], rows, note, by_agent=True)
    return Study(None, "dry-run", f"Dry run: {count:,} cases an agent · {dataset.name}", [table], [], warnings, figures)


def _calls(spec: AgentSpec, settings: Settings) -> tuple[dict[Node, int], dict[Node, int]]:
    """The fewest and the most calls of each node in one case."""
    drafts, rounds = settings.drafts, settings.rounds if spec.refine else 0
    if spec.filters:
        return {"reason": drafts, "reflect": drafts}, {"reason": drafts, "reflect": drafts}
    if spec.pick:
        return {"reason": drafts}, {"reason": drafts, "pick": 1}
    critiques = rounds if spec.critique else 0
    return {"reason": 1, "reflect": min(critiques, 1)}, {"reason": 1, "reflect": critiques, "refine": rounds}


def _bill(calls: dict[Node, int], cases: int, tokens: dict[Node, float], actor: str, settings: Settings) -> Bill:
    parts = []
    for node, each in calls.items():
        model = (node in ("reflect", "pick") and settings.reflector_model) or actor
        read, written = round(each * cases * tokens.get(node, 0)), each * cases * ANSWER_TOKENS
        parts.append((each * cases, read, written, settings.prices.cost(model, read, written) if each else 0))
    return {key: total(list(column)) for key, column in zip(KEYS, zip(*parts, strict=True), strict=True)}


def _span(ends: dict[str, Bill], key: str) -> str:
    values = [ends[end][key] for end in ("least", "most")]
    if None in values:
        return "give --price"
    return " to ".join(dict.fromkeys(f"{value:,.4f}" if key == "cost" else f"{value:,.0f}" for value in values))
