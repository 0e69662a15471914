"""A job of the user's own, guarded so that a mistake in it is named before any call."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from recflect.core.errors import InputError, RecflectError
from recflect.core.failures import describe_failure
from recflect.core.printing import users_code
from recflect.core.records import Case
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job

if TYPE_CHECKING:
    from recflect.evaluation.running.runner import Runner
    from recflect.evaluation.running.stored import Cases

_CURE = 'See "A job" in docs/extending.md.'


def own_job(name: str, given: object) -> Job:
    if not (isinstance(given, Job) and isinstance(given.settings, type) and issubclass(given.settings, Settings)):
        raise InputError(f"{name} is not a Job whose settings are a subclass of Settings. {_CURE}")
    return replace(given, cases=partial(_cases, name, given.cases)) if given.cases else given


def _cases(name: str, make: Callable[..., "Cases"], runner: "Runner", settings: Settings) -> "Cases":
    from recflect.evaluation.running.stored import Cases

    with _guarded(name):
        made = make(runner, settings)
        if not (isinstance(made, Cases) and isinstance(made.settings, Settings) and isinstance(made.data, str)):
            raise TypeError("its function must return Cases(settings, name_of_the_data, cases)")
        return replace(made, cases=list(_checked(made.cases)))


def _checked(cases: Iterable[Case]) -> Iterator[Case]:
    adapter, seen = TypeAdapter(Case), set()
    for case in cases:
        adapter.dump_json(case, warnings="error")
        if (key := (case.user, case.kind, case.severity)) in seen:
            raise ValueError(f"user {case.user!r} has {case.label} twice, so number their cases by the third field")
        seen.add(key)
        yield case


@contextmanager
def _guarded(name: str) -> Iterator[None]:
    try:
        with users_code():
            yield
    except RecflectError:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise InputError(f"The job {name} can't make its cases: {describe_failure(error)}. {_CURE}") from error
