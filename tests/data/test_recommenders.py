import json
from pathlib import Path

import pytest

from recflect.core.errors import InputError
from recflect.core.settings import Settings
from recflect.evaluation.cases.maker import CaseMaker


def test_the_users_function_chooses_the_best_unseen_item(shop):
    seen = {shop.items[index].id for index in shop.seen(0)}
    best, second = [item.id for item in shop.items if item.id not in seen][:2]

    def mine(history):
        return {history[0].item.id: 9, "withdrawn": 5, second: -2, best: -1}

    assert CaseMaker(shop, Settings(recommender=mine)).subject(0).inputs.item.id == best
    assert CaseMaker(shop, Settings(recommender=lambda history: {})).subject(0) is None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (lambda history: 1 / 0, "ZeroDivisionError"),
        (lambda history: ["p001"], "item id: score"),
        (lambda history: {17: 1.0}, "'17'.*'p00"),
        ("neighbors", "neighbours"),
    ],
)
def test_a_recommender_at_fault_is_named(shop, given, said):
    with pytest.raises(InputError, match=said):
        CaseMaker(shop, Settings(recommender=given)).subject(0)


def test_the_flag_takes_a_file(cli, server):
    Path("mine.py").write_text("def fixed(history):\n    return {'p006': 1.0}\n")
    result = cli("explain", "--recommender", "mine.py:fixed", "--model", "m", "--base-url", server.url, "--json")
    assert "Modern Poems" in json.dumps(json.loads(result.stdout))
