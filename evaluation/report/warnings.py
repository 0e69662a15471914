"""What should make the reader of a report wary."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from recflect.agents.tasks import TASKS
from recflect.core.records import RIVALS
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.evaluation.report.model import AgentReport, Auditor, Difference, Skipped
from recflect.evaluation.report.winner import MOSTLY, ONE_FRAME
from recflect.evaluation.report.wording import listed, percent
from recflect.evaluation.statistics.estimate import FEWEST_USERS

COPIED_SHARE = 0.2
SMALLEST_MARGIN = 0.02
# A model whose repeats score less than this words the same history differently each time.
STEADY_REPEAT = 0.9
MANY_UNSURE = 0.25


def warnings(
    run: Run,
    users: int,
    agents: Mapping[str, AgentReport],
    differences: Sequence[Difference],
    skipped: Sequence[Skipped],
    auditor: Auditor | None,
) -> Iterator[str]:
    if run.status == "partial":
        yield f"This run is not finished: {run.done:,} of {run.planned:,} traces."
    elif users < run.settings.user_count:
        yield f"The data has only {counted(users, 'usable user')}, of the {run.settings.user_count} asked for."
    if auditor:
        yield from about_auditor(auditor)
        yield from _about_fidelity(run.settings, agents.values())
    for each in differences:
        worth_settling = abs(each.mean or 0) >= SMALLEST_MARGIN or each.users < FEWEST_USERS
        open_question = each.metric == "margin" and not each.clear and not agents[each.agent].control
        if open_question and worth_settling and (each.users_needed or 0) > each.users:
            yield (
                f"Too few users to settle the margin of {each.agent} against {each.baseline}: "
                f"a gap of {each.mean:+.2f} takes about {each.users_needed:,} (--users), and there are {each.users}."
            )
    for each_skip in skipped:
        yield f"{counted(each_skip.cases, f'{each_skip.perturbation} case')} skipped: {each_skip.reason}."
    about: dict[str, list[str]] = {}
    for name, agent in agents.items():
        for warning in (
            *(() if run.settings.suite else _about_scores(agent)),
            *_about_texts(agent, auditor),
            *_about_failures(agent),
        ):
            about.setdefault(warning, []).append(name)
    for warning, names in about.items():
        yield f"{listed(names)}: {warning}"


def about_auditor(auditor: Auditor) -> Iterator[str]:
    if auditor.near_chance and auditor.judge_recall.mean is not None:
        yield (
            f"The judge is near chance on its exam: of the texts that the rules left to it, it rejected "
            f"{percent(auditor.judge_recall.mean)} of the faulty and {percent(auditor.judge_false_alarms.mean)} of the "
            "sound. Label some texts, or try another --judge-model."
        )
    elif auditor.near_chance:
        yield (
            f"The auditor is near chance on its exam: it rejected {percent(auditor.recall.mean)} of the faulty texts "
            f"and {percent(auditor.false_alarms.mean)} of the sound ones. "
            "Label some texts, or try another --judge-model."
        )
    if auditor.critic_of:
        yield f"The auditor's rules were also the critic of {listed(auditor.critic_of)}, which flatters those scores."
    if auditor.judge_critic_of:
        yield (
            f"The auditor's judge was also the critic of {listed(auditor.judge_critic_of)}. "
            "For a second opinion: recflect rescore --judge-model NAME"
        )


def _about_fidelity(settings: Settings, agents: Collection[AgentReport]) -> Iterator[str]:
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


def _about_texts(agent: AgentReport, auditor: Auditor | None) -> Iterator[str]:
    if (agent.unsure.mean or 0) > MANY_UNSURE:
        cure = "Labels" if auditor and auditor.judge_calls else "--judge-model, or labels,"
        yield f"many texts are unsure, which never counts as sound. {cure} would settle them."
    if agent.personal.mean is not None and agent.personal.mean < MOSTLY:
        yield "most texts cite nothing from the user's history, and such a text is easy to keep sound."
    if agent.language_changed.mean:
        yield f"{percent(agent.language_changed.mean)} of the texts are not in the language of their first draft."
    if agent.labels and agent.sound_corrected.mean is None:
        yield "too few users have labels to correct the share of sound texts."


def _about_failures(agent: AgentReport) -> Iterator[str]:
    if agent.failed_answers:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(agent.failed_answers.items()))
        cure = " `recflect resume` retries errors." if "error" in agent.failed_answers else ""
        cure += " See --max-tokens." if "cut-off" in agent.failed_answers else ""
        yield f"answers failed and were not scored ({kinds}).{cure}"
    for name, errors in agent.metric_errors.items():
        yield f"the metric {name} failed on {counted(errors.texts, 'text')}. The first time: {errors.first}"
    if agent.cut_prompts:
        yield f"the server seems to have cut {counted(agent.cut_prompts, 'prompt')}. Raise its context length."
    if agent.unreadable_verdicts > 0.1 * agent.verdicts:
        yield f"{agent.unreadable_verdicts} of the reflector's {agent.verdicts} verdicts could not be read."
