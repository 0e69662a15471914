"""Labels correct a biased checker. The simulations are seeded, and a user's texts are alike in truth and in errors."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import recflect
from recflect.evaluation.report.labelling import deal
from recflect.evaluation.statistics.correction import Judged, corrected_difference, corrected_rate
from recflect.evaluation.statistics.intervals import rate_interval
from recflect.store.store import Store

TRIALS, SOUND = 500, 0.6
# The shares of sound texts that the checker rejects, and of faulty ones that it passes.
GOOD, HARSH, USELESS = (0.08, 0.03), (0.3, 0.1), (0.5, 0.5)


def simulate(users, cases, labels, checker):
    """The corrected rate, the labels' own, and the corrected gain of an agent that mends half of the faults."""
    rng, (alarms, misses) = np.random.default_rng(1), checker
    names = [str(user) for user in range(users) for _ in range(cases)]

    def draw(a, b):
        return rng.random(len(names)) < np.repeat(rng.beta(a, b, users), cases)

    def check(sound):
        return 1.0 * np.where(sound, ~draw(4 * alarms, 4 * (1 - alarms)), rng.random(len(names)) < misses)

    def judged(verdicts, truth, chosen):
        return list(map(Judged, names, verdicts, np.where(chosen, truth, None)))

    found = []
    for _ in range(TRIALS):
        sound, chosen = draw(3, 2), rng.permutation(len(names)) < labels
        mended, verdicts = sound | draw(2, 2), check(sound)
        by_user = zip(sound.reshape(users, cases), chosen.reshape(users, cases), strict=True)
        alone = rate_interval([each[picked].mean() for each, picked in by_user if picked.any()], labels)
        gain, _ = corrected_difference(judged(check(mended) - verdicts, 1.0 * mended - sound, chosen))
        found.append((corrected_rate(judged(verdicts, 1.0 * sound, chosen)), alone, gain))
    return zip(*found, strict=True)


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


def width(estimates):
    return np.mean([each.high - each.low for each in estimates])


@pytest.mark.parametrize(("users", "cases", "labels"), [(8, 4, 16), (40, 8, 60)])
@pytest.mark.parametrize("checker", [GOOD, HARSH, USELESS])
def test_corrected_intervals_cover_and_are_never_much_wider_than_the_labels_alone(users, cases, labels, checker):
    corrected, alone, gain = simulate(users, cases, labels, checker)
    assert coverage(corrected, SOUND) >= 0.92
    assert coverage(gain, (1 - SOUND) / 2) >= 0.92
    assert np.mean([each.mean for each in corrected]) == pytest.approx(SOUND, abs=0.02)
    assert width(corrected) / width(alone) < (0.8 if checker == GOOD and users > 8 else 1.03)


def test_with_every_text_labelled_the_checker_has_no_say():
    texts = [Judged(str(n // 2), 1.0, float(n % 4 > 0)) for n in range(20)]
    assert corrected_rate(texts) == rate_interval([0.5, 1] * 5, 20)


def test_too_few_labels_give_no_figure():
    assert corrected_rate([Judged(str(n), 1.0, 1.0 if n < 2 else None) for n in range(20)]).mean is None


def test_failed_answers_count_once_though_only_the_others_are_labelled():
    answered = [Judged(str(n), 1.0, 1.0 if n < 10 else None) for n in range(40)]
    failed = [Judged(str(n), 0.0, 0.0, certain=True) for n in range(40)]
    assert corrected_rate(answered + failed).mean == pytest.approx(0.5)


def test_the_deal_holds_each_text_once_and_keeps_a_case_together(server):
    recflect.compare(**server.settings)
    recflect.compare(**server.settings, concurrency=1)
    with Store("recflect.db") as store:
        first, second = ([list(map(store.traces.result, ids)) for ids in deal(store, run)] for run in store.runs.all())
    assert Counter(result.id for entry in second for result in entry) == Counter(range(1, 65))
    assert [entry[0].text for entry in first] == [entry[0].text for entry in second]
    assert all(len({(result.user, result.text) for result in entry}) == 1 for entry in first)
    assert any({result.kind for result in entry} == {"clean", "repeat"} for entry in first)
    cases = [min(result.case_id for result in entry) for entry in first]
    assert cases != sorted(cases)
    assert sum(a != b for a, b in pairwise(cases)) == len(set(cases)) - 1


def test_stopping_at_the_first_clear_difference_seldom_finds_a_false_one():
    rng, names, stops = np.random.default_rng(2), [str(user) for user in range(40) for _ in range(8)], 0
    for _ in range(200):
        truth, order = rng.choice([-1.0, 0.0, 1.0], len(names), p=[0.24, 0.52, 0.24]), rng.permutation(len(names))
        looks = (map(Judged, names, 0 * truth, np.where(order < count, truth, None)) for count in range(10, 320, 10))
        stops += any((corrected_difference(list(each))[1] or 1) < 0.05 for each in looks)
    assert stops / 200 <= 0.07
