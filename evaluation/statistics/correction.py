"""Correcting a checker's rate with a random sample of labels: prediction-powered inference (Angelopoulos et al., 2023).

The estimate is the checker's mean times a weight, plus the labelled texts' mean of label minus weighted verdict. The
weight, from 0 to 1, is the one of least variance, so a useless checker leaves the labels' own mean. Each user counts
once, or `by_text` each text, and the variance is taken between users.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import ALPHA, critical_t, rate_interval, wilson
from recflect.evaluation.statistics.paired import paired_test

FEWEST_LABELLED_USERS = 3
# A few labels that all agree with the checker don't show that it is never wrong. The variance allows for this many
# disagreements that the sample has missed.
MISSED_ERRORS = 2
# Whoever labels may look at a difference again and again, and stop when it is clear. Allowing for this many separate
# looks is about Pocock's boundary for 30 overlapping ones.
LOOKS = 7


class Judged(NamedTuple):
    """One text, with 1 for sound and 0 for not; or the difference between two agents' texts for one case.

    A `certain` prediction needs no label: that of a failed answer, or of the difference between two equal texts.
    """

    user: str
    predicted: float
    label: float | None = None
    certain: bool = False


class _Fit(NamedTuple):
    """`by_user` has the estimate as its mean. `one_label` is the variance that one more disagreement would add."""

    by_user: list[float]
    weight: float
    variance: float
    one_label: float
    labelled_users: int


def corrected_rate(texts: Sequence[Judged], by_text: bool = False) -> Estimate:
    """The share of sound texts, with its 95% interval. It is empty until three users have a label."""
    if (fit := _fit(texts, by_text)) is None:
        return Estimate()
    if not fit.one_label:
        return rate_interval(fit.by_user, len(texts))
    rate = min(1.0, max(0.0, float(np.mean(fit.by_user))))
    variance = fit.variance + MISSED_ERRORS * fit.weight * fit.one_label
    # Wilson bounds on the number of independent labels that would give this variance.
    size = rate * (1 - rate) / variance if variance > 1e-12 else 0.0
    low, high = wilson(rate, min(max(size, fit.labelled_users), len(texts)), critical_t(fit.labelled_users))
    return Estimate(rate, min(low, rate), max(high, rate))


def corrected_difference(pairs: Sequence[Judged], by_text: bool = False) -> tuple[Estimate, float | None]:
    """The mean of paired differences, with its 95% interval and two-sided p."""
    if (fit := _fit(pairs, by_text)) is None:
        return Estimate(), None
    if not fit.one_label:
        return paired_test(fit.by_user, rate=True)
    mean = min(1.0, max(-1.0, float(np.mean(fit.by_user))))
    error = math.sqrt(fit.variance + MISSED_ERRORS * fit.one_label)
    freedom = fit.labelled_users - 1
    reach = float(special.stdtrit(freedom, 1 - ALPHA / 2 / LOOKS)) * error
    p = min(1.0, LOOKS * 2 * float(special.stdtr(freedom, -abs(mean) / error)))
    return Estimate(mean, max(-1.0, mean - reach), min(1.0, mean + reach)), p


def _fit(texts: Sequence[Judged], by_text: bool) -> _Fit | None:
    if not texts:
        return None
    _, user, sizes = np.unique([each.user for each in texts], return_inverse=True, return_counts=True)
    share, users = 1 / (np.full(len(texts), sizes.mean()) if by_text else sizes[user]), len(sizes)
    certain = np.array([each.certain for each in texts])
    labelled = np.array([each.label is not None for each in texts]) & ~certain
    predicted = np.array([each.predicted for each in texts], dtype=float)
    labels = np.array([each.label or 0.0 for each in texts], dtype=float)

    def by_user(values: np.ndarray) -> np.ndarray:
        mean = np.average(values, weights=share)
        return np.asarray(mean + np.bincount(user, share * (values - mean), users))

    if (certain | labelled).all():
        return _Fit(by_user(np.where(certain, predicted, labels)).tolist(), 0.0, 0.0, 0.0, users)
    if (labelled_users := len(set(user[labelled]))) < FEWEST_LABELLED_USERS:
        return None
    stands_for = share[~certain].sum() / share[labelled].sum()

    def from_sample(values: np.ndarray) -> np.ndarray:
        """Each user's part in the estimate that the labelled texts alone give of the uncertain ones."""
        mean = np.average(values[labelled], weights=share[labelled])
        return by_user(mean * ~certain + stands_for * (values - mean) * labelled)

    alone = by_user(predicted * certain) + from_sample(labels)
    shift = by_user(predicted * ~certain) - from_sample(predicted)
    spread = np.cov(alone, shift)
    weight = float(np.clip(-spread[0, 1] / spread[1, 1], 0, 1)) if spread[1, 1] > 1e-12 else 0.0
    parts = alone + weight * shift
    # The sample's mean, and the weight if there is one, were fitted to the labelled users.
    variance = float(np.var(parts)) / users * labelled_users / (labelled_users - 1 - (weight > 0))
    one_label = float(np.mean(share[labelled] ** 2)) * stands_for * (stands_for - 1) / users**2
    return _Fit(parts.tolist(), weight, variance, one_label, labelled_users)
