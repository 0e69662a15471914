"""Any stored run's report, and the difference between two runs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from recflect.core.codec import dump
from recflect.core.errors import InputError, StoreError
from recflect.core.runs import Run
from recflect.evaluation.jobs.job import Job
from recflect.evaluation.jobs.registry import JOBS, job_of, saved_report
from recflect.evaluation.report.build import build_report, stored_values
from recflect.evaluation.report.diff import RunDiff, diff_values
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.tally import RunValues
from recflect.store.store import Store


def report_of(store: Store, run: Run, job: Job | None = None) -> Report:
    """Work out the report, and save it so that lists of runs need not.

    A saved one is used where it was slow to make, or was made by code that is not at hand.
    """
    is_foreign = job is None and JOBS.trusted(run.job) is None
    if (is_foreign or store.runs.study(run.id)) and (saved := saved_report(store, run, run.revision - 1)):
        return saved[1]
    job = job or job_of(run)
    values = values_of(store, run, job, slow=run.status == "complete")
    report = job.page(build_report(values), values)
    further = [(f"tui {run.id}", "step through every trace"), *report.further]
    if run.status != "complete" or run.command:
        further.append((f"resume {run.id}", "finish the run"))
    report = replace(report, tables=_filled(report.tables), details=_filled(report.details), further=further)
    with suppress(StoreError):  # a store that is full or read-only can still be reported on
        if any(measure.slow for measure in values.measures.values()):
            store.runs.save_study(run.id, dump(report))
        else:
            store.runs.save_summary(run, dump(report))
    return report


def report_of_stages(store: Store, runs: Sequence[Run], report: Report) -> Report:
    """Keep a report that a job's steps made as that of each of its runs, with what was written in them."""
    stages = [(run, report_of(store, run)) for run in (store.runs.get(each.id) for each in runs)]
    written = [
        replace(table, title=f"{table.title}, in run {run.id} ({run.settings.task})", brief=False)
        for run, each in stages
        for table in each.tables[:1]
    ]
    first = runs[0].id
    failed = sum(each.failed_share * run.done for run, each in stages) / sum(run.done for run, _ in stages)
    further = [(f"tui {first}", "step through every trace")]
    report = replace(report, run=first, tables=[*report.tables, *written], failed_share=failed, further=further)
    for run, _ in stages:
        store.runs.save_study(run.id, dump(report))
    return report


def diff_runs(store: Store, old: Run, new: Run) -> RunDiff:
    """Only the arms that each run is given with are compared."""
    before, job = job_of(old), job_of(new)
    if before.command != job.command:
        raise InputError(
            f"Run {old.id} is one of {before.command}, and run {new.id} one of {job.command}. Give two of a kind."
        )
    cases = before.fingerprints(store, old), job.fingerprints(store, new)
    first, second = (
        replace(values_of(store, store.runs.get(run.id), its_job), run=run)
        for run, its_job in ((old, before), (new, job))
    )
    return diff_values(first, second, cases, job.alike)


def values_of(store: Store, run: Run, job: Job, slow: bool = False) -> RunValues:
    measures = job.measures(run.settings.part(job.settings))
    values = stored_values(store, run, {name: each for name, each in measures.items() if slow or not each.slow})
    job.values(values)
    return values


def _filled(tables: list[Table]) -> list[Table]:
    return [table for table in tables if table.rows]
