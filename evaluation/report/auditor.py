"""What a report says of its own auditor: how far to trust it, and whose critic it also was."""

from collections import Counter
from collections.abc import Mapping

from recflect.agents.specs import built_in_spec
from recflect.core.arms import Arm
from recflect.core.audit import Exam
from recflect.core.runs import Run
from recflect.evaluation.report.model import Auditor
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import share_interval
from recflect.store.store import Store

# Recall minus false alarms is 0 for a coin. Under this, the balanced accuracy is under 0.6.
NEAR_CHANCE = 0.2
_NO_EXAM = Exam("", 0, 0, 0, 0, 0, 0)


def auditor_of(store: Store, run: Run, tallies: Mapping[str, Tally]) -> Auditor | None:
    """The run's auditor. One with no trace yet has none."""
    checkers = sum((tally.checkers for tally in tallies.values()), Counter[str]())
    costs = [cost for tally in tallies.values() for cost in tally.costs]
    exam = store.audits.exam(run.id) or _NO_EXAM
    if not checkers and not (exam.checker and costs):
        return None
    recall, false_alarms = share_interval(exam.caught, exam.faulty), share_interval(exam.false_alarms, exam.sound)
    own = exam.of_judge or _NO_EXAM
    of_judge = share_interval(own.caught, own.faulty), share_interval(own.false_alarms, own.sound)
    return Auditor(
        name=" and ".join(name for name, _ in checkers.most_common()) or exam.checker,
        critic_of=[arm.label for arm in run.arms if built_in_spec(arm.agent).check],
        judge_critic_of=[arm.label for arm in run.arms if _judge_was_critic(run, arm, exam)],
        exam_texts=exam.sound + exam.faulty,
        false_alarms=false_alarms,
        recall=recall,
        missed=share_interval(exam.missed, exam.faulty),
        unsure=share_interval(exam.unsure, exam.sound + exam.faulty),
        near_chance=_near_chance(recall, false_alarms) or _near_chance(*of_judge),
        judge_calls=sum(cost.judge_calls for cost in costs),
        judge_seconds=round(sum(cost.judge_seconds for cost in costs), 3),
        judge_spent=sum(cost.judge_spent for cost in costs),
        judge_recall=of_judge[0],
        judge_false_alarms=of_judge[1],
        judge_trust=own.trust,
        reflectors=exam.of_reflectors,
    )


def _near_chance(recall: Estimate, false_alarms: Estimate) -> bool:
    return recall.mean is not None and recall.mean - (false_alarms.mean or 0) < NEAR_CHANCE


def _judge_was_critic(run: Run, arm: Arm, exam: Exam) -> bool:
    """It was if it graded drafts, repaired given texts, or is the model of a reflector that did not fail its exam."""
    settings, reflector = run.settings, run.settings.reflector_model or arm.model
    if settings.judge_model and settings.text_policy.needs_reading and built_in_spec(arm.agent).reviews_with_check:
        return True
    if not (settings.judge_model and built_in_spec(arm.agent).critique):
        return False
    failed = [each.checker for each in exam.of_reflectors if each.trust and not each.trust.passed]
    was_asked = reflector.removeprefix("openai:") not in failed
    return run.has_given_texts or (settings.judge_model == reflector and was_asked)
