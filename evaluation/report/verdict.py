"""A report in plain words: what can be concluded, and what should make a reader wary."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from recflect.core.runs import Run
from recflect.core.text import counted
from recflect.evaluation.report.model import AgentReport, Difference, Skipped
from recflect.evaluation.statistics.intervals import FEWEST_USERS

HEADLINE = {"margin": "margin", "robustness": "robustness", "grounded": "grounding", "evidence": "evidence overlap"}
TEMPLATE_SAMENESS = 0.6
COPIED_SHARE = 0.2
SMALLEST_MARGIN = 0.02


def describe(run: Run, users: int) -> str:
    settings = run.settings
    models = settings.model_names if settings.needs_model else "your own agents"
    if run.planned == 1:
        design = "One text"
    elif settings.quick:
        design = f"Quick look: {counted(users, 'user')}, one perturbation each, severity 3"
    else:
        levels = ", ".join(map(str, settings.severity_levels))
        each = "one perturbation each" if settings.rotate else counted(len(settings.perturbation_names), "perturbation")
        design = f"{counted(users, 'user')}, {each}, severity {levels}"
    design += f" · {settings.task}" * (settings.task != "explanation") + " · with knowledge" * settings.knowledge
    return f"{design} · {run.data} · {models} · temperature {settings.temperature:g} · {settings.scorer} scorer"


def verdict(agents: Mapping[str, AgentReport], differences: Sequence[Difference]) -> Iterator[str]:
    if not any(agent.scored for agent in agents.values()):
        yield "No case has been scored, so there is no verdict."
        return
    if len(agents) == 1:
        yield "One agent ran, so there is nothing to compare it with. Read its robustness against its controls."
    elif (most := max(each.users for each in differences)) < FEWEST_USERS:
        yield f"There is no verdict from {counted(most, 'user')}; it takes {FEWEST_USERS} or more."
        return
    for (agent, baseline), group in groupby(differences, lambda each: (each.agent, each.baseline)):
        found = {each.metric: each for each in group}
        headline = [found[metric] for metric in HEADLINE if metric in found]
        yield f"{agent} against {baseline}: {finding(headline)}{_price(agents[agent], agents[baseline])}"


def finding(headline: list[Difference]) -> str:
    clauses = []
    for word, sign in (("ahead", 1), ("behind", -1)):
        if clear := [each for each in headline if each.clear and sign * (each.mean or 0) > 0]:
            clauses.append(f"{word} on {_listed([f'{HEADLINE[each.metric]} ({each.mean:+.2f})' for each in clear])}")
    if unclear := [HEADLINE[each.metric] for each in headline if not each.clear and each.users >= FEWEST_USERS]:
        clauses.append(f"no clear difference in {_listed(unclear)}")
    if thin := [HEADLINE[each.metric] for each in headline if each.users < FEWEST_USERS]:
        clauses.append(f"too few users for a verdict on {_listed(thin)}")
    return "; ".join(clauses) + "."


def _price(agent: AgentReport, baseline: AgentReport) -> str:
    if not (agent.traces and baseline.traces):
        return ""
    price = f" Calls a case: {agent.calls / agent.traces:.1f} against {baseline.calls / baseline.traces:.1f}."
    if agent.failed != baseline.failed:
        price += f" Failed cases differ: {agent.failed} against {baseline.failed}."
    return price


def warnings(
    run: Run,
    users: int,
    agents: Mapping[str, AgentReport],
    differences: Sequence[Difference],
    skipped: Sequence[Skipped],
) -> Iterator[str]:
    if run.status == "partial":
        yield f"This run is not finished: {run.done:,} of {run.planned:,} traces."
    elif users < run.settings.user_count:
        yield f"The data has only {counted(users, 'usable user')}, of the {run.settings.user_count} asked for."
    for each in differences:
        worth_settling = abs(each.mean or 0) >= SMALLEST_MARGIN or each.users < FEWEST_USERS
        if each.metric == "margin" and worth_settling and not each.clear and (each.users_needed or 0) > each.users:
            yield (
                f"Too few users to settle the margin of {each.agent} against {each.baseline}: "
                f"a gap of {each.mean:+.2f} takes about {each.users_needed:,} (--users), and there are {each.users}."
            )
    for each_skip in skipped:
        yield f"{counted(each_skip.cases, f'{each_skip.perturbation} case')} skipped: {each_skip.reason}."
    about: dict[str, list[str]] = {}
    for name, agent in agents.items():
        for warning in _agent_warnings(agent):
            about.setdefault(warning, []).append(name)
    for warning, names in about.items():
        yield f"{_listed(names)}: {warning}"


def _agent_warnings(agent: AgentReport) -> Iterator[str]:
    if agent.margin.high is not None and agent.margin.high < SMALLEST_MARGIN:
        yield "a stranger's history scores as well as the user's own, so this robustness is not personal."
    if (agent.sameness.mean or 0) >= TEMPLATE_SAMENESS:
        yield "users get much the same wording, like a filled template. That lifts robustness; trust margin more."
    if agent.findings.get("copies-history", 0) > COPIED_SHARE * max(agent.scored, 1):
        yield "many texts copy the history, which lifts margin without explaining anything."
    if agent.failed_answers:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(agent.failed_answers.items()))
        cure = " `recflect resume` retries errors." if "error" in agent.failed_answers else ""
        cure += " See --max-tokens." if "cut-off" in agent.failed_answers else ""
        yield f"answers failed and were not scored ({kinds}).{cure}"
    if agent.cut_prompts:
        yield f"the server seems to have cut {counted(agent.cut_prompts, 'prompt')}. Raise its context length."
    if agent.unreadable_verdicts > 0.1 * agent.verdicts:
        yield f"{agent.unreadable_verdicts} of the reflector's {agent.verdicts} verdicts could not be read."


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
