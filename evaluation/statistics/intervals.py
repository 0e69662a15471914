"""Intervals and tests. The user is the unit: every function takes one value a user."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from recflect.evaluation.statistics.estimate import Estimate

FEWEST_USERS = 8
ALPHA = 0.05
POWER = 0.8


def mean_interval(values: Sequence[float], least: float = 0.0, most: float = 1.0) -> Estimate:
    """The t interval, stretched on the side of the long tail by the Cornish-Fisher term for skew."""
    n = len(values)
    if n < 2:
        return Estimate(values[0] if values else None)
    mean, error = mean_and_error(values)
    t = critical_t(n)
    skew = float(np.mean((np.array(values) - mean) ** 3)) / (error * math.sqrt(n)) ** 3 if error else 0.0
    shift = skew * (2 * t * t + 1) / (6 * math.sqrt(n))
    return Estimate(mean, max(least, mean - (t - min(shift, 0)) * error), min(most, mean + (t + max(shift, 0)) * error))


def rate_interval(shares: Sequence[float], cases: int) -> Estimate:
    """Wilson bounds on an effective sample size, which lies between the number of users and that of cases."""
    n = len(shares)
    if n < 2:
        return Estimate(shares[0] if shares else None)
    rate, error = mean_and_error(shares)
    # Near 0 or 1 the few exceptions say little about clustering, so a made-up user at the far end joins them.
    wary = [*shares, float(rate < 0.5)]
    wary_rate, wary_error = mean_and_error(wary)
    size = min(max(wary_rate * (1 - wary_rate) / wary_error**2, n), cases) if error else n
    low, high = wilson(rate, size, critical_t(n))
    return Estimate(rate, min(low, rate), max(high, rate))


def paired_test(differences: Sequence[float], rate: bool = False) -> tuple[Estimate, float | None]:
    """The paired t interval and its two-sided p."""
    n = len(differences)
    if n < 2:
        return Estimate(differences[0] if differences else None), None
    mean, error = mean_and_error(differences)
    if error:
        reach, p = critical_t(n) * error, 2 * float(special.stdtr(n - 1, -abs(mean) / error))
    else:
        # Users who all agree give t nothing to work on: the sign test applies, and a rate keeps its doubt.
        reach, p = wilson(0, n, critical_t(n))[1] if rate else 0.0, 0.5 ** (n - 1) if mean else 1.0
    most = 1.0 if rate else math.inf
    return Estimate(mean, max(-most, mean - reach), min(most, mean + reach)), p


def holm(family: Sequence[float | None]) -> list[float]:
    """A test that gave no p counts as one that found nothing."""
    ps = [1.0 if p is None else p for p in family]
    adjusted, highest = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=lambda index: ps[index])):
        highest = adjusted[index] = max(highest, min(1.0, ps[index] * (len(ps) - rank)))
    return adjusted


def is_clear(p_holm: float, users: int) -> bool:
    return p_holm < ALPHA and users >= FEWEST_USERS


def standing(mean: float, p_holm: float, users: int) -> str:
    """A difference in words."""
    if users < FEWEST_USERS:
        return "too few users for a verdict"
    return "no clear difference" if not is_clear(p_holm, users) else "ahead" if mean > 0 else "behind"


def users_needed(differences: Sequence[float]) -> int | None:
    """For an 80% chance of showing a difference of the size seen. None if none is seen."""
    if len(differences) < 2:
        return None
    mean, error = mean_and_error(differences)
    if abs(mean) < 1e-9:
        return None
    z = float(special.ndtri(1 - ALPHA / 2) + special.ndtri(POWER))
    # The 2 makes up for t's heavier tails.
    return max(FEWEST_USERS, math.ceil((z * error / mean) ** 2 * len(differences)) + 2)


def correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    if len(first) < 3 or np.ptp(first) < 1e-12 or np.ptp(second) < 1e-12:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return math.fsum(values) / len(values), error if error > 1e-12 else 0.0


def critical_t(n: int) -> float:
    return float(special.stdtrit(n - 1, 1 - ALPHA / 2))


def wilson(rate: float, size: float, z: float) -> tuple[float, float]:
    centre = rate + z * z / (2 * size)
    reach = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
    return max(0.0, (centre - reach) / (1 + z * z / size)), min(1.0, (centre + reach) / (1 + z * z / size))
