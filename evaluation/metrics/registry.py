"""Metrics: functions that give a text one number."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from recflect.core.errors import InputError
from recflect.core.records import UNPERTURBED
from recflect.core.registry import Registry


def any_case(kind: str) -> bool:
    return True


def perturbed(kind: str) -> bool:
    return kind not in UNPERTURBED


@dataclass(frozen=True)
class Metric:
    """`function(text, case)` is called once, as a text is stored. None means that it has no value for that text.

    With `from_result` it is `function(result)` instead, and is called for each report, so that it covers runs that
    are already stored. The other fields tell reports how to treat the values:

    - `cases` chooses the kinds of case that are averaged, and a `rate` is a share of texts.
    - An `against_clean` value is lost when the user's clean case fails.
    - An `audited` value rests on the auditor. A run of a recommendations file has none that `needs_recommender`.
    - `compared` metrics get paired tests, and `mapped` ones a figure for each perturbation and severity.
    """

    name: str
    function: Callable[..., Any] | None = None
    label: str = ""
    better: Literal["higher", "lower"] | None = None
    least: float = -math.inf
    most: float = math.inf
    rate: bool = False
    cases: Callable[[str], bool] = any_case
    from_result: bool = False
    against_clean: bool = False
    audited: bool = False
    needs_recommender: bool = False
    compared: bool = True
    mapped: bool = True

    @property
    def worst(self) -> float | None:
        """What a failed answer counts as, where failing must not help. None if there is no worst value."""
        worst = {"higher": max(self.least, 0.0) if self.least >= -1 else self.least, "lower": self.most}
        return worst[self.better] if self.better and math.isfinite(worst[self.better]) else None


def _adapt(name: str, function: object, **details: Any) -> Metric:
    if not callable(function):
        raise InputError(f"The metric {name} is not a function. Write: def {name}(text, case) -> float | None")
    return Metric(name, function, **details)


METRICS: Registry[Metric] = Registry("metric", _adapt)
