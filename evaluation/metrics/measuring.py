"""Calling the metrics that a run names, none of which may stop it."""

from collections.abc import Iterable
from inspect import iscoroutine

from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.printing import users_code
from recflect.core.records import Case
from recflect.core.registry import short_name
from recflect.core.text import one_line
from recflect.evaluation.metrics.built_in import METRICS
from recflect.evaluation.metrics.registry import Metric

# Larger values overflow in a variance.
LARGEST = 1e100

Measured = dict[str, float | str]  # by metric: its value, or what went wrong


def named(references: Iterable[str] | None) -> list[str]:
    """The references that --metrics adds to the metrics of every report."""
    return [each for each in references or () if not (each in METRICS and METRICS[each].from_result)]


class Measurer:
    """A metric that can't be loaded, as when a run is resumed elsewhere, fails for every text."""

    def __init__(self, references: Iterable[str] | None) -> None:
        self._metrics: list[Metric] = []
        self._gone: Measured = {}
        for reference in named(references):
            try:
                self._metrics.append(METRICS.resolve(reference))
            except InputError as error:
                self._gone[short_name(reference)] = str(error)

    def measure(self, text: str, case: Case) -> Measured:
        values = {metric.name: _value(metric, text, case) for metric in self._metrics}
        return self._gone | {name: value for name, value in values.items() if value is not None}


def _value(metric: Metric, text: str, case: Case) -> float | str | None:
    assert metric.function
    try:
        with users_code():
            value = metric.function(text, case)
        if value is None:
            return None
        if iscoroutine(value):
            value.close()
            return "it is async, and must be a plain function"
        if hasattr(value, "__float__") and abs(float(value)) < LARGEST:
            return float(value)
        return f"it returned {one_line(repr(value), 60)}, which is not a finite number"
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        return describe_failure(error)
