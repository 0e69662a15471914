"""Figures and lists as reports write them."""

import math
from collections.abc import Mapping, Sequence

from recflect.core.arms import Levels, names_in, varied
from recflect.evaluation.report.model import MeasureInfo
from recflect.evaluation.statistics.estimate import Estimate

NONE = "–"


def number(value: float | None, signed: bool = False, digits: int = 2) -> str:
    return NONE if value is None else f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def interval(estimate: Estimate, signed: bool = False, digits: int = 2) -> str:
    """Bounds that would print alike are rounded outwards, so that no interval seems to have no width."""
    mean, low, high = number(estimate.mean, signed, digits), estimate.low, estimate.high
    if low is None or high is None or low == high:
        return mean
    if round(low, digits) == round(high, digits):
        low, high = math.floor(low * 10**digits) / 10**digits, math.ceil(high * 10**digits) / 10**digits
    return f"{mean} [{number(low, signed, digits)}, {number(high, signed, digits)}]"


def figure(measure: MeasureInfo, estimate: Estimate, signed: bool = False) -> str:
    """A measure's interval, with more decimals for a user's metric that is small, and fewer for places of rank."""
    return interval(estimate, signed, digits_for(estimate) if measure.own else 1 if (measure.most or 1) > 1 else 2)


def digits_for(estimate: Estimate) -> int:
    """Enough decimals to show two digits of a figure of any range, within reason."""
    size = max(abs(value or 0) for value in (estimate.mean, estimate.low, estimate.high))
    return min(12, max(2, 1 - math.floor(math.log10(size)))) if size else 2


def percent(share: float | None) -> str:
    """Only none and all are 0% and 100%."""
    return NONE if share is None else f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def percent_range(share: Estimate) -> str:
    return f"{percent(share.low)} to {percent(share.high)}"


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def arms_named(labels: Sequence[str], levels: Mapping[str, Levels]) -> str:
    """List them. In a run of several dimensions, an agent, model or pack stands for its arms if all are there."""
    names, left, dimensions = [], list(labels), varied(levels)
    for dimension in dimensions if len(dimensions) > 1 else ():
        for name in names_in(levels, dimension):
            own = [label for label, each in levels.items() if each[dimension] == name]
            if set(own) <= set(labels) and not set(own).isdisjoint(left):
                names.append(name)
                left = [label for label in left if label not in own]
    return listed([*names, *left])
