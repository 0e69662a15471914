"""`--dry-run`: what a comparison would cost, with no model."""

from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import fmean

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.tasks import TASKS
from recflect.checks.judge import judge_prompt
from recflect.core.agent_names import calls_model, is_own_agent
from recflect.core.calls import Message
from recflect.core.prices import CHARACTERS_A_TOKEN
from recflect.core.runs import total
from recflect.core.settings import Settings
from recflect.core.trace import Node
from recflect.evaluation.auditing.exam import questions
from recflect.evaluation.jobs.job import Job
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.arms import check_agents, make_arms
from recflect.evaluation.running.packs import likely_prompts, load_packs
from recflect.evaluation.running.runner import Runner

SAMPLED_CASES = 200
ANSWER_TOKENS = 60
TOKENS_A_MESSAGE = 5
KEYS = ("calls", "prompt_tokens", "output_tokens", "cost")
_ANSWER = "word " * (ANSWER_TOKENS * CHARACTERS_A_TOKEN // 5)

Bill = dict[str, float | None]


def forecast(runner: Runner, job: Job) -> Report:
    assert job.cases
    check_agents(settings := runner.settings)
    made = job.cases(runner, settings.changed(knowledge=False))
    name, catalogue, packs = made.data, made.catalogue, made.packs or load_packs(settings, None)
    cases = (case for case in made.cases if not case.skipped)
    sample = list(islice(cases, SAMPLED_CASES))
    count = len(sample) + sum(1 for _ in cases)
    task, by_hash = TASKS[settings.task](catalogue, settings), {pack.hash: pack for pack in packs}
    agents: dict[str, dict[str, Bill]] = {}
    arms = make_arms(settings, packs)
    judge_tokens = _mean(_tokens(judge_prompt(_ANSWER, case.inputs)) for case in sample)
    for arm in (arm for arm in arms if not is_own_agent(arm.agent)):
        prompters = [Prompter(case.inputs, task, AGENTS[arm.agent], by_hash[arm.pack]) for case in sample]
        prompts = [likely_prompts(prompter, _ANSWER) for prompter in prompters]
        tokens = {node: _mean(_tokens(each[node]) for each in prompts) for node in prompts[0]} if prompts else {}
        ends = _calls(prompters[0], settings) if prompters else ({}, {})
        least, most = (_agent_bill(calls, count, tokens, judge_tokens, arm.model, settings) for calls in ends)
        agents[arm.label] = {"least": least, "most": most}
    columns, judge = dict(agents), None
    if settings.judge_model:
        model, texts = settings.judge_model, count * sum(1 + _may_replace_draft(arm.agent) for arm in arms)
        exam = _bill(len(questions()), _mean(_tokens(judge_prompt(*each[:2])) for each in questions()), model, settings)
        judge = {
            "least": _bill(0, 0, model, settings),
            "most": _added([_bill(texts, judge_tokens, model, settings), exam]),
        }
        columns["judge"] = judge
    together = {end: _added([each[end] for each in columns.values()]) for end in ("least", "most")}
    columns["together"] = together
    rows = [[key.replace("_", " "), *(_span(each, key) for each in columns.values())] for key in KEYS]
    note = (
        f"From every draft accepted to every draft rejected. Tokens are taken as {CHARACTERS_A_TOKEN} characters, "
        f"and an answer as {ANSWER_TOKENS} tokens; a thinking model writes far more. Agents share first drafts and "
        "cached replies are free, so fewer calls may go out."
    )
    warnings = []
    if getattr(settings, "knowledge", False):
        warnings.append("The calls that write --knowledge are not counted.")
    if any(map(is_own_agent, settings.agents)):
        warnings.append("Your own agents are not counted.")
    if settings.judge_model:
        note += " The judge reads only what the rules are unsure of: at most each text, its first draft, and its exam."
    figures = {"cases": count, "agents": agents, "judge": judge, **together["most"]}
    table = Table("Estimate", ["", *columns], rows, note, by_agent=True)
    return Report(None, "dry-run", f"Dry run: {count:,} cases an agent · {name}", [table], [], warnings, figures)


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
    spared = not templated or (spec.check and prompter.task.proves and prompter.pack.inherits("critique"))
    if spec.filters:
        return {"reason": drafts, "reflect": 0 if spared else reviews}, {"reason": drafts, "reflect": reviews}
    return {"reason": 1, "reflect": 0 if spared else min(reviews, 1)}, {
        "reason": 1,
        "reflect": reviews,
        "refine": rounds,
    }


def _may_replace_draft(agent: str) -> bool:
    return calls_model(agent) if is_own_agent(agent) else len(AGENTS[agent].templates) > 1


def _tokens(messages: Sequence[Message]) -> int:
    return sum(len(each.content) // CHARACTERS_A_TOKEN + TOKENS_A_MESSAGE for each in messages)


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
