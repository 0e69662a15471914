"""What should make the reader of a report wary."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from recflect.core.agent_names import gets_previous_text
from recflect.core.arms import Levels
from recflect.core.runs import Run
from recflect.core.text import counted, without_owner
from recflect.evaluation.report.model import AgentReport, Auditor, Report
from recflect.evaluation.report.wording import arms_named, listed, percent

MANY_UNSURE = 0.25
MOSTLY = 0.5
HANDED = (
    "being handed the clean history's text is most of this steadiness. To keep it unread, as stale does, "
    "scores a robustness of 1, so look at the false texts and the calls."
)
# By whether a judge clears, and whether it condemns.
_LIMITS = {
    (False, False): "it was not asked",
    (False, True): "it clears no text",
    (True, False): "it condemns no text",
    (True, True): "it adds little",
}


def usual_warnings(report: Report, run: Run) -> Iterator[str]:
    if run.status != "complete":
        yield f"This run is not finished: {run.done:,} of {run.planned:,} traces."
    if handed := [arm.label for arm in run.arms if gets_previous_text(arm.agent)]:
        yield f"{arms_named(handed, report.levels)}: {HANDED}"
    if report.auditor:
        yield from _about_auditor(report.auditor, report.levels)
    yield from about_agents(report, lambda agent: (*_about_texts(agent, report.auditor), *_about_failures(agent)))


def about_agents(report: Report, warnings_of: Callable[[AgentReport], Iterable[str]]) -> Iterator[str]:
    """Each warning once, with the agents that it is about."""
    about: dict[str, list[str]] = {}
    for name, agent in report.agents.items():
        for warning in warnings_of(agent):
            about.setdefault(warning, []).append(name)
    for warning, names in about.items():
        yield f"{arms_named(names, report.levels)}: {warning}"


def _about_auditor(auditor: Auditor, levels: Mapping[str, Levels]) -> Iterator[str]:
    trust = auditor.judge_trust
    if (trust and not trust.passed) or (auditor.near_chance and auditor.judge_recall.mean is not None):
        yield (
            f"In its exam the judge rejected {percent(auditor.judge_recall.mean)} of the faulty texts and "
            f"{percent(auditor.judge_false_alarms.mean)} of the sound ones"
            f"{f', so {_LIMITS[trust.clears, trust.condemns]}' if trust else ''}. "
            "Label some texts, or try another --judge-model."
        )
    elif auditor.near_chance:
        yield (
            f"The auditor is near chance on its exam: it rejected {percent(auditor.recall.mean)} of the faulty texts "
            f"and {percent(auditor.false_alarms.mean)} of the sound ones. "
            "Label some texts, or try another --judge-model."
        )
    failed = [exam for exam in auditor.reflectors if exam.trust and not exam.trust.passed]
    cure = "For a critique, give a more capable --reflector-model."
    if len(failed) > 1:
        names = listed([without_owner(exam.checker) for exam in failed])
        yield f"As reflectors, {names} failed their exams, and were not asked. {cure}"
    elif failed:
        [exam] = failed
        texts, wrong = exam.sound + exam.faulty, exam.false_alarms + exam.missed + exam.unsure
        yield (
            f"The reflector, {exam.checker}, failed its exam with {wrong} of {texts} texts wrong. It was not "
            f"asked, and the check decided. {cure}"
        )
    if auditor.critic_of:
        critic_of = arms_named(auditor.critic_of, levels)
        yield f"The auditor's rules were also the critic of {critic_of}, which flatters those scores."
    if auditor.judge_critic_of:
        yield (
            f"The auditor's judge was also the critic of {arms_named(auditor.judge_critic_of, levels)}. "
            "For a second opinion: recflect rescore --judge-model NAME"
        )


def _about_texts(agent: AgentReport, auditor: Auditor | None) -> Iterator[str]:
    if (agent["unsure"].mean or 0) > MANY_UNSURE:
        cure = "Labels" if auditor and auditor.judge_calls else "--judge-model, or labels,"
        yield f"many texts are unsure, which never counts as sound. {cure} would settle them."
    if (personal := agent["personal"].mean) is not None and personal < MOSTLY:
        yield "most texts cite nothing from the user's history, and such a text is easy to keep sound."
    if changed := agent["language_changed"].mean:
        yield f"{percent(changed)} of the texts are not in the language of their first draft."
    if agent.labels and agent.sound_corrected.mean is None:
        yield "too few users have labels to correct the share of sound texts."


def _about_failures(agent: AgentReport) -> Iterator[str]:
    if agent.failed_answers:
        kinds = ", ".join(f"{count} {status}" for status, count in sorted(agent.failed_answers.items()))
        cure = " `recflect resume` retries errors." if "error" in agent.failed_answers else ""
        cure += " See --max-tokens." if "cut-off" in agent.failed_answers else ""
        yield f"answers failed and were not scored ({kinds}).{cure}"
    yield from about_metrics(agent)
    if agent.cut_prompts:
        yield f"the server seems to have cut {counted(agent.cut_prompts, 'prompt')}. Raise its context length."
    if agent.unreadable_verdicts > 0.1 * agent.verdicts:
        yield f"{agent.unreadable_verdicts} of the reflector's {agent.verdicts} verdicts could not be read."


def about_metrics(agent: AgentReport) -> Iterator[str]:
    for name, errors in agent.metric_errors.items():
        yield f"the metric {name} failed on {counted(errors.texts, 'text')}. The first time: {errors.first}"
