"""R4ec's training sets: a teacher's traces, sorted by whether its predictions came true."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.tasks import TASKS
from recflect.core.runs import Run
from recflect.core.trace import Step, Trace
from recflect.evaluation.cases.maker import in_pool
from recflect.evaluation.jobs.reporting import report_of_stages
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.packs import pack_of
from recflect.evaluation.running.runner import Runner
from recflect.learning.clicks.knowledge import SUBJECTS, write_knowledge
from recflect.learning.clicks.split import Coverage, Split
from recflect.learning.jobs import TeachSettings
from recflect.learning.tuning.distilling import teach_explanations
from recflect.learning.tuning.examples import Example
from recflect.store.store import Store, db_flag

OUTCOMES = {
    "right_accepted": "right, and accepted",
    "wrong_mended": "wrong, rejected, then right",
    "right_rejected": "right, but rejected",
    "wrong_accepted": "wrong, but accepted",
    "still_wrong": "wrong, rejected, and still wrong",
    "failed": "failed or unreadable",
}
SETS = {"right_accepted": ("reasoning", "reflection"), "wrong_mended": ("reflection", "refinement")}
ROLES = {"actor": ("reasoning", "refinement"), "reflector": ("reflection",)}


def teach(runner: Runner, settings: TeachSettings) -> Report:
    if settings.teacher:
        return teach_explanations(runner, settings)
    dataset = runner.dataset(settings)
    split = Split.of(dataset, settings, Coverage.chosen(dataset, settings, settings.item_count, SUBJECTS))
    write_knowledge(runner, settings, split.dataset, split.lessons())
    store, runs = runner.store, runner.stages
    counts = {run.settings.task: _outcomes(store, run) for run in runs}
    sizes = {
        name: sum(each[kept] for each in counts.values() for kept in SETS if name in SETS[kept])
        for name in ("reasoning", "reflection", "refinement")
    }
    rows = [
        [words, *(str(each[name]) for each in counts.values()), " and ".join(SETS.get(name, ["dropped"]))]
        for name, words in OUTCOMES.items()
    ]
    pool = "" if settings.pool == "tune" else f" --pool {settings.pool}"
    sources = "".join(f" --run {run.id}" for run in runs) + pool + db_flag(runner.db)
    verdict = [
        f"Examples kept: {', '.join(f'{count} for {name}' for name, count in sizes.items())}.",
        *(f"Tune the {role} with: recflect train{sources} --role {role} --out {role}" for role in ROLES),
    ]
    figures = {"runs": [run.id for run in runs], "outcomes": counts, "sets": sizes}
    table = Table("The teacher's first prediction", ["", *counts, "goes to"], rows)
    description = f"Teaching · {dataset.name}, {settings.pool} pool · {settings.model_names}"
    return report_of_stages(store, runs, Report(None, "complete", description, [table], verdict, [], figures))


def outcome(trace: Trace, truth: str) -> str:
    """The paper's rule."""
    steps = trace.steps
    if (
        trace.stop == "call-failed"
        or steps[0].status != "ok"
        or not steps[0].prediction
        or steps[1].verdict == "unreadable"
    ):
        return "failed"
    accepted = steps[1].verdict == "accept"
    if steps[0].prediction == truth:
        return "right_accepted" if accepted else "right_rejected"
    if accepted:
        return "wrong_accepted"
    return "wrong_mended" if steps[2].status == "ok" and steps[2].prediction == truth else "still_wrong"


def from_teaching(store: Store, run: Run, role: str, pool: str) -> Iterator[Example]:
    """The pupil gets the reflective agent's prompts, in which there is no item to predict and no label."""
    task, pack = TASKS[run.settings.task](store.runs.catalogue(run.id), run.settings), pack_of(store, run, run.arms[0])
    for result in store.traces.results(run.id):
        case, trace = store.runs.case(result.case_id), store.traces.trace(result.id)
        pupil = Prompter(replace(case.inputs, prospect=()), task, AGENTS["reflective"], pack)
        for name in SETS.get(outcome(trace, case.truth), ()):
            if name in ROLES[role] and in_pool(result.user, pool):
                yield _lesson(result.user, name, pupil, trace.steps)


def _lesson(user: str, name: str, pupil: Prompter, steps: Sequence[Step]) -> Example:
    if name == "reasoning":
        return Example(user, pupil.messages("reason", ()), steps[0].text)
    if name == "refinement":
        return Example(user, pupil.messages("refine", steps[:2]), steps[2].text)
    review = steps[1]
    # Where the check overruled the teacher's own verdict, the check's finding is the critique.
    critique = review.text if review.verdict == review.model_verdict else review.findings[0].message.replace('"', "'")
    answer = json.dumps({"critique": critique, "verdict": review.verdict}, separators=(",", ":"), ensure_ascii=False)
    return Example(user, pupil.messages("reflect", steps[:1]), answer)


def _outcomes(store: Store, run: Run) -> dict[str, int]:
    results = store.traces.results(run.id)
    found = [outcome(store.traces.trace(each.id), store.runs.case(each.case_id).truth) for each in results]
    return {name: found.count(name) for name in OUTCOMES}
