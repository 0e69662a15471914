"""The job of a fork, which the TUI starts and stores whole."""

from recflect.core.errors import InputError
from recflect.core.runs import Run
from recflect.evaluation.jobs.job import Job


def _refuse(runner: object, run: Run) -> None:
    raise InputError(f"Run {run.id} is a fork, and can't be resumed. Make it again in: recflect tui")


FORK = Job("fork", finish=_refuse, screen="fork")
