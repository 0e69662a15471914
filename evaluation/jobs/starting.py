"""Starting any job, and going on with one that was stopped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from recflect.checks.readers import reader_named
from recflect.core.errors import InputError
from recflect.core.options.models import PACE
from recflect.core.paths import user_path
from recflect.core.progress import Progress
from recflect.core.runs import Command, Run
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job
from recflect.evaluation.jobs.registry import JOBS, job_of
from recflect.evaluation.jobs.reporting import report_of
from recflect.evaluation.jobs.rescoring import audit_again, for_auditing
from recflect.evaluation.report.measures import check_metrics
from recflect.evaluation.report.model import Report
from recflect.evaluation.running.arms import check_agents, check_batch_file
from recflect.evaluation.running.policy import check_policy
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import claimed, create_run
from recflect.models.session import most_tokens
from recflect.store.store import Store

RESUME_TAKES = (*PACE, "max_tokens", "ray", "batch_file")


def start(
    db: str,
    name: str,
    settings: Settings,
    progress: Progress,
    earlier: Sequence[Run] = (),
    gates: Sequence[Sequence[str]] = ((), ()),
) -> Report:
    """Run a job to its report. `earlier` are the runs that the same command made before it was stopped."""
    job = JOBS.resolve(name)
    if not (job.cases or job.steps):
        raise InputError(f"{name} is no job that can be started.")
    check_settings(job, settings)
    with Runner(db, name, settings, progress, earlier) as runner:
        runner.gates = gates
        if job.steps:
            report = job.steps(runner, settings)
        elif job.cases:
            with claimed(runner, run := create_run(runner, name, job.cases(runner, settings))):
                job.finish(runner, run)
            report = report_of(runner.store, runner.store.runs.get(run.id), job)
        for stage in runner.stages:
            runner.store.runs.update(stage.id, command=None)
    return report


def check_settings(job: Job, settings: Settings) -> None:
    """Refuse what can't run, before it leaves a run behind."""
    check_agents(settings)
    check_policy(settings)
    reader_named(settings.reader)
    check_metrics(settings, job.names_in_use(settings))


def resume(db: str, name: int | str, given: Mapping[str, Any], progress: Progress) -> Report:
    """Finish a run, and try its failed calls again. If it is a stage of a longer command, finish that."""
    changes = Settings.changes(given, RESUME_TAKES, "resume")
    with Store(db) as store:
        stages, gates = store.runs.stages(run := store.runs.get(name)), store.runs.gates(run.id)
    if "max_tokens" in changes and changes["max_tokens"] < (before := most_tokens(run.settings)):
        raise InputError(f"Run {run.id} allows {before} tokens already. Give a larger --max-tokens, or none.")
    job = JOBS.resolve(run.command.job) if run.command else _job_to_finish(run)
    if changes.get("ray") and "ray" in run.settings.part(job.settings).unused():
        raise InputError(f"A run of {job.command} has no use for --ray. Leave it out.")
    if not run.source:  # a rescore calls no agent
        check_batch_file(run.settings.changed(**changes))
    if run.command and _has_data(run.command):
        if "max_tokens" in changes:
            with Store(db) as store:
                for stage in stages:
                    with store.runs.claim(stage.id):
                        store.runs.reopen_cut_off(stage.id)
        settings = job.settings.model_validate(run.command.settings | changes)
        return start(db, run.command.job, settings, progress, stages, gates)
    report = _finish(db, replace(run, settings=run.settings.changed(**changes)), stages, changes, progress)
    rest = ""
    if run.command:
        rest = f"The rest of {job.command} needs {run.command.settings['data']}. Resume where that is, to finish it."
    elif not job.cases and run.status != "complete":
        rest = "This run is one stage of its command. Give that command again: cached replies are reused."
    return replace(report, warnings=[*report.warnings, rest]) if rest else report


def _job_to_finish(run: Run) -> Job:
    """Unlike reading a run, finishing it imports the user's job."""
    return JOBS.resolve(run.job) if ":" in run.job else job_of(run)


def _has_data(command: Command) -> bool:
    return (data := command.settings.get("data", "synthetic")) == "synthetic" or user_path(data).exists()


def _finish(db: str, run: Run, stages: Sequence[Run], changes: Mapping[str, Any], progress: Progress) -> Report:
    job = _job_to_finish(run)
    with Runner(db, run.job, for_auditing(run) if run.source else run.settings, progress, stages) as runner:
        runs = runner.store.runs
        with claimed(runner, run):
            runs.set_limits(run)
            if "max_tokens" in changes:
                runs.reopen_cut_off(run.id)
            if job.cases and runner.store.traces.outstanding(run.id, [arm.label for arm in run.arms]):
                runs.drop_study(run.id)
            (audit_again if run.source else job.finish)(runner, run)
        return report_of(runner.store, runs.get(run.id), job)
