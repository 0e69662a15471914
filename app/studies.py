"""The jobs that end in a study. The command line and the Python API both start them here."""

import inspect
from collections.abc import Callable
from typing import Any

from recflect.core.errors import InputError
from recflect.core.extras import require_extra
from recflect.core.progress import Progress
from recflect.core.settings import Settings, validated
from recflect.evaluation.report.study import Study
from recflect.learning.clicks.plan import ClickPlan
from recflect.learning.tuning.plan import Plan

REVIEW_CASES, FULL_REVIEW_CASES = 20, 200


def reviews(db: str, settings: Settings, progress: Progress, bertscore: bool = False) -> Study:
    from recflect.evaluation.reviews.cases import simple_and_hard
    from recflect.evaluation.reviews.study import review_study
    from recflect.evaluation.running.start import checked_data, new_run

    if bertscore:
        require_extra("train", "BERTScore")
    settings = settings.for_task("review").with_defaults(pool="test")
    dataset = checked_data(settings, progress)
    cases = simple_and_hard(dataset, settings, settings.users or (FULL_REVIEW_CASES if settings.full else REVIEW_CASES))
    with new_run(db, settings, dataset, cases, progress, "reviews") as (store, run):
        if not bertscore:
            return review_study(store, run)
        from recflect.learning.bertscore import BertScore

        return review_study(store, run, {"bertscore": BertScore()})


def optimize(
    db: str,
    settings: Settings,
    progress: Progress,
    out: str = "optimized",
    calls: int = 300,
    proposer_model: str | None = None,
) -> Study:
    from recflect.learning.search.job import optimize

    proposing = settings.model_copy(update={"reflector_model": proposer_model})
    return optimize(db, proposing, str(out), _positive("calls", calls), progress)


def train(
    db: str, settings: Settings, progress: Progress, out: str = "tuned", export: str | None = None, **plan: Any
) -> Study:
    from recflect.learning.tuning.job import train

    if isinstance(plan.get("run"), str | int):
        plan["run"] = [plan["run"]]
    return train(db, settings, validated(Plan, plan, plan), str(out), export and str(export), progress)


def teach(db: str, settings: Settings, progress: Progress, item_count: int = 100, teacher: str | None = None) -> Study:
    from recflect.learning.tuning.distilling import teach_explanations
    from recflect.learning.tuning.teaching import teach

    if teacher:
        return teach_explanations(db, settings, teacher, progress)
    return teach(db, settings, _positive("item-count", item_count), progress)


def ctr(db: str, settings: Settings, progress: Progress, **plan: Any) -> Study:
    from recflect.learning.clicks.job import ctr

    return ctr(db, settings, validated(ClickPlan, plan, plan), progress)


def _positive(name: str, value: object) -> int:
    if not str(value).isdecimal() or not int(str(value)):
        raise InputError(f"Bad value {value!r} for --{name}: it should be a whole number, 1 or more.")
    return int(str(value))


def split_flags(job: Callable[..., Study], flags: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those given that are settings, and those that are the job's own."""
    planned = Plan.model_fields if job is train else ClickPlan.model_fields if job is ctr else ()
    names = {*inspect.signature(job).parameters, *planned}
    given = {name: value for name, value in flags.items() if value is not None and value != ()}
    own = {name: value for name, value in given.items() if name in names}
    return {name: value for name, value in given.items() if name not in own}, own
