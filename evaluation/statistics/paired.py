"""Paired tests with Holm's correction. The user is the unit: a sequence holds one difference a user."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from recflect.evaluation.statistics.estimate import FEWEST_USERS, Estimate
from recflect.evaluation.statistics.intervals import ALPHA, critical_t, mean_and_error, t_interval, wilson

POWER = 0.8
# With more users who differ than this, the t test is close to the exact one.
MOST_EXACT = 24


@dataclass(frozen=True)
class PairedTest:
    """A mean difference with its 95% interval. `p_holm` allows for the other tests of its family; the bounds don't."""

    mean: float | None
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    users: int
    clear: bool


def paired_tests(family: Sequence[Sequence[float]], rate: bool = False, span: float = 1.0) -> list[PairedTest]:
    """Test each sequence of differences, and correct for their number."""
    return with_holm([(*paired_test(each, rate, span), len(each)) for each in family])


def with_holm(family: Sequence[tuple[Estimate, float | None, int]]) -> list[PairedTest]:
    """Correct tests that were made apart. Each is an estimate, its p and its number of users."""
    return [
        PairedTest(e.mean, e.low, e.high, p, None if p is None else held, users, held < ALPHA and users >= FEWEST_USERS)
        for (e, p, users), held in zip(family, holm([p for _, p, _ in family]), strict=True)
    ]


def paired_test(differences: Sequence[float], rate: bool = False, span: float = 1.0) -> tuple[Estimate, float | None]:
    """The paired t interval, and the larger two-sided p of the t test and the exact sign-flip test.

    The t test alone overrates a few differences among many ties. Where the exact test can't rule out 0, the interval
    reaches it. `span` is the width of the measure's range.
    """
    n = len(differences)
    estimate = t_interval(differences, -span, span)
    if n < 2:
        return estimate, None
    mean, error = mean_and_error(differences)
    by_t = 2 * float(special.stdtr(n - 1, -abs(mean) / error)) if error else 0.5 ** (n - 1) if mean else 1.0
    p = max(by_t, _sign_flip(differences))
    if estimate.low is None or estimate.high is None:
        return estimate, p
    low, high = estimate.low, estimate.high
    if rate:
        reach = high - mean if error else wilson(0, n, critical_t(n))[1]
        low, high = max(-1.0, mean - reach), min(1.0, mean + reach)
    return Estimate(mean, *((min(low, 0.0), max(high, 0.0)) if p >= ALPHA else (low, high))), p


def _sign_flip(differences: Sequence[float]) -> float:
    """The share of all ways to sign the differences whose sum is as far from 0. It is 0 if they are too many."""
    sizes = [abs(each) for each in differences if abs(each) > 1e-12]
    if len(sizes) > MOST_EXACT:
        return 0.0
    seen = abs(math.fsum(differences)) - 1e-9 * sum(sizes)
    first, second = _signed_sums(sizes[::2]), np.sort(_signed_sums(sizes[1::2]))
    as_high = len(second) - np.searchsorted(second, seen - first)
    return min(1.0, 2 * float(as_high.sum()) / 2.0 ** len(sizes)) if sizes else 1.0


def _signed_sums(sizes: Sequence[float]) -> np.ndarray:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate((sums - size, sums + size))
    return sums


def holm(family: Sequence[float | None]) -> list[float]:
    """Holm's adjusted p values. A test that gave no p counts as one that found nothing."""
    ps = [1.0 if p is None else p for p in family]
    adjusted, highest = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=lambda index: ps[index])):
        highest = adjusted[index] = max(highest, min(1.0, ps[index] * (len(ps) - rank)))
    return adjusted


def standing(mean: float, clear: bool, users: int) -> str:
    """A difference in words, for a measure where more is better."""
    if users < FEWEST_USERS:
        return "too few users for a verdict"
    return "no clear difference" if not clear else "ahead" if mean > 0 else "behind"


def users_needed(differences: Sequence[float]) -> int | None:
    """How many users give an 80% chance of showing a difference of the size seen. None if none is seen."""
    if len(differences) < 2:
        return None
    mean, error = mean_and_error(differences)
    if abs(mean) < 1e-9:
        return None
    z = float(special.ndtri(1 - ALPHA / 2) + special.ndtri(POWER))
    # The 2 makes up for t's heavier tails. The exact test takes six users who differ, and 8 expected give that often.
    differing = sum(abs(each) > 1e-12 for each in differences) / len(differences)
    return max(math.ceil(FEWEST_USERS / differing), math.ceil((z * error / mean) ** 2 * len(differences)) + 2)
