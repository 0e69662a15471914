"""Saving a run's result and reading it back, without the libraries that it takes to work one out."""

from contextlib import suppress
from dataclasses import replace

from recflect.core.codec import dump, load
from recflect.core.errors import StoreError
from recflect.core.runs import Run
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.store.store import Store


def save_audit(store: Store, run: Run, study: Study) -> Study:
    """Save an audit's study without its row for each text, and return it whole. A read-only store is passed over."""
    with suppress(StoreError):
        store.runs.save_summary(run, dump(replace(study, figures=study.figures | {"rows": []})))
    return study


def saved_result(store: Store, run: Run, after: int) -> tuple[int, Report | Study] | None:
    """The saved result and the revision that it describes, if that is later than `after` and it is in today's form."""
    if saved := store.runs.summary(run.id, after):
        with suppress(ValueError):
            return saved[0], load(Report, saved[1]) if run.job == "compare" else load(Study, saved[1])
    return None
