"""`--dry-run`: what a comparison would cost, with no model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from statistics import fmean

from recflect.agents.critique import typed_critique
from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS, AgentSpec
from recflect.agents.tasks import TASKS
from recflect.checks.facts import only_columns
from recflect.checks.judge import judge_pack, judge_prompt
from recflect.core.agent_names import BASELINE, calls_model, gets_previous_text, is_own_agent
from recflect.core.audit import Trust
from recflect.core.calls import Message
from recflect.core.prices import ANSWER_TOKENS, CHARACTERS_A_TOKEN
from recflect.core.records import UNCOMPARED, Case
from recflect.core.runs import total
from recflect.core.settings import Settings
from recflect.core.trace import Node, Step
from recflect.evaluation.auditing.exam import PARTS, Question, models_exam, questions, shipped
from recflect.evaluation.auditing.examiner import exam_prompter
from recflect.evaluation.jobs.job import Job
from recflect.evaluation.jobs.starting import check_settings
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.arms import make_arms
from recflect.evaluation.running.packs import likely_prompts, load_packs
from recflect.evaluation.running.runner import Runner
from recflect.models.session import embedded_models

SAMPLED_CASES = 200
TOKENS_A_MESSAGE = 5
KEYS = ("calls", "prompt_tokens", "output_tokens", "cost")
_ANSWER = "word " * (ANSWER_TOKENS * CHARACTERS_A_TOKEN // 5)

Bill = dict[str, float | None]


def forecast(runner: Runner, job: Job) -> Report:
    assert job.cases
    check_settings(job, settings := runner.settings)
    made = job.cases(runner, settings.changed(knowledge=False))
    name, catalogue, packs = made.data, made.catalogue, made.packs or load_packs(runner.db, settings, None)
    cases = (case for case in made.cases if not case.skipped)
    sample = list(islice(cases, SAMPLED_CASES))
    kinds = Counter(case.kind for case in chain(sample, cases))
    count, clean = kinds.total(), sum(kinds[kind] for kind in UNCOMPARED)
    task, by_hash = TASKS[settings.task](catalogue, settings), {pack.hash: pack for pack in packs}
    agents: dict[str, dict[str, Bill]] = {}
    arms = make_arms(settings, packs)

    def sent(case: Case) -> frozenset[str]:
        return Prompter(case.inputs, task, AGENTS[BASELINE], packs[0], named=settings.judge_columns or ()).columns

    criteria = settings.text_policy.graded
    judge_tokens = _mean(
        _tokens(judge_prompt(_ANSWER, only_columns(each.inputs, sent(each)), criteria)) for each in sample
    )
    embedded, exams = embedded_models(settings), dict[tuple[str, str], tuple[Bill, Bill]]()
    for arm in (arm for arm in arms if not is_own_agent(arm.agent)):
        spec, pack, reflector = AGENTS[arm.agent], by_hash[arm.pack], settings.reflector_model or arm.model
        prompts = [likely_prompts(Prompter(case.inputs, task, spec, pack), _ANSWER) for case in sample]
        tokens = {node: _mean(_tokens(each[node]) for each in prompts) for node in prompts[0]} if prompts else {}
        surely = perhaps = "reflect" in tokens
        if template := typed_critique(task, spec, pack):
            known = shipped(reflector, "reflector", template) if reflector in embedded else None
            if known:
                surely = perhaps = perhaps and (models_exam(reflector, known, settings.reader).trust or Trust()).passed
            else:
                asked = [exam_prompter(q, template).messages("reflect", [Step("reason", q.text)]) for q in _part()]
                exams[reflector, template] = _exam_bills(asked, reflector, settings)
                surely = False
        ends = _calls(spec, surely, task.proves, settings)[0], _calls(spec, perhaps, task.proves, settings)[1]
        # A previous text may stand, or be mended in vain and then written anew.
        counts = (
            (clean, clean if spec.keeps_previous else 2 * count - clean)
            if gets_previous_text(arm.agent)
            else (count, count)
        )
        least, most = (_agent_bill(*each, tokens, arm.model, settings) for each in zip(ends, counts, strict=True))
        agents[arm.label] = {"least": least, "most": most}
    columns, judge = dict(agents), None
    if model := settings.judge_model:
        # Where the policy needs it, it reads every revision as the agent's critic.
        revisions = max(1, settings.rounds) if settings.text_policy.needs_reading else 1
        prompt = judge_pack().templates["judge"]
        texts = count * sum(1 + revisions * _may_replace_draft(arm.agent) for arm in arms)
        if not (model in embedded and shipped(model, "judge", prompt)):
            exams[model, prompt] = _exam_bills([judge_prompt(*each[:2]) for each in _part()], model, settings)
        fewest = 0 if model in embedded and not criteria else count
        least, most = (_bill(calls, judge_tokens, model, settings) for calls in (fewest, texts))
        judge = columns["judge"] = {"least": least, "most": most}
    exam = {end: _added([each[at] for each in exams.values()]) for at, end in enumerate(("least", "most"))}
    if exams:
        columns["exams"] = exam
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
    if exams:
        note += " A judge and a reflector each sit an exam, once for a store, and are not asked if they fail it."
    figures = {"cases": count, "agents": agents, "judge": judge, "exams": exam, **together["most"]}
    table = Table("Estimate", ["", *columns], rows, note, by_agent=True)
    return Report(None, "dry-run", f"Dry run: {count:,} cases an agent · {name}", [table], [], warnings, figures)


def _calls(spec: AgentSpec, critiques: bool, proves: bool, settings: Settings) -> tuple[dict[Node, int], ...]:
    """The fewest and the most calls of each node in one case."""
    drafts, rounds = settings.drafts, settings.rounds if spec.refine else 0
    if spec.reason is None:
        return {}, {}
    if spec.pick:
        return {"reason": drafts}, {"reason": drafts, "pick": 1}
    if spec.filters:
        calls: dict[Node, int] = {"reason": drafts, "reflect": drafts * critiques}
        return calls, calls
    # Where claims are proved, the last revision is critiqued too.
    reviews = (rounds + proves) * critiques
    return {"reason": 1, "reflect": min(reviews, 1)}, {"reason": 1, "reflect": reviews, "refine": rounds}


def _part() -> list[Question]:
    return questions()[: PARTS[0]]


def _exam_bills(prompts: list[tuple[Message, ...]], model: str, settings: Settings) -> tuple[Bill, Bill]:
    tokens = _mean(map(_tokens, prompts))
    return _bill(PARTS[0], tokens, model, settings), _bill(PARTS[-1], tokens, model, settings)


def _may_replace_draft(agent: str) -> bool:
    return calls_model(agent) if is_own_agent(agent) else len(AGENTS[agent].templates) > 1


def _tokens(messages: Sequence[Message]) -> int:
    return sum(len(each.content) // CHARACTERS_A_TOKEN + TOKENS_A_MESSAGE for each in messages)


def _mean(counts: Iterable[int]) -> float:
    return fmean(list(counts) or [0])


def _agent_bill(calls: dict[Node, int], cases: int, tokens: dict[Node, float], actor: str, settings: Settings) -> Bill:
    models = dict.fromkeys(("reflect", "pick"), settings.reflector_model or actor)
    return _added(
        [_bill(each * cases, tokens.get(node, 0), models.get(node, actor), settings) for node, each in calls.items()]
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
