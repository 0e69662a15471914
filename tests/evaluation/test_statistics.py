"""Seeded simulations at 20 users, with 5 cases each."""

import numpy as np
import pytest
from scipy import stats

from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.evaluation.statistics.paired import holm, paired_test, users_needed

TRIALS, USERS, CASES = 2000, 20, 5
# Each user's own level is drawn from a beta distribution; the last of each list is the most skewed.
SCORES = [(8, 8), (1, 6), (8, 1), (5, 0.5)]
RATES = [(2, 2), (1, 9), (90, 10), (19, 1), (0.9, 0.1), (9.9, 0.1)]


def levels(rng, shape):
    return rng.beta(*shape, size=(TRIALS, USERS))


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize("shape", SCORES)
def test_intervals_of_scores_cover(shape):
    trials = levels(np.random.default_rng(1), shape).tolist()
    assert 0.92 <= coverage(map(mean_interval, trials), shape[0] / sum(shape)) <= 0.98


@pytest.mark.parametrize("shape", RATES)
def test_intervals_of_rates_cover(shape):
    rng = np.random.default_rng(2)
    trials = (rng.binomial(CASES, levels(rng, shape)) / CASES).tolist()
    assert coverage((rate_interval(shares, USERS * CASES) for shares in trials), shape[0] / sum(shape)) >= 0.92


@pytest.mark.parametrize(
    ("shape", "rate"), [*((shape, False) for shape in SCORES), *((shape, True) for shape in RATES)]
)
def test_equal_agents_are_seldom_called_different(shape, rate):
    rng = np.random.default_rng(3)
    first, second = (rng.binomial(CASES, levels(rng, shape)) / CASES if rate else levels(rng, shape) for _ in range(2))
    assert np.mean([paired_test(gaps, rate)[1] < 0.05 for gaps in (first - second).tolist()]) <= 0.07


@pytest.mark.parametrize(("first", "second"), [((8, 1), (8, 8)), ((5, 0.5), (8, 2))])
def test_intervals_of_differences_cover(first, second):
    rng = np.random.default_rng(4)
    trials = (levels(rng, first) - levels(rng, second)).tolist()
    assert coverage((paired_test(gaps)[0] for gaps in trials), first[0] / sum(first) - second[0] / sum(second)) >= 0.92


def test_the_paired_test_is_scipys():
    gaps = [0.1, 0.3, -0.05, 0.2, 0.15, 0.0, 0.4, 0.12]
    estimate, p = paired_test(gaps)
    expected = stats.ttest_1samp(gaps, 0)
    assert (estimate.low, estimate.high, p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_a_perfect_rate_keeps_its_doubt():
    assert 0.8 < rate_interval([1.0] * 20, 100).low < 0.9
    assert paired_test([0.0] * 20, rate=True)[0].high > 0.1


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_users_said_to_be_needed_give_the_promised_power():
    rng = np.random.default_rng(5)
    needed = users_needed(rng.normal(0.05, 0.1, 5000).tolist())
    assert (
        0.72 < np.mean([paired_test(gaps)[1] < 0.05 for gaps in rng.normal(0.05, 0.1, (500, needed)).tolist()]) < 0.88
    )
