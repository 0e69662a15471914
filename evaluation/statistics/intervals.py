"""95% intervals. The user is the unit: a sequence holds one value a user."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from recflect.evaluation.statistics.estimate import Estimate

ALPHA = 0.05


def mean_interval(values: Sequence[float], least: float = 0.0, most: float = 1.0) -> Estimate:
    """The t interval, stretched on the side of the long tail by the Cornish-Fisher term for skew."""
    n = len(values)
    if n < 2:
        return Estimate(values[0] if values else None)
    mean, error = mean_and_error(values)
    if not error:
        return _unanimous(mean, n, least, most)
    t = critical_t(n)
    skew = float(np.mean(((np.array(values) - mean) / (error * math.sqrt(n))) ** 3))
    shift = skew * (2 * t * t + 1) / (6 * math.sqrt(n))
    return Estimate(mean, max(least, mean - (t - min(shift, 0)) * error), min(most, mean + (t + max(shift, 0)) * error))


def rate_interval(shares: Sequence[float], cases: int) -> Estimate:
    """Wilson bounds on an effective sample size, which lies between the number of users and that of cases."""
    n = len(shares)
    if n < 2:
        return Estimate(shares[0] if shares else None)
    rate, error = mean_and_error(shares)
    rate = min(1.0, max(0.0, round(rate, 12)))
    # Near 0 or 1 the few exceptions say little about clustering, so a made-up user at the far end joins them.
    wary = [*shares, float(rate < 0.5)]
    wary_rate, wary_error = mean_and_error(wary)
    size = min(max(wary_rate * (1 - wary_rate) / wary_error**2, n), cases) if error else n
    low, high = wilson(rate, size, critical_t(n))
    return Estimate(rate, min(low, rate), max(high, rate))


def share_interval(count: int, of: int) -> Estimate:
    """Wilson bounds for a count among independent texts."""
    return Estimate(count / of, *wilson(count / of, of, float(special.ndtri(1 - ALPHA / 2)))) if of else Estimate()


def t_interval(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Estimate:
    """The plain t interval."""
    if len(values) < 2:
        return Estimate(values[0] if values else None)
    mean, error = mean_and_error(values)
    if not error:
        return _unanimous(mean, len(values), least, most)
    reach = critical_t(len(values)) * error
    return Estimate(mean, mean - reach, mean + reach)


def _unanimous(mean: float, users: int, least: float, most: float) -> Estimate:
    """Bounds for users who all agree: some share of other users may lie at either end of the range, if it has ends."""
    if math.isinf(most - least):
        return Estimate(mean)
    share = wilson(0, users, critical_t(users))[1]
    return Estimate(mean, mean - share * max(0.0, mean - least), mean + share * max(0.0, most - mean))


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
