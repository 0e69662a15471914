"""The jobs that the command line, the terminal UI and the Python API all call."""

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.runs import Run, TraceRecord
from recflect.core.settings import Settings
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.distributed.cluster import check_cluster, joined
from recflect.evaluation.report.build import build_report, require_comparison, result_of
from recflect.evaluation.report.diff import RunDiff, diff_runs
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.running.arms import check_budget, require_one_arm
from recflect.evaluation.running.start import checked_data, claimed, new_run
from recflect.evaluation.stress.job import finish_searches
from recflect.evaluation.stress.study import diff_searches
from recflect.evaluation.suites.replay import compare_on_suite
from recflect.models.session import start_servers
from recflect.store.query import Query
from recflect.store.store import Store


def compare(db: str, settings: Settings, progress: Progress) -> Report:
    if settings.suite:
        return compare_on_suite(db, settings.suite, settings, progress)
    dataset = checked_data(settings, progress)
    with new_run(db, settings, dataset, CaseMaker(dataset, settings).cases(), progress) as (store, run):
        return build_report(store, run)


def explain(db: str, settings: Settings, user: str | None, item: str | None, progress: Progress) -> TraceRecord:
    """A run of one clean case."""
    require_one_arm(settings, "explain")
    settings = settings.model_copy(update={"users": 1})
    dataset = checked_data(settings, progress)
    with new_run(db, settings, dataset, [CaseMaker(dataset, settings).one(user, item)], progress) as (store, run):
        return store.traces.record(store.traces.find(Query(run.id))[0])


def resume(db: str, name: int | str, progress: Progress, **changes: object) -> Report | Study:
    """Finish a run. `changes` may set its pace, budget and cluster, or a larger `max_tokens` for cut-off answers."""
    with Store(db) as store:
        stored = store.runs.get(name)
        run = stored.with_settings(changes)
        if (run.settings.max_tokens or 0) < (before := stored.settings.max_tokens or 0):
            raise InputError(f"Run {run.id} allows {before} tokens already. Give a larger --max-tokens, or none.")
        if run.job == "fork":
            raise InputError(f"Run {run.id} is a fork, and can't be resumed. Make it again in: recflect tui")
        check_budget(run.settings)
        check_cluster(run.settings)
        with claimed(store, run.id):
            store.runs.set_limits(run)
            if changes.get("max_tokens"):
                store.runs.reopen_cut_off(run.id)
            if run.job == "stress":
                finish_searches(store, run, progress)
            elif outstanding := store.traces.outstanding(run.id, [arm.label for arm in run.arms]):
                from recflect.evaluation.running.runner import generate

                with start_servers(run.settings, progress) as servers, joined(run.settings.ray):
                    generate(store, run, servers, progress, run.settings.ray)
        run = store.runs.get(run.id)
        if run.job == "reviews" and (outstanding or not store.runs.study(run.id)):
            from recflect.evaluation.reviews.study import review_study

            return review_study(store, run)
        return result_of(store, run)


def diff(store: Store, old: Run, new: Run) -> RunDiff | Study:
    if "reviews" in (old.job, new.job):
        from recflect.evaluation.reviews.study import diff_reviews

        return diff_reviews(store, old, new)
    if "stress" in (old.job, new.job):
        return diff_searches(store, old, new)
    for run in (old, new):
        require_comparison(run, "diff")
    return diff_runs(store, old, new)


def rescore(db: str, name: int | str, progress: Progress, **changes: object) -> Report | Study:
    from recflect.evaluation.auditing import again

    with Store(db) as store:
        return result_of(store, again.rescore(store, store.runs.get(name), progress, **changes))
