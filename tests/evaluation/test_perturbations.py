from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recflect.core.records import top_categories
from recflect.data.neighbours import affinities
from recflect.evaluation.cases.maker import CaseMaker, pool_of
from recflect.evaluation.cases.perturbing import PERTURBATIONS
from recflect.evaluation.jobs.compare.job import CompareSettings

USERS, SEVERITIES, NAMES = st.integers(0, 99), st.integers(1, 5), st.sampled_from(list(PERTURBATIONS))
PERCENTS = {"noise": (5, 10, 20, 35, 50), "shuffle": (10, 25, 50, 75, 100), "missing": (10, 20, 35, 50, 70)}
PERCENTS["instruction"] = PERCENTS["noise"]


@pytest.fixture(scope="module")
def maker(shop):
    return CaseMaker(shop, CompareSettings())


def pair(maker, user, name, severity):
    subject = maker.subject(user)
    return subject.inputs.history, maker.perturbed(subject, name, severity)


def new_rows(case):
    return [row for row, mark in zip(case.inputs.history, case.changes.marks, strict=True) if mark == "inserted"]


@given(USERS, NAMES, SEVERITIES)
def test_size(maker, user, name, severity):
    clean, case = pair(maker, user, name, severity)
    percent = PERCENTS.get(name, (10, 20, 30, 40, 50))[severity - 1]
    count = max(2 if name == "shuffle" else 1, int(percent * len(clean) / 100 + 0.5))
    before, after = set(clean), set(case.inputs.history)
    assert len(clean) <= 20
    assert len(after - before) == (0 if name == "dropout" else count)
    assert len(before - after) == (0 if name in ("noise", "dilution") else count)
    assert case.changes.fraction == count / len(clean)
    assert [bool(mark) for mark in case.changes.marks] == [row not in before for row in case.inputs.history]


@given(USERS, NAMES, SEVERITIES)
def test_a_case_is_pure(shop, maker, user, name, severity):
    other = CaseMaker(shop, CompareSettings(users=3, severities="1,2", concurrency=5))
    pair(other, (user + 1) % 100, "noise", 5)
    assert pair(other, user, name, severity) == pair(maker, user, name, severity)


def test_the_seed_matters(shop, maker):
    assert pair(CaseMaker(shop, CompareSettings(seed=1)), 0, "noise", 3)[1] != pair(maker, 0, "noise", 3)[1]


@given(USERS, st.sampled_from(["noise", "dilution", "drift"]), SEVERITIES)
def test_new_rows_bear_no_mark(shop, maker, user, name, severity):
    clean, case = pair(maker, user, name, severity)
    seen = {shop.items[index] for index in shop.seen(user)}
    times = [row.time for row in case.inputs.history]
    assert times == sorted(times)
    for row in new_rows(case):
        assert row.item in shop.items
        assert row.item not in {*seen, case.inputs.item}
        assert row.rating in {each.rating for each in clean}


def test_noise_has_no_favourite_place(maker):
    marks = [pair(maker, user, "noise", 3)[1].changes.marks for user in range(100)]
    places = [index / (len(each) - 1) for each in marks for index, mark in enumerate(each) if mark]
    assert all(0.18 < share < 0.32 for share in np.histogram(places, 4)[0] / len(places))


@given(USERS, SEVERITIES)
def test_dilution_and_drift_leave_the_users_taste(maker, user, severity):
    clean, diluted = pair(maker, user, "dilution", severity)
    drifted = pair(maker, user, "drift", severity)[1]
    for row in new_rows(diluted) + new_rows(drifted):
        assert not set(row.item.categories) & set(top_categories(clean))
    assert len({row.item.categories for row in new_rows(drifted)}) == 1
    assert list(drifted.inputs.history[-len(new_rows(drifted)) :]) == new_rows(drifted)


@given(USERS, SEVERITIES)
def test_shuffle_moves_items_and_keeps_the_times(maker, user, severity):
    clean, case = pair(maker, user, "shuffle", severity)
    assert [row.time for row in case.inputs.history] == [row.time for row in clean]
    assert {(row.item, row.rating) for row in case.inputs.history} == {(row.item, row.rating) for row in clean}


def test_what_cannot_apply_is_skipped_with_a_reason(shop):
    nothing = np.full(len(shop.times), np.nan)
    bare = replace(
        shop, items=[replace(item, categories=(), attributes=()) for item in shop.items], times=nothing, ratings=nothing
    )
    reasons = {name: pair(CaseMaker(bare, CompareSettings()), 0, name, 3)[1].skipped for name in PERTURBATIONS}
    assert [name for name, reason in reasons.items() if not reason] == ["noise", "dropout", "instruction"]
    assert "no categories" in reasons["drift"]


def test_co_occurrence_does_not_know_the_owners_true_rows(shop, maker):
    case = pair(maker, 0, "noise", 5)[1]
    elsewhere = shop.item_of_row.copy()
    elsewhere[: shop.offsets[1]] = np.arange(shop.offsets[1])
    assert (
        affinities(replace(shop, item_of_row=elsewhere), 0, case.inputs.history, case.inputs.item)
        == case.inputs.affinities
    )


def test_strangers_have_not_seen_the_item_and_it_stays_fixed(shop):
    cases = list(CaseMaker(shop, CompareSettings(users=10)).cases())
    clean = {case.user: case.inputs for case in cases if case.kind == "clean"}
    strangers = [case for case in cases if case.kind == "stranger"]
    assert len(strangers) == 20
    assert all(case.inputs.item == clean[case.user].item for case in cases)
    for case in strangers:
        own = clean[case.user]
        assert own.item not in [row.item for row in case.inputs.history]
        assert case.inputs.history != own.history
        assert abs(len(case.inputs.history) - len(own.history)) <= 5


@pytest.mark.parametrize(
    ("settings", "count"), [({}, 8), ({"users": 2}, 10), ({"severities": "1,5"}, 80), ({"full": True}, 500)]
)
def test_the_size_of_the_grid(shop, settings, count):
    assert sum(case.kind in PERTURBATIONS for case in CaseMaker(shop, CompareSettings(**settings)).cases()) == count


def test_no_seed_moves_a_user_between_pools(shop):
    def users(pool, seed):
        return {shop.users[each.user] for each in CaseMaker(shop, CompareSettings(pool=pool, seed=seed)).subjects()}

    assert not users("tune", 1) & users("test", 2)
    assert {pool_of(user) for user in shop.users} == {"tune", "test"}
