"""The cases of a comparison, with written knowledge if it is asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from recflect.core.options.cases import HistoryOptions, TaskName
from recflect.core.records import SUBJECT, Case, Knowledge
from recflect.core.settings import KNOWLEDGE_WINDOW
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.cases.perturbing import check_perturbations
from recflect.evaluation.cases.subjects import Subjects
from recflect.evaluation.jobs.compare.job import CompareSettings, ExplainSettings
from recflect.evaluation.running.arms import require_one_arm
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases, run_stage

QUICK_LOOK = "Quick look: 8 users, one perturbation each. For the full cross give --users N, or --full for the paper's."


def grid(runner: Runner, settings: CompareSettings) -> Cases:
    check_perturbations(settings.perturbation_references)
    dataset = runner.dataset(settings)

    def cases() -> Iterator[Case]:
        yield from CaseMaker(dataset, settings).cases()
        if settings.quick:  # said last, once nothing can be refused
            runner.progress.note(QUICK_LOOK)

    made = Cases.of(runner.db, settings, dataset, cases())
    return _with_knowledge(runner, dataset, made) if settings.knowledge else made


def one(runner: Runner, settings: ExplainSettings) -> Cases:
    require_one_arm(settings, "explain")
    dataset = runner.dataset(settings)
    made = Cases.of(runner.db, settings, dataset, [CaseMaker(dataset, settings).one(settings.user, settings.item)])
    return _with_knowledge(runner, dataset, made) if settings.knowledge else made


def _with_knowledge(runner: Runner, dataset: Dataset, made: Cases) -> Cases:
    """A user's knowledge is written from each case's own history, to keep the clean one out."""
    settings, cases = made.settings, list(made.cases)

    def write(task: TaskName, subjects: Iterable[Case]) -> dict[tuple[str, str, int], str]:
        own = settings.changed(
            task=task, knowledge=False, prompts=None, model=settings.model[:1], agents=("reflective",)
        )
        results = runner.store.traces.results(
            run_stage(runner, "knowledge", Cases.of(runner.db, own, dataset, subjects)).id
        )
        return {(each.user, each.kind, each.severity): each.text for each in results if each.status == "ok"}

    audiences = Subjects(dataset, settings.part(HistoryOptions).changed(task="item-knowledge", window=KNOWLEDGE_WINDOW))
    items = dict.fromkeys(case.inputs.item for case in cases)
    of_users = write("user-knowledge", cases)
    of_items = write("item-knowledge", (Case(item.id, SUBJECT, 0, audiences.audience(item)[1]) for item in items))

    def informed(case: Case) -> Case:
        user = of_users.get((case.user, case.kind, case.severity), "")
        item = of_items.get((case.inputs.item.id, SUBJECT, 0), "")
        return replace(case, inputs=replace(case.inputs, knowledge=Knowledge(user, item)))

    return replace(made, cases=map(informed, cases))
