"""Reading back a report, without the libraries that it takes to work one out."""

from contextlib import suppress

from recflect.core.codec import load
from recflect.core.runs import Run
from recflect.evaluation.report.model import Report
from recflect.store.store import Store


def saved_report(store: Store, run: Run) -> Report | None:
    """The run's saved report, or None unless it is up to date and in today's form."""
    revision, body = store.runs.summary(run.id) or (-1, "")
    with suppress(ValueError):
        if revision == run.revision:
            return load(Report, body)
    return None
