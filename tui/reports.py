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
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[int, tuple[int, Report]] = {}
        self._studies: dict[int, tuple[int, Study]] = {}
        self._worker: threading.Thread | None = None
        self._rest_until = 0.0

    def latest(self, run: Run) -> Report | None:
        """Never waits. It may be behind the run, or None; ask again a moment later."""
        if run.job != "compare":
            return None
        if self._known.get(run.id, (-1,))[0] < run.revision:
            if report := saved_report(self._store, run):
                self._known[run.id] = run.revision, report
            elif not (self._worker and self._worker.is_alive()) and (
                not run.running or time.monotonic() > self._rest_until
            ):
                self._worker = threading.Thread(target=self._build, args=(run,), daemon=True)
                self._worker.start()
        return self._known[run.id][1] if run.id in self._known else None

    def study(self, run: Run) -> Study:
        if self._studies.get(run.id, (-1,))[0] < run.revision:
            self._studies[run.id] = run.revision, study_of(self._store, run)
        return self._studies[run.id][1]

    def _build(self, run: Run) -> None:
        from recflect.evaluation.report.build import build_report

        started = time.monotonic()
        with suppress(RecflectError), Store(self._store.path) as store:
            self._known[run.id] = run.revision, build_report(store, run)
        self._rest_until = time.monotonic() + REST * (time.monotonic() - started)
