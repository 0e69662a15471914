"""`--dry-run`: what a comparison would cost, with no model."""

from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import fmean
from typing import cast

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.task import Task
from recflect.agents.tasks import TASKS
from recflect.core.calls import Message
from recflect.core.prices import CHARACTERS_A_TOKEN
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import total
from recflect.core.settings import Settings, calls_model, is_own_agent
from recflect.core.trace import Node
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table
from recflect.evaluation.running.arms import check_agents, make_arms
from recflect.evaluation.running.start import checked_data
from recflect.evaluation.suites.reading import read_suite
from recflect.evaluation.writing.packs import likely_prompts, load_packs

SAMPLED_CASES = 200
ANSWER_TOKENS = 60
TOKENS_A_MESSAGE = 5
JUDGE_INSTRUCTION_TOKENS = 300
KEYS = ("calls", "prompt_tokens", "output_tokens", "cost")
_ANSWER = "word " * (ANSWER_TOKENS * CHARACTERS_A_TOKEN // 5)

Bill = dict[str, float | None]


def forecast(settings: Settings, progress: Progress) -> Study:
    if settings.suite:
        check_agents(settings)
        suite = read_suite(settings.suite)
        name, packs, catalogue, cases = suite.data, load_packs(settings, None), suite.catalogue(), suite.cases()
    else:
        dataset = checked_data(settings, progress)
        name, packs, catalogue = dataset.name, load_packs(settings, dataset), dataset.catalogue()
        cases = (case for case in CaseMaker(dataset, settings).cases() if not case.skipped)
    sample = list(islice(cases, SAMPLED_CASES))
    count = len(sample) + sum(1 for _ in cases)
    task, by_hash = TASKS[settings.task](catalogue, settings), {pack.hash: pack for pack in packs}
    agents: dict[str, dict[str, Bill]] = {}
    arms = make_arms(settings, packs)
    judge_tokens = _mean(_judge_tokens(task, case) for case in sample)
    for arm in (arm for arm in arms if not is_own_agent(arm.agent)):
        prompters = [Prompter(case.inputs, task, AGENTS[arm.agent], by_hash[arm.pack]) for case in sample]
        prompts = [likely_prompts(prompter, _ANSWER) for prompter in prompters]
        tokens = {node: _mean(_tokens(each[node]) for each in prompts) for node in prompts[0]} if prompts else {}
        ends = _calls(prompters[0], settings) if prompters else ({}, {})
        least, most = (_agent_bill(calls, count, tokens, judge_tokens, arm.model, settings) for calls in ends)
        agents[arm.label] = {"least": least, "most": most}
    columns, judge = dict(agents), None
    if settings.judge_model:
        texts = {"least": len(arms), "most": sum(1 + _may_replace_draft(arm.agent) for arm in arms)}
        judge = {end: _bill(each * count, judge_tokens, settings.judge_model, settings) for end, each in texts.items()}
        columns["judge"] = judge
    together = {end: _added([each[end] for each in columns.values()]) for end in ("least", "most")}
    columns["together"] = together
    rows = [[key.replace("_", " "), *(_span(each, key) for each in columns.values())] for key in KEYS]
    note = (
        f"From every draft accepted to every draft rejected. Tokens are taken as {CHARACTERS_A_TOKEN} characters, "
        f"and an answer as {ANSWER_TOKENS} tokens; a thinking model writes far more. Agents share first drafts and "
        "cached replies are free, so fewer calls may go out."
    )
    warnings = ["The calls that write --knowledge are not counted."] * settings.knowledge
    warnings += ["Your own agents are not counted."] * any(map(is_own_agent, settings.agents))
    if settings.judge_model:
        note += " The judge reads each final text, and each first draft that differs from it."
    if _asks_questions(settings) and (judge or any("critique" not in pack.templates for pack in packs)):
        warnings.append("A judge is counted at one call a text. With the questions method it makes several short ones.")
    figures = {"cases": count, "agents": agents, "judge": judge, **together["most"]}
    table = Table("Estimate", ["", *columns], rows, note, by_agent=True)
    return Study(None, "dry-run", f"Dry run: {count:,} cases an agent · {name}", [table], [], warnings, figures)


def _calls(prompter: Prompter, settings: Settings) -> tuple[dict[Node, int], dict[Node, int]]:
    """The fewest and the most calls of each node in one case."""
    spec, drafts = prompter.spec, settings.drafts
    rounds = settings.rounds if spec.refine else 0
    if spec.reason is None:
        return {}, {}
    if spec.pick:
        return {"reason": drafts}, {"reason": drafts, "pick": 1}
    # With no critique template the reflector acts as a judge, and reads the last revision too.
    templated = prompter.has_template("reflect")
    reviews = 0 if not spec.critique else drafts if spec.filters else rounds + (not templated)
    # A draft that the check has proved sound gets no built-in critique.
    spared = not templated or (spec.check and prompter.task.proves and prompter.pack.is_built_in("critique"))
    if spec.filters:
        return {"reason": drafts, "reflect": 0 if spared else reviews}, {"reason": drafts, "reflect": reviews}
    return {"reason": 1, "reflect": 0 if spared else min(reviews, 1)}, {
        "reason": 1,
        "reflect": reviews,
        "refine": rounds,
    }


def _may_replace_draft(agent: str) -> bool:
    return calls_model(agent) if is_own_agent(agent) else len(AGENTS[agent].templates) > 1


def _asks_questions(settings: Settings) -> bool:
    on_a_server = (
        settings.judge_base_url or settings.base_url or "openai:" in (settings.judge_model or settings.model[0])
    )
    return settings.judge_method == "questions" if settings.judge_method else not on_a_server


def _tokens(messages: Sequence[Message]) -> int:
    return sum(len(each.content) // CHARACTERS_A_TOKEN + TOKENS_A_MESSAGE for each in messages)


def _judge_tokens(task: Task, case: Case) -> int:
    """The size of a judge's prompt: its instruction, the history and the text."""
    history = cast(Sequence[object], task.variables(case.inputs)["history"])
    return JUDGE_INSTRUCTION_TOKENS + sum(len(str(row)) for row in history) // CHARACTERS_A_TOKEN + ANSWER_TOKENS


def _mean(counts: Iterable[int]) -> float:
    return fmean(list(counts) or [0])


def _agent_bill(
    calls: dict[Node, int], cases: int, tokens: dict[Node, float], judge_tokens: float, actor: str, settings: Settings
) -> Bill:
    """A node with no `tokens` has no template, and its prompt is a judge's."""
    models = dict.fromkeys(("reflect", "pick"), settings.reflector_model or actor)
    return _added(
        [
            _bill(each * cases, tokens.get(node, judge_tokens), models.get(node, actor), settings)
            for node, each in calls.items()
        ]
    )


def _bill(calls: int, prompt_tokens: float, model: str, settings: Settings) -> Bill:
    read, written = round(calls * prompt_tokens), calls * ANSWER_TOKENS
    cost = settings.prices.cost(model, read, written) if calls else 0
    return dict(zip(KEYS, (calls, read, written, cost), strict=True))


def _added(bills: list[Bill]) -> Bill:
    return {key: total([bill[key] for bill in bills]) for key in KEYS}


def _span(ends: dict[str, Bill], key: str) -> str:
    values = [ends[end][key] for end in ("least", "most")]
    if None in values:
        return "give --price"
    return " to ".join(dict.fromkeys(f"{value:,.4f}" if key == "cost" else f"{value:,.0f}" for value in values))
