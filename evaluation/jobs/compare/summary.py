"""The first page's sentences, for someone who decides and doesn't code: which agent, how sure, and at what cost."""

from collections.abc import Iterator, Mapping

from recflect.agents.specs import built_in_spec
from recflect.core.text import counted
from recflect.evaluation.jobs.compare.winner import REWRITES, STEADINESS, TRUTH, Decision, Standing
from recflect.evaluation.report.measures import CORRECTED
from recflect.evaluation.report.model import AgentReport, Auditor, Report
from recflect.evaluation.report.shown import shown_lines
from recflect.evaluation.report.wording import arms_named, listed, percent, percent_range
from recflect.evaluation.statistics.estimate import FEWEST_USERS

MERITS = {TRUTH: "its texts are more often true", STEADINESS: "its evidence holds better when the history is noisy"}
_TRUER = (("sound", 1), ("sound_and_personal", 1), ("faulty", -1))
_OTHER_LOSSES = {
    "fidelity": "the rows that it cites had less to do with the recommendation",
    "margin": "its wording is less personal",
    "robustness": "its wording varies more with noise",
}


def summary(decision: Decision, agents: Mapping[str, AgentReport], auditor: Auditor, users: int) -> list[str]:
    if (standing := decision.standing) is None:
        name = min(agents, key=lambda name: agents[name].control)
        return [
            f"No winner: {name} has no rival in this run.",
            f"Truth: {_texts(name, agents[name])}.",
            f"How sure: {_alone(agents[name], users)} {_auditor(auditor, [name], agents)}",
            f"Cost: {_cost(agents[name])} a text.",
            *shown_lines({name: agents[name]}),
        ]
    names = [standing.agent, standing.other]
    agent, other = (agents[name] for name in names)
    return [
        _headline(decision, standing, users),
        f"Truth: {'; '.join(_texts(name, agents[name]) for name in names)}.",
        f"How sure: {_sureness(standing, users)} {_auditor(auditor, names, agents)}",
        f"Cost: {standing.agent} takes {_cost(agent)} a text, and {standing.other} {_cost(other)}.",
        f"What {standing.agent} gives up: {'; '.join(_given_up(standing, agent, other)) or 'nothing that shows here'}.",
        *shown_lines({name: agents[name] for name in names}),
    ]


def never_reflected(report: Report) -> Iterator[str]:
    """Say which agents that should ask a model for a critique never did."""
    judged = report.auditor.judge_critic_of if report.auditor else ()
    silent = [
        label
        for label, levels in report.levels.items()
        if built_in_spec(levels.agent).critique and label not in judged
        if (agent := report.agents[label]).traces > agent.texts["failed"] and not (agent.verdicts or agent.control)
    ]
    if silent:
        names = arms_named(silent, report.levels)
        yield f"No critique: {names} never called a model to reflect, so only the program's check did."


def _headline(decision: Decision, standing: Standing, users: int) -> str:
    name, other, merits = standing.agent, standing.other, listed([MERITS[each] for each in standing.ahead])
    peers = listed(decision.peers)
    if decision.winner:
        cheapest = f" {peers} can't be told from it, and it makes the fewest calls." if peers else ""
        return f"Winner: {name}. Against {other}, {merits}.{cheapest}"
    if users < FEWEST_USERS:
        return f"No winner: it takes {FEWEST_USERS} or more users, and this run has {users}."
    if rival := decision.outdone_by:
        return f"No winner: {name} beats {other}, as {merits}, but {rival.agent} is ahead on {listed(rival.ahead)}."
    if peers:
        return f"No single winner: {listed([name, *decision.peers])} each beat {other}, and can't be told apart."
    if standing.wins:
        return f"No winner: {name} beats {other}, as {merits}, but not every other agent."
    if standing.ahead:
        return f"No winner, but a trade: {name} leads {other}, as {merits}. But {listed(standing.behind)}."
    if (safe := standing.gaps.get("safe")) and safe.clear and (safe.mean or 0) > 0:
        return f"No winner on truth or steadiness, but clearly more texts of {name} than of {other} could be shown."
    looks_truer = all(sign * (standing.gaps[each].mean or 0) > 0 for each, sign in _TRUER if each in standing.gaps)
    if looks_truer and "sound" in standing.gaps and not (standing.gaps["sound"].clear or standing.behind):
        return f"No winner yet: {name} looks truer than {other}, but {users} users are too few to rule out chance."
    return f"No winner: {name} is not clearly truer or steadier than {other}."


def _texts(name: str, agent: AgentReport) -> str:
    texts = agent.texts
    parts = [f"{texts['sound']:,} sound", f"{texts['faulty']:,} faulty"]
    if texts["unsure"]:
        parts.append(f"{texts['unsure']:,} that the auditor could not settle")
    if texts["failed"]:
        parts.append(f"{texts['failed']:,} failed")
    return f"of {counted(agent.traces, 'text')}, {name} has {listed(parts)}"


def _alone(agent: AgentReport, users: int) -> str:
    share = agent.sound if agent.sound_corrected.low is None else agent.sound_corrected
    if share.low is None:
        return "one user says little about others."
    source = f"{counted(users, 'user')}{'' if share is agent.sound else ' and the labels'}"
    return f"from {source}, the share of sound texts is likely {percent_range(share)}."


def _sureness(standing: Standing, users: int) -> str:
    gaps = standing.gaps
    gap = gaps.get(CORRECTED) or gaps.get("sound")
    if gap is None or gap.low is None or gap.high is None:
        return "too few users have texts from both agents."
    source = counted(users, "user") + (" and the labels" if gap.metric == CORRECTED else "")
    low, high = round(100 * gap.low), round(100 * gap.high)
    size = f"{low} to {high} more" if low >= 0 else f"{-high} to {-low} fewer"
    if low < 0 < high:
        size = f"between {-low} fewer and {high} more"
    said = f"from {source}, {standing.agent} likely has {size} sound texts in 100."
    if gap.clear and (gap.mean or 0) > 0 and TRUTH not in standing.ahead:
        said += " A lead on truth also takes clearly fewer false texts, and sound ones that cite the history."
    elif not gap.clear and gap.mean:
        needed = gap.users_needed or 0
        said += " That could be chance" + (f": about {needed:,} users would settle it." if needed > users else ".")
    return said


def _auditor(auditor: Auditor, names: list[str], agents: Mapping[str, AgentReport]) -> str:
    labelled = any(agents[name].sound_corrected.low is not None for name in names)
    steered = [name for name in names if name in auditor.critic_of + auditor.judge_critic_of]
    return about_auditor(auditor, [] if labelled else steered)


def about_auditor(auditor: Auditor, steered: list[str]) -> str:
    said = f"The texts were checked by the auditor ({auditor.name})"
    if auditor.near_chance:
        said += ", which is near chance on its exam"
    elif auditor.recall.mean is not None:
        said += (
            f", which in its exam caught {percent(auditor.recall.mean)} of the faulty texts "
            f"and wrongly rejected {percent(auditor.false_alarms.mean)} of the sound ones"
        )
    if steered:
        said += f". It also guided {listed(steered)}, so label some texts before you rely on this"
    return f"{said}."


def _cost(agent: AgentReport) -> str:
    parts = [f"{agent.calls_a_text:.1f} calls"]
    parts += [f"{seconds:.1f} seconds"] if (seconds := agent.seconds / (agent.traces or 1)) >= 0.05 else []
    parts += [f"{agent.cost / agent.traces:.2g} in money"] if agent.cost else []
    return listed(parts)


def _given_up(standing: Standing, agent: AgentReport, other: AgentReport) -> Iterator[str]:
    yield from (loss for loss in standing.behind if loss != REWRITES)
    if agent.kept.mean is not None and agent.kept.mean < (other.kept.mean or 0) - 0.005:
        yield f"it keeps {percent(agent.kept.mean)} of the first draft's wording"
    for name, loss in _OTHER_LOSSES.items():
        if (gap := standing.gaps.get(name)) and gap.clear and (gap.mean or 0) < 0:
            yield loss
