"""Auditing and scoring a stored run again, with no text generated."""

import asyncio
from collections.abc import Iterator

from recflect.agents.tasks import TASKS
from recflect.core.errors import BudgetError, InputError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.runs import Run
from recflect.evaluation.auditing.audit import audit, judge_of
from recflect.evaluation.auditing.exam import examine
from recflect.evaluation.metrics.measuring import Measured
from recflect.evaluation.report.measures import check_metrics
from recflect.evaluation.running.arms import check_budget
from recflect.evaluation.running.meter import Meter
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.running.runner import first_error
from recflect.evaluation.running.start import claimed
from recflect.evaluation.writing.write import case_identity
from recflect.models.session import Models, Servers, connect, start_servers
from recflect.store.store import Store

# Whatever the first run's judge was, it belongs to that run, and its key must not follow a new judge's address.
_NO_JUDGE = dict.fromkeys(("judge_model", "judge_base_url", "judge_api_key_env", "judge_method"))


def rescore(store: Store, old: Run, progress: Progress, **changes: object) -> Run:
    """Make a copy of the run, with the same texts audited and scored again. The first keeps its figures."""
    if old.job not in ("compare", "audit"):
        raise InputError(f"rescore takes a run of compare or audit, and run {old.id} is one of {old.job}.")
    if old.status != "complete":
        raise InputError(f"Run {old.id} is not finished. Finish it first: recflect resume {old.id}")
    settings = old.with_settings(changes, _NO_JUDGE if changes.get("judge_model") else {}).settings
    judge_only = settings.model_copy(update={"agents": ()})
    check_budget(judge_only)
    if remeasure := bool(changes.get("metrics")):
        check_metrics(settings.metrics)
    packs = {arm.pack: store.runs.templates(arm.pack) for arm in old.arms}
    cases, catalogue = map(store.runs.case, store.runs.case_ids(old.id)), store.runs.catalogue(old.id)
    TASKS[settings.task](catalogue, settings)
    with start_servers(judge_only, progress) as servers:
        new = store.runs.create(settings, old.data, old.arms, packs, catalogue, cases, old.job)
        try:
            with claimed(store, new, staged=True):
                run_loop(_copy_all(store, old, store.runs.get(new), servers, progress, remeasure))
        except BaseException:
            # `resume` would write the missing texts anew. The judge's replies are cached, so starting again is free.
            store.runs.delete(new)
            raise
    return store.runs.get(new)


async def _copy_all(store: Store, old: Run, new: Run, servers: Servers, progress: Progress, remeasure: bool) -> None:
    settings = new.settings
    task, recorder = TASKS[settings.task](store.runs.catalogue(new.id), settings), Recorder(store, new.id, settings)
    cache, done = store.replies if settings.cache else None, 0

    async def copy(models: Models, pairs: Iterator[tuple[int, int]]) -> None:
        nonlocal done
        for old_id, new_id in pairs:
            await asyncio.sleep(0)  # the rules alone never wait, and Ctrl-C would not be heard
            if settings.budget and store.runs.spent(new.id) >= settings.budget:
                raise BudgetError(f"The judge has spent the budget of {settings.budget:g}. Give a larger --budget.")
            case = store.runs.case(new_id)
            judge = judge_of(models, cache, settings, case_identity(settings.seed, case))
            for result in store.traces.of_case(old_id):
                trace = store.traces.trace(result.id).reused()
                found = await audit(case, trace, task, judge)
                measured: Measured | None = None if remeasure else {**result.metrics, **result.metric_errors}
                copied = recorder.record(new_id, case, result.agent, trace, found, measured)
                meter.stored(found.calls)
                store.audits.add(result.id, found)
                if result.mark or result.note:
                    store.traces.annotate(copied, result.mark, result.note)
                if result.label is not None:
                    store.audits.label([copied], result.label)
                progress.counting("Audits", done := done + 1, new.planned)

    meter = Meter(store, new)
    async with connect(servers, settings, progress, meter.answered) as models:
        pairs = zip(store.runs.case_ids(old.id), store.runs.case_ids(new.id), strict=True)
        with first_error():
            if task.proves:
                await examine(store, new, models, progress)
            async with asyncio.TaskGroup() as group:
                for _ in range(models.concurrency):
                    group.create_task(copy(models, pairs))
