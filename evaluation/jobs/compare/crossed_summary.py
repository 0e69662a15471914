"""The first page of a run that varies several of agent, model and prompts. It answers for each of them apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from recflect.agents.specs import without_reflection
from recflect.core.arms import Dimension, names_in, varied
from recflect.core.text import counted
from recflect.evaluation.jobs.compare.effects import Weighed, rivals
from recflect.evaluation.jobs.compare.main_tables import GLANCE
from recflect.evaluation.jobs.compare.summary import MERITS, about_auditor
from recflect.evaluation.report.model import Auditor, Report
from recflect.evaluation.report.verdict import NAMED, direction
from recflect.evaluation.report.wording import listed
from recflect.evaluation.statistics.estimate import FEWEST_USERS

_NOUNS = {"agent": "agent", "model": "model", "prompts": "pack"}


def crossed_summary(report: Report, weighed: Sequence[Weighed], auditor: Auditor, users: int) -> Iterator[str]:
    levels = rivals(report)
    if users < FEWEST_USERS:
        yield f"No verdict: it takes {FEWEST_USERS} or more users, and this run has {users}."
    else:
        for dimension, of_dimension in groupby(weighed, lambda each: each.effect.dimension):
            yield from _about(report, dimension, list(of_dimension))
    steered = [each.agent for label, each in levels.items() if label in auditor.critic_of + auditor.judge_critic_of]
    labelled = any(report.agents[label].sound_corrected.low is not None for label in levels)
    said = about_auditor(auditor, [] if labelled else list(dict.fromkeys(steered)))
    yield f"How sure: {counted(users, 'user')}, and a lead counts only if it is clear of chance. {said}"
    calls = []
    for agent in names_in(levels, "agent"):
        own = [report.agents[label] for label, each in levels.items() if each.agent == agent]
        calls.append(f"{agent} {sum(each.calls for each in own) / (sum(each.traces for each in own) or 1):.1f}")
    yield f"Cost, in calls a text: {listed(calls)}."


def _about(report: Report, dimension: Dimension, weighed: Sequence[Weighed]) -> Iterator[str]:
    others = [_NOUNS[each] for each in varied(rivals(report)) if each != dimension]
    for _, of_level in groupby(weighed, lambda each: each.effect.level):
        overall, *parts = of_level
        topic = dimension.capitalize()
        if dimension == "agent" and without_reflection(overall.effect.level) == overall.effect.baseline:
            topic = "Reflection"
        said, within = _judged(report, overall), defaultdict(list)
        for part in parts:
            within[_judged(report, part)].append(part.effect.within)
        line = f"{topic}, over all {listed([f'{each}s' for each in others])}: {said}."
        if list(within) == [said]:
            line += f" The same holds with each {listed(others)}."
        else:
            for finding, names in within.items():
                alone = f"{listed(list(map(str, names)))}{', each' if len(names) > 1 else ''} alone"
                line += f" With {alone}: {'the same' if finding == said else finding}."
        yield line


def _judged(report: Report, weighed: Weighed) -> str:
    """By the winner's rule; and where that names no leader, by whichever of the first page's measures are clear."""
    effect = weighed.effect
    sides = (weighed.forward, effect.level, effect.baseline), (weighed.backward, effect.baseline, effect.level)
    for standing, name, other in sides:
        merits = listed([MERITS[each] for each in standing.ahead])
        if standing.wins:
            return f"{name} beats {other}, as {merits}"
        if standing.ahead:
            return f"{name} leads {other}, as {merits}, but {listed(standing.behind)}"
    clear = defaultdict(list)
    for gap in effect.differences:
        if gap.clear and gap.metric in GLANCE and gap.metric in NAMED:
            clear[direction(gap, report.measures[gap.metric])].append(NAMED[gap.metric])
    aside = listed([f"{side} {listed(names)}" for side, names in sorted(clear.items())])
    if {NAMED["sound"], NAMED["faulty"]} & set(clear.get("ahead on", ())):
        return (
            f"against {effect.baseline}, {effect.level} is {aside}, though to count as truer it needs both fewer "
            "false texts and more sound ones that cite a row"
        )
    said = f"{effect.level} is not clearly truer or steadier than {effect.baseline}"
    return f"{said}; it is {aside}" if aside else said
