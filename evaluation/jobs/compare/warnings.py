"""What should make the reader of a comparison wary, beside what holds for any report."""

from collections.abc import Collection, Iterator

from recflect.agents.tasks import TASKS
from recflect.core.records import RIVALS
from recflect.core.text import counted
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.compare.winner import ONE_FRAME
from recflect.evaluation.report.model import AgentReport, Report
from recflect.evaluation.report.warnings import about_agents
from recflect.evaluation.statistics.estimate import FEWEST_USERS

COPIED_SHARE = 0.2
SMALLEST_MARGIN = 0.02
# A model whose repeats score less than this words the same history differently each time.
STEADY_REPEAT = 0.9


def warnings(report: Report, settings: CompareSettings) -> Iterator[str]:
    agents, users = report.agents, report.figures["users"]
    if report.status == "complete" and users < settings.user_count:
        yield f"The data has only {counted(users, 'usable user')}, of the {settings.user_count} asked for."
    yield from _about_fidelity(settings, agents.values())
    for each in () if report.effects else report.differences:
        worth_settling = abs(each.mean or 0) >= SMALLEST_MARGIN or each.users < FEWEST_USERS
        open_question = each.metric == "margin" and not each.clear and not agents[each.agent].control
        if open_question and worth_settling and (each.users_needed or 0) > each.users:
            yield (
                f"Too few users to settle the margin of {each.agent} against {each.baseline}: "
                f"a gap of {each.mean:+.2f} takes about {each.users_needed:,} (--users), and there are {each.users}."
            )
    for skipped in report.figures["skipped"]:
        yield f"{counted(skipped['cases'], skipped['perturbation'] + ' case')} skipped: {skipped['reason']}."
    yield from about_agents(report, _about_scores)


def _about_fidelity(settings: CompareSettings, agents: Collection[AgentReport]) -> Iterator[str]:
    if TASKS[settings.task].takes_evidence and not settings.has_recommender(settings.recommendations):
        yield (
            "Fidelity can't be measured from a recommendations file alone. "
            "Add --recommender module:name, the function behind it, from a history to scores."
        )
    if any(agent.rank_fall.mean is not None for agent in agents) and all(a.fidelity.mean is None for a in agents):
        yield (
            "Fidelity can't be measured: no rows' removal lowers the item's rank. "
            f"Does the recommender read the history, and put the item among its first {RIVALS}?"
        )


def _about_scores(agent: AgentReport) -> Iterator[str]:
    margin, level = agent.margin, agent.repeat_minus_robustness
    if margin.high is not None and (margin.high < SMALLEST_MARGIN or abs(margin.mean or 0) < 1e-9):
        yield "a stranger's history scores as well as the user's own, so this robustness is not personal."
    if level.low is not None and level.low <= 0 and (agent.repeat.mean or 0) < STEADY_REPEAT:
        yield "robustness is level with repeat, so noise in the history can't be told from the model's own sampling."
    if (agent.sameness.mean or 0) >= ONE_FRAME and not agent.control:
        yield "users get much the same wording, like a filled template. That lifts robustness; trust margin more."
    if agent.findings.get("copies-history", 0) > COPIED_SHARE * max(agent.scored, 1):
        yield "many texts copy the history, which lifts margin without explaining anything."
