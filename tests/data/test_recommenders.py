import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from recflect.core.errors import InputError
from recflect.core.records import Row
from recflect.data import ease
from recflect.data.neighbours import Neighbours
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings


def test_the_users_function_chooses_the_best_unseen_item(shop):
    seen = {shop.items[index].id for index in shop.seen(0)}
    best, second = [item.id for item in shop.items if item.id not in seen][:2]

    def mine(history):
        return {history[0].item.id: 9, "withdrawn": 5, second: -2, best: -1}

    assert CaseMaker(shop, CompareSettings(recommender=mine)).subject(0).inputs.item.id == best
    assert CaseMaker(shop, CompareSettings(recommender=lambda history: {})).subject(0) is None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (lambda history: 1 / 0, "ZeroDivisionError"),
        (lambda history: ["p001"], "item id: score"),
        (lambda history: {17: 1.0}, "'17'.*'p00"),
        (lambda history: {"p001": float("inf")}, "infinite"),
        ("neighbors", "neighbours"),
    ],
)
def test_a_recommender_at_fault_is_named(shop, given, said):
    with pytest.raises(InputError, match=said):
        CaseMaker(shop, CompareSettings(recommender=given)).subject(0)


def test_the_flag_takes_a_file(cli, server):
    Path("mine.py").write_text("def fixed(history):\n    return {'p006': 1.0}\n")
    result = cli("explain", "--recommender", "mine.py:fixed", "--model", "m", "--base-url", server.url, "--json")
    assert "Modern Poems" in json.dumps(json.loads(result.stdout))


def test_the_neighbours_are_scikit_learns(shop):
    distances, nearest = (
        NearestNeighbors(metric="cosine", algorithm="brute").fit(shop.matrix).kneighbors(shop.matrix, 50)
    )
    neighbours = Neighbours(shop)
    for item in range(len(shop.items)):
        expected = dict(zip(nearest[item], 1 - distances[item], strict=True))
        assert dict(zip(*neighbours.votes(item), strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("limit", [5000, 60], ids=["solved by user", "the most popular items"])
def test_ease_is_the_closed_form(shop, monkeypatch, limit):
    monkeypatch.setattr(ease, "LARGEST_SIDE", limit)
    kept = np.argsort(-shop.popularity, kind="stable")[:limit]
    has = shop.matrix[kept].toarray().astype(float)
    inverse = np.linalg.inv(has @ has.T + ease.RIDGE * np.eye(len(kept)))
    expected = np.zeros((len(shop.items), len(shop.items)))
    expected[np.ix_(kept, kept)] = np.eye(len(kept)) - inverse / inverse.diagonal()
    model = ease.Ease(shop)
    for index, item in enumerate(shop.items):
        assert model.scores((Row(item),)) == pytest.approx(expected[index], abs=2e-6)
