"""Seeded simulations at 8 and 20 users, with 5 cases each."""

import numpy as np
import pytest
from scipy import stats

from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.evaluation.statistics.paired import holm, paired_test, paired_tests, users_needed

TRIALS, CASES = 1000, 5
# Each user's own level is drawn from a beta distribution; the last of each list is the most skewed.
SCORES = [(8, 8), (1, 6), (8, 1), (5, 0.5)]
RATES = [(2, 2), (1, 9), (90, 10), (19, 1), (0.9, 0.1), (9.9, 0.1)]


@pytest.fixture(params=[8, 20])
def users(request):
    return request.param


def levels(rng, shape, users):
    return rng.beta(*shape, size=(TRIALS, users))


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize("shape", SCORES)
def test_intervals_of_scores_cover(shape, users):
    trials = levels(np.random.default_rng(1), shape, users).tolist()
    assert (0.92 if users > 8 else 0.89) <= coverage(map(mean_interval, trials), shape[0] / sum(shape)) <= 0.98


@pytest.mark.parametrize("shape", RATES)
def test_intervals_of_rates_cover(shape, users):
    rng = np.random.default_rng(2)
    trials = (rng.binomial(CASES, levels(rng, shape, users)) / CASES).tolist()
    assert coverage((rate_interval(shares, users * CASES) for shares in trials), shape[0] / sum(shape)) >= 0.92


@pytest.mark.parametrize(
    ("shape", "rate"), [*((shape, False) for shape in SCORES), *((shape, True) for shape in RATES)]
)
def test_equal_agents_are_seldom_called_different(shape, rate, users):
    rng = np.random.default_rng(3)
    first, second = (
        rng.binomial(CASES, levels(rng, shape, users)) / CASES if rate else levels(rng, shape, users) for _ in range(2)
    )
    assert np.mean([paired_test(gaps, rate)[1] < 0.05 for gaps in (first - second).tolist()]) <= 0.07


@pytest.mark.parametrize(("first", "second"), [((8, 1), (8, 8)), ((5, 0.5), (8, 2))])
def test_intervals_of_differences_cover(first, second, users):
    rng = np.random.default_rng(4)
    trials = (levels(rng, first, users) - levels(rng, second, users)).tolist()
    assert coverage((paired_test(gaps)[0] for gaps in trials), first[0] / sum(first) - second[0] / sum(second)) >= 0.92


@pytest.mark.parametrize("shape", [(2, 2), (1, 3), (1, 9), (0.3, 0.7)])
def test_intervals_cover_the_gain_of_an_agent_that_only_mends(shape, users):
    rng = np.random.default_rng(6)
    trials = (rng.binomial(CASES, levels(rng, shape, users)) / CASES).tolist()
    assert coverage((paired_test(gaps, True)[0] for gaps in trials), shape[0] / sum(shape)) >= 0.89


def test_the_paired_test_is_the_warier_of_scipys_two():
    for gaps in np.random.default_rng(7).normal(0.2, 0.15, (20, 9)).round(1).tolist():
        estimate, p = paired_test(gaps)
        t = stats.ttest_1samp(gaps, 0)
        exact = stats.permutation_test([gaps], np.mean, permutation_type="samples")
        assert p == pytest.approx(max(t.pvalue, exact.pvalue))
        assert estimate.high == pytest.approx(t.confidence_interval().high)
        assert (estimate.low > 0) == (p < 0.05)


def test_four_wins_and_four_ties_are_not_clear_and_eight_wins_are():
    [four], [eight] = (paired_tests([gaps], rate=True) for gaps in ([1.0, 0.0] * 4, [1.0] * 8))
    assert (four.p, four.clear, four.low) == (0.125, False, 0)
    assert (eight.p, eight.clear) == (2 / 256, True)


def test_no_interval_has_no_width():
    for estimate in (mean_interval([1.0, 1.0]), mean_interval([0.3] * 50), paired_test([0.0] * 8)[0]):
        assert estimate.low < estimate.high
    assert mean_interval([14.0] * 8, -np.inf, np.inf) == Estimate(14.0)
    assert interval(Estimate(0.999, 0.998, 1.0)) == "1.00 [0.99, 1.00]"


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
