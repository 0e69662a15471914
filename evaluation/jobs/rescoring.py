"""Auditing and scoring a stored run again, as a new run and with no text written."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from recflect.core.errors import InputError
from recflect.core.options.checking import CheckOptions
from recflect.core.options.metrics import MetricOptions
from recflect.core.options.models import JUDGE, PACE
from recflect.core.progress import Progress
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.evaluation.jobs.registry import job_of
from recflect.evaluation.jobs.reporting import report_of
from recflect.evaluation.report.measures import check_metrics
from recflect.evaluation.report.model import Report
from recflect.evaluation.running.packs import columns_in
from recflect.evaluation.running.policy import check_columns, check_policy, require_public
from recflect.evaluation.running.recorder import Outstanding, Recorder
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import claimed, plan_of, write_cases
from recflect.store.store import Store

if TYPE_CHECKING:
    from recflect.evaluation.running.worker import Finished, Worker

TAKES = (*CheckOptions.model_fields, *MetricOptions.model_fields, *JUDGE, *PACE, "price", "extra_body")


def rescore(db: str, name: int | str, given: Mapping[str, Any], progress: Progress) -> Report:
    """The first run keeps its figures, and each of its traces gains the new audit."""
    changes = Settings.changes(given, TAKES, "rescore")
    with Store(db) as store:
        old = store.runs.get(name)
    if not (job := job_of(old)).has_fixed_cases:
        raise InputError(f"rescore takes a run of compare, audit or reviews, and run {old.id} is one of {job.command}.")
    if old.status != "complete":
        raise InputError(f"Run {old.id} is not finished. Finish it first: recflect resume {old.id}")
    # Whatever the first run's judge was, it belongs to that run, and its key must not follow a new judge's address.
    no_judge = dict.fromkeys(JUDGE) if "judge_model" in changes else {}
    if "judge_base_url" in changes:
        no_judge["judge_api_key_env"] = None
    settings = old.settings.changed(**no_judge | changes, remeasured="metrics" in changes)
    settings.part(job.settings).refuse_unused(changes, f"A run of {job.command}")
    check_policy(settings)
    check_metrics(settings.changed(metrics=changes.get("metrics")), job.names_in_use(settings.part(job.settings)))
    with Runner(db, old.job, for_auditing(replace(old, settings=settings)), progress) as runner:
        runs, plan = runner.store.runs, plan_of(runner.store, old)
        runner.worker(replace(plan, settings=settings))  # a rule or a judge that can't be had leaves no run behind
        require_public(runner.store, old, settings.policy)
        if settings.text_policy.language_column:
            check_columns(settings, columns_in(list(map(runs.case, runs.case_ids(old.id)))))
        cases = map(runs.case, runs.case_ids(old.id))
        new = runs.get(
            runs.create(settings, old.data, old.arms, plan.packs, plan.catalogue, cases, old.job, source=old.id)
        )
        with claimed(runner, new):
            audit_again(runner, new)
        return report_of(runner.store, runs.get(new.id))


def for_auditing(run: Run) -> Settings:
    """The run's settings, with no model but the judge."""
    return run.settings.changed(agents=())


def audit_again(runner: Runner, run: Run) -> None:
    """Finish a run that takes its texts from its `source`. After that it is a run like any other."""
    store = runner.store
    if not (sources := store.runs.case_ids(run.source or 0)):
        raise InputError(f"Run {run.id} takes its texts from run {run.source}, which was deleted. Delete it too.")
    source_of = dict(zip(store.runs.case_ids(run.id), sources, strict=True))

    def with_texts(item: Outstanding) -> Outstanding:
        results = store.traces.of_case(source_of[item.case_id])
        return item._replace(written={each.agent: (each, store.traces.trace(each.id).reused()) for each in results})

    auditing = replace(run, settings=for_auditing(run))
    write_cases(runner, auditing, _audit_case, _Copier(store, run, runner.progress), with_texts)
    if store.runs.get(run.id).status == "complete":
        store.runs.update(run.id, source=None)


async def _audit_case(worker: "Worker", item: Outstanding) -> AsyncIterator["Finished"]:
    """A text keeps its old metrics' values, and needs none of the user's code, unless metrics were named anew."""
    caller, remeasured = worker.caller(item.case), getattr(worker.plan.settings, "remeasured", False)
    for label in item.labels:
        worker.budget.check()
        old, trace = item.written[label]
        done = await worker.finish(item.case, label, trace, caller, measure=remeasured)
        yield done if remeasured else replace(done, measured={**old.metrics, **old.metric_errors})


class _Copier(Recorder):
    def record(self, item: Outstanding, done: "Finished") -> int:
        copied, (old, _), store = super().record(item, done), item.written[done.label], self._store
        store.audits.add(old.id, done.audit)
        if old.mark or old.note:
            store.traces.annotate(copied, old.mark, old.note)
        if old.label is not None:
            store.audits.label([copied], old.label)
        return copied
