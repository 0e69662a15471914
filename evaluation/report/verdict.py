"""A run's description, and a line of findings for each pair of agents."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from recflect.core.runs import Run
from recflect.core.text import counted
from recflect.evaluation.report.measures import MEASURES
from recflect.evaluation.report.model import AgentReport, Difference
from recflect.evaluation.report.winner import is_truer
from recflect.evaluation.report.wording import digits_for, listed, number
from recflect.evaluation.statistics.estimate import FEWEST_USERS

# The measures that a line names, and what it calls them. The user's own follow.
BY_VERDICT = {
    "sound": "sound texts",
    "faulty": "faulty texts",
    "evidence_margin": "evidence margin",
    "fidelity": "fidelity",
    "obeys_instruction": "instructions obeyed",
}
BY_OVERLAP = {"margin": "margin", "robustness": "robustness"}
WITHOUT_VERDICTS = {**BY_OVERLAP, "grounded": "grounding", "evidence": "evidence overlap"}
_TOO_FEW = "too few users for a verdict on"


def describe(run: Run, users: int, refused: Collection[str]) -> str:
    """`refused` are the parts of a request that the server did not take."""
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
    sampling = ["the server's own temperature" if "temperature" in refused else f"temperature {settings.temperature:g}"]
    sampling += [f"no {part}" for part in sorted(refused) if part != "temperature"]
    return f"{design} · {run.data} · {models} · {', '.join(sampling)} · {settings.scorer} scorer"


def verdict(agents: Mapping[str, AgentReport], differences: Sequence[Difference]) -> Iterator[str]:
    if not any(agent.scored for agent in agents.values()):
        yield "No case has been scored, so there is no verdict."
        return
    if len(agents) == 1:
        yield "One agent ran, so there is nothing to compare it with. Read its robustness against its controls."
    elif (most := max((each.users for each in differences), default=0)) < FEWEST_USERS:
        yield f"There is no verdict from {counted(most, 'user')}; it takes {FEWEST_USERS} or more."
        return
    for (name, baseline), group in groupby(differences, lambda each: (each.agent, each.baseline)):
        agent, gaps = agents[name], list(group)
        if agent.control:
            yield f"{name} against {baseline}: it has no model, so whatever it wins is no sign of a good explanation."
            continue
        hollow = [each for each in gaps if _is_hollow(each, agents)]
        said = findings(each for each in gaps if each not in hollow)
        aside = " A lead in steadiness is left out, as none of the leader's texts is sound." * bool(hollow)
        leads = (each for each in gaps if each.metric in ("sound", "faulty") and each.clear)
        if "ahead on" in map(_direction, leads) and not is_truer({each.metric: each for each in gaps}):
            aside += " That is no lead on truth, which takes fewer false texts and more sound ones that cite a row."
        yield f"{name} against {baseline}: {said}{aside}{_price(agent, agents[baseline])}"


def _is_hollow(gap: Difference, agents: Mapping[str, AgentReport]) -> bool:
    """Whether this is a lead in steadiness by texts that explain nothing, such as bare titles."""
    leader = agents[gap.agent if (gap.mean or 0) > 0 else gap.baseline]
    return gap.clear and gap.metric in ("evidence_margin", *BY_OVERLAP) and leader.sound.mean == 0


def headline(gaps: Iterable[Difference]) -> list[Difference]:
    """Of one pair's differences, those that its line names, in order."""
    found = {each.metric: each for each in gaps}
    names = [*BY_VERDICT, *BY_OVERLAP] if "sound" in found else list(WITHOUT_VERDICTS)
    own = [name for name in found if name not in MEASURES and name not in AgentReport.model_fields]
    return [found[name] for name in (*names, *own) if name in found]


def findings(gaps: Iterable[Difference]) -> str:
    groups: dict[str, list[str]] = {
        start: [] for start in ("ahead on", "behind on", "higher on", "lower on", "no clear difference in", _TOO_FEW)
    }
    for each in headline(gaps):
        name = (BY_VERDICT | WITHOUT_VERDICTS).get(each.metric, each.metric)
        if each.clear:
            digits = 2 if each.metric in MEASURES else digits_for(each.estimate)
            groups[_direction(each)].append(f"{name} ({number(each.mean, True, digits)})")
        else:
            groups[_TOO_FEW if each.users < FEWEST_USERS else "no clear difference in"].append(name)
    return "; ".join(f"{start} {listed(names)}" for start, names in groups.items() if names) + "."


def _direction(gap: Difference) -> str:
    higher = (gap.mean or 0) > 0
    if gap.metric not in MEASURES:
        return "higher on" if higher else "lower on"
    return "ahead on" if higher == (MEASURES[gap.metric].metric.better == "higher") else "behind on"


def _price(agent: AgentReport, baseline: AgentReport) -> str:
    if not (agent.traces and baseline.traces):
        return ""
    price = f" Calls a case: {agent.calls_a_text:.1f} against {baseline.calls_a_text:.1f}."
    if agent.failed != baseline.failed:
        price += f" Failed cases differ: {agent.failed} against {baseline.failed}."
    return price
