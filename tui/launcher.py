"""Runs started from the UI. Each is an ordinary command in a process of its own, and outlives the UI."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_LOG = "log"


@dataclass(frozen=True)
class _Job:
    process: subprocess.Popen[bytes]
    folder: tempfile.TemporaryDirectory[str]

    def lines(self) -> list[str]:
        """The end of the job's log."""
        with Path(self.folder.name, _LOG).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 4000))
            tail = log.read().decode(errors="replace")
        return [line for line in tail.splitlines() if line.strip()]


class Launcher:
    def __init__(self, db: Path) -> None:
        self._db = db
        self._jobs: list[_Job] = []
        self._failure = ""

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, *arguments: str) -> None:
        folder = tempfile.TemporaryDirectory(prefix="recflect-", ignore_cleanup_errors=True)
        command = [sys.executable, "-P", "-m", "recflect", *arguments, f"--db={self._db}", "--json"]
        null, self._failure = subprocess.DEVNULL, ""
        with Path(folder.name, _LOG).open("wb") as log:
            process = subprocess.Popen(command, stdin=null, stdout=null, stderr=log, start_new_session=True)
        self._jobs.append(_Job(process, folder))

    def activity(self) -> str:
        """The last thing that the newest job said. Why one failed stays until the next is started."""
        return (self._jobs[-1].lines() or ["Starting…"])[-1] if self._jobs else self._failure

    def failures(self) -> list[str]:
        """Why each job that has just ended badly did so."""
        found = []
        for job in [job for job in self._jobs if job.process.poll() is not None]:
            if job.process.returncode:
                lines = job.lines() or [f"The run ended with status {job.process.returncode}."]
                self._failure = next((line for line in lines if line.startswith("Error: ")), lines[-1])
                found.append(self._failure)
            job.folder.cleanup()
            self._jobs.remove(job)
        return found
