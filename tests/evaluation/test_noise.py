from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from recflect.agents.explanation.evidence import choose_evidence
from recflect.core.records import Affinity, Inputs, Item, Row, Scale
from recflect.core.registry import refer_to
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker, pool_of
from recflect.evaluation.jobs.compare.job import CompareSettings

ITEMS = [Item(f"i{number:03}", f"Item {number}") for number in range(200)]


@pytest.fixture(scope="module")
def log():
    """Each user keeps to one of five tastes, which only co-occurrence can tell: the items have no categories."""
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", ITEMS[40 * (user % 5) + item].id, 4.0, float(time))
        for user in range(300)
        for time, item in enumerate(rng.choice(40, 14, replace=False))
    ]
    frame = pl.DataFrame(rows, schema=["user", "item", "rating", "time"], orient="row")
    return Dataset.build("tastes", "table", Scale(1, 5), frame, ITEMS)


def chances(case):
    return [affinity.noise for affinity in case.inputs.affinities]


def test_inserted_rows_are_spotted_and_clean_ones_left_alone(log):
    maker = CaseMaker(log, CompareSettings(window=10, pool="test"))
    subjects = list(islice(maker.subjects(), 20))
    noisy = [maker.perturbed(subject, "noise", 3) for subject in subjects]
    inserted = [mark == "inserted" for case in noisy for mark in case.changes.marks]
    assert roc_auc_score(inserted, [chance for case in noisy for chance in chances(case)]) > 0.9
    assert sum(len(choose_evidence(maker.clean(subject).inputs).stray) for subject in subjects) <= 10

    shuffled = maker.perturbed(subjects[0], "shuffle", 5)
    clean = maker.clean(subjects[0])
    by_item = [{row.item: chance for row, chance in zip(c.history, chances(c), strict=True)} for c in (clean, shuffled)]
    assert by_item[0] == by_item[1]


@pytest.mark.parametrize("pool", ["tune", "test"])
def test_chances_depend_on_neither_the_owners_rows_nor_the_run(log, pool):
    maker = CaseMaker(log, CompareSettings(window=10, pool=pool))
    subject = next(maker.subjects())
    case = maker.perturbed(subject, "noise", 5)
    elsewhere = log.item_of_row.copy()
    elsewhere[log.rows_of(subject.user)] = np.arange(14) * 14
    other = CaseMaker(replace(log, item_of_row=elsewhere), CompareSettings(window=10, seed=3, users=2))
    assert pool_of(case.user) == pool
    assert None not in chances(case)
    assert chances(other.clean(replace(subject, inputs=case.inputs))) == chances(case)


def test_a_small_log_gets_no_chances(shop):
    assert set(chances(next(CaseMaker(shop, CompareSettings()).cases()))) == {None}


def test_evidence_passes_over_a_likely_noisy_row_and_a_lone_history_has_none_stray():
    rated = (("Joke", 5), ("Joke", 4), ("Joke", 4), ("Joke", 3), ("Joke", 1), ("Western", 5))
    rows = tuple(Row(Item(str(n), f"Film {n}", (kind,)), rating) for n, (kind, rating) in enumerate(rated))
    lone = Inputs(rows, Item("new", "New", ("Joke",)), Scale(1, 5))
    evidence = choose_evidence(lone)
    assert (evidence.stray, evidence.rows, evidence.usable) == ((), (0, 1), (0, 1, 2, 5, 3))
    evidence = choose_evidence(replace(lone, affinities=(Affinity(noise=0.8), *[Affinity(noise=0.1)] * 5)))
    assert (evidence.stray, evidence.rows, evidence.usable) == ((0,), (1, 2), (1, 2, 5, 3))


def test_a_made_up_item_is_one_that_nobody_has(log):
    def advert(history, count, sampler):
        return [*history, Row(Item("advert", "Advert"))]

    maker = CaseMaker(log, CompareSettings(window=10, pool="test", perturbations=[refer_to(advert)]))
    case = next(case for case in maker.cases() if case.kind == "advert")
    assert choose_evidence(case.inputs).stray == (10,)
