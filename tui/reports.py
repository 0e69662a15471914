"""Reports for the screens: the saved one at once, and a fresh one worked out off the UI's thread."""

import threading
import time
from contextlib import suppress

from recflect.core.errors import RecflectError
from recflect.core.runs import Run
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.saved import saved_report
from recflect.evaluation.report.study import Study, study_of
from recflect.store.store import Store

# A run under way changes all the time. Resting this many times as long as the work took leaves it the processor.
REST = 10


class Reports:
    """Its methods never wait. What they return may be behind the run, or None: ask again a moment later."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[int, tuple[int, Report | Study]] = {}
        self._worker: threading.Thread | None = None
        self._rest_until = 0.0

    def latest(self, run: Run) -> Report | Study | None:
        """A comparison has a report, and any other run a study."""
        if self._known.get(run.id, (-1,))[0] < run.revision:
            if ready := self._ready(run):
                self._known[run.id] = run.revision, ready
            elif not (self._worker and self._worker.is_alive()) and (
                not run.running or time.monotonic() > self._rest_until
            ):
                self._worker = threading.Thread(target=self._build, args=(run,), daemon=True)
                self._worker.start()
        return self._known[run.id][1] if run.id in self._known else None

    def _ready(self, run: Run) -> Report | Study | None:
        if run.job == "compare":
            return saved_report(self._store, run)
        return None if run.job == "audit" else study_of(self._store, run)

    def _build(self, run: Run) -> None:
        from recflect.evaluation.report.build import result_of

        started = time.monotonic()
        with suppress(RecflectError), Store(self._store.path) as store:
            self._known[run.id] = run.revision, result_of(store, run)
        self._rest_until = time.monotonic() + REST * (time.monotonic() - started)
