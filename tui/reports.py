"""Reports for the screens: the saved one at once, and a fresh one worked out off the UI's thread."""

import subprocess
import sys
import threading
import time
from contextlib import suppress

from recflect.core.errors import RecflectError
from recflect.core.runs import Run
from recflect.evaluation.jobs.registry import saved_report
from recflect.evaluation.report.model import Report
from recflect.store.store import Store

# A run under way changes all the time. Resting this many times as long as the work took leaves it the processor.
REST = 10
# Up to this many traces, reading a whole run is quick.
LARGE_RUN = 10_000


class Reports:
    """Its methods never wait. What they return may be behind the run, or None: ask again a moment later."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[int, tuple[int, Report]] = {}
        self._worker: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._rest_until = 0.0
        self._closed = False

    def latest(self, run: Run) -> Report | None:
        if self.is_behind(run) and (ready := saved_report(self._store, run, self._revision(run))):
            self._known[run.id] = ready
        idle = not (self._worker and self._worker.is_alive())
        if self.is_behind(run) and idle and (not run.running or time.monotonic() > self._rest_until):
            self._worker = threading.Thread(target=self._build, args=(run,), daemon=True)
            self._worker.start()
        return self._known[run.id][1] if run.id in self._known else None

    def is_behind(self, run: Run) -> bool:
        return self._revision(run) < run.revision

    def close(self) -> None:
        self._closed = True
        if self._process:
            self._process.kill()

    def _revision(self, run: Run) -> int:
        return self._known.get(run.id, (-1,))[0]

    def _build(self, run: Run) -> None:
        started = time.monotonic()
        with suppress(RecflectError), Store(self._store.path) as store:
            self._known[run.id] = self._in_a_process(store, run) or (run.revision, self._in_this_thread(store, run))
        self._rest_until = time.monotonic() + REST * (time.monotonic() - started)

    def _in_a_process(self, store: Store, run: Run) -> tuple[int, Report] | None:
        """Have `recflect report` save a large run's report. In a thread, it would slow every key for minutes."""
        if run.done <= LARGE_RUN:
            return None
        command = [sys.executable, "-P", "-m", "recflect", "report", str(run.id), f"--db={store.path}"]
        null = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as self._process:
            pass
        if self._closed:
            raise RecflectError("The terminal UI has closed.")
        return saved_report(store, run, after=run.revision - 1)  # None if the store is read-only

    @staticmethod
    def _in_this_thread(store: Store, run: Run) -> Report:
        from recflect.evaluation.jobs.reporting import report_of

        return report_of(store, run)
