"""Distilling reflection: an agent of several calls writes, and a pupil learns to do as well in one."""

from collections.abc import Iterator
from itertools import islice

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.task import Choice
from recflect.agents.tasks import TASKS
from recflect.core.agent_names import is_control
from recflect.core.errors import InputError
from recflect.core.records import STRANGER
from recflect.core.runs import Run
from recflect.core.text import counted
from recflect.evaluation.cases.maker import CaseMaker, in_pool
from recflect.evaluation.jobs.reporting import report_of_stages
from recflect.evaluation.report.model import Report
from recflect.evaluation.running.packs import pack_of
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases, run_stage
from recflect.learning.jobs import TeachSettings
from recflect.learning.tuning.examples import Example
from recflect.prompts.pack import Pack
from recflect.store.store import Store, db_flag

USERS = 300
PUPIL = "informed-pass"


def teach_explanations(runner: Runner, settings: TeachSettings) -> Report:
    """Have the teacher explain one clean case a user. A comparison would spend most of its calls on controls."""
    maker = CaseMaker(dataset := runner.dataset(settings), settings)
    cases = map(maker.clean, islice(maker.subjects(), settings.users or USERS))
    run = run_stage(runner, "teach", Cases.of(runner.db, settings, dataset, cases))
    kept = sum(1 for _ in from_accepted(runner.store, run, PUPIL, settings.pool))
    pool = "" if settings.pool == "tune" else f" --pool {settings.pool}"
    source = f"--run {run.id}{pool}{db_flag(runner.db)}"
    verdict = [
        f"Examples kept: {kept:,} of {counted(run.done, 'text')}.",
        f"Tune a pupil with: recflect train {source} --pupil {PUPIL} --prompts brief --out pupil",
    ]
    description = f"Teaching by {run.arms[0].label} · {dataset.name}, {settings.pool} pool · {settings.model_names}"
    figures = {"runs": [run.id], "texts": run.done, "examples": kept}
    return report_of_stages(runner.store, [run], Report(None, run.status, description, [], verdict, [], figures))


def from_accepted(store: Store, run: Run, pupil: str, pool: str, pack: Pack | None = None) -> Iterator[Example]:
    """A run's final texts with no finding against them, as answers to the pupil's prompt in `pack`, or the run's own.

    A stranger's history may be a test user's, so those cases are left out.
    """
    task = TASKS[run.settings.task](store.runs.catalogue(run.id), run.settings)
    packs = {arm.label: pack_of(store, run, arm) for arm in run.arms}
    seen, controls = set(), {arm.label for arm in run.arms if is_control(arm.agent)}
    for result in store.traces.results(run.id):
        if (
            result.kind == STRANGER
            or result.agent in controls
            or not (in_pool(result.user, pool) and result.settled.safe)
        ):
            continue
        inputs, written_with = store.runs.case(result.case_id).inputs, packs[result.agent]
        prompter = Prompter(inputs, task, AGENTS[pupil], pack or written_with)
        if not prompter.has_template("reason"):
            raise InputError(f"The pack of run {run.id} has no prompt for {pupil}. Give --prompts, or another --pupil.")
        prompt = prompter.messages("reason", ())
        advice = task.advice(result.text, inputs, Choice(run.settings.evidence or written_with.evidence))
        if not advice.findings and prompt not in seen:
            seen.add(prompt)
            yield Example(result.user, prompt, result.text)
