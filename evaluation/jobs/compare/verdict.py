"""A line of findings for each pair of a comparison's agents."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from recflect.core.text import counted
from recflect.evaluation.jobs.compare.winner import is_truer
from recflect.evaluation.report.model import AgentReport, Difference, Report
from recflect.evaluation.report.verdict import direction, findings
from recflect.evaluation.statistics.estimate import FEWEST_USERS


def verdict(report: Report) -> Iterator[str]:
    agents, differences, measures = report.agents, report.differences, report.measures
    if not any(agent.scored for agent in agents.values()):
        yield "No case has been scored, so there is no verdict."
        return
    if len(agents) == 1:
        advice = " Read its robustness against its controls." if report.cells else ""
        yield f"One agent ran, so there is nothing to compare it with.{advice}"
    elif (most := max((each.users for each in differences), default=0)) < FEWEST_USERS:
        yield f"There is no verdict from {counted(most, 'user')}; it takes {FEWEST_USERS} or more."
        return
    for (name, baseline), group in groupby(differences, lambda each: (each.agent, each.baseline)):
        agent, gaps = agents[name], list(group)
        if agent.control:
            yield f"{name} against {baseline}: it is a control, so whatever it wins is no sign of a good explanation."
            continue
        hollow = [each for each in gaps if _is_hollow(each, agents)]
        said, aside = findings((each for each in gaps if each not in hollow), measures), ""
        if hollow:
            aside += " A lead in steadiness is left out, as none of the leader's texts is sound."
        leads = (
            direction(gap, measures[gap.metric]) for gap in gaps if gap.metric in ("sound", "faulty") and gap.clear
        )
        if "ahead on" in leads and not is_truer({each.metric: each for each in gaps}):
            aside += " That is no lead on truth, which takes fewer false texts and more sound ones that cite a row."
        yield f"{name} against {baseline}: {said}{aside}{_price(agent, agents[baseline])}"


def _is_hollow(gap: Difference, agents: Mapping[str, AgentReport]) -> bool:
    """Whether this is a lead in steadiness by texts that explain nothing, such as bare titles."""
    leader = agents[gap.agent if (gap.mean or 0) > 0 else gap.baseline]
    return gap.clear and gap.metric in ("evidence_margin", "margin", "robustness") and leader.sound.mean == 0


def _price(agent: AgentReport, baseline: AgentReport) -> str:
    if not (agent.traces and baseline.traces):
        return ""
    price = f" Calls a case: {agent.calls_a_text:.1f} against {baseline.calls_a_text:.1f}."
    if agent.failed != baseline.failed:
        price += f" Failed cases differ: {agent.failed} against {baseline.failed}."
    return price
