import json
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import recflect
from recflect.core.settings import make_settings
from recflect.data.load import load_dataset
from recflect.evaluation.statistics.paired import paired_test
from recflect.learning.clicks.features import Clicks, Vectors
from recflect.learning.clicks.job import BACKBONES, predict
from recflect.learning.clicks.measures import Figure, auc, logloss
from recflect.learning.clicks.split import Split
from tests.data.samples import write_dense_log
from tests.server import knowing, last


@pytest.mark.real_model
def test_no_training_or_test_label_reaches_a_prompt(server):
    server.script = knowing
    rows = write_dense_log("log.csv")
    split = Split.of(load_dataset(make_settings({"data": "log.csv"})), make_settings({}), 20)
    hidden = {row for part in (split.training, split.test) for each in part.values() for row in each}
    known = next(iter(split.known.values()))[-1]

    def prompts(flipped):
        changed = [{**row, "rating": 6 - row["rating"]} if at in flipped else row for at, row in enumerate(rows)]
        write_dense_log("log.csv", changed)
        server.requests.clear()
        recflect.ctr(**server.settings, data="log.csv", item_count=20, backbones="logistic", seeds=1, cache=False)
        return sorted(json.dumps(request) for request in server.requests)

    before = prompts(set())
    assert prompts(hidden) == before
    assert prompts({known}) != before


def test_each_users_rows_are_cut_in_three_by_time(shop):
    split = Split.of(shop, make_settings({"users": 10}), 200)
    for user, known in split.known.items():
        assert shop.times[known].max() <= shop.times[split.training[user]].min()
        assert shop.times[split.training[user]].max() <= shop.times[split.test[user]].min()


@cache
def planted():
    """Each user has too few rows to learn their taste from, but knowledge holds it."""
    rng, users, items = np.random.default_rng(0), 1200, 40
    of_user, of_item = rng.choice([-1.0, 1.0], users), rng.choice([-1.0, 1.0], items)

    def rows():
        chosen = rng.integers(items, size=users)
        liked = rng.random(users) < 1 / (1 + np.exp(-2 * of_user - 0.5 * of_item[chosen]))
        return np.column_stack([np.arange(users) + 1, chosen + 1, liked])

    def vectors(signal):
        return (np.outer(signal, rng.normal(size=12)) + 0.3 * rng.normal(size=(len(signal), 12))).astype(np.float32)

    past = np.vstack([np.zeros(3, int), np.tile([1, 2, 0], (users, 1))])
    clicks = Clicks(past, past, np.ones((items + 1, 1), int), rows()[: users // 2], rows()[users // 2 :])
    return clicks, Vectors(vectors(of_user), vectors(of_item))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_gains_from_planted_knowledge_and_not_from_shuffled(backbone):
    clicks, knowledge = planted()
    rng = np.random.default_rng(1)
    shuffled = replace(knowledge, users=rng.permutation(knowledge.users), items=rng.permutation(knowledge.items))
    none, informed, misinformed = (
        roc_auc_score(clicks.test[:, 2], predict(backbone, clicks, each, 0)) for each in (None, knowledge, shuffled)
    )
    assert informed > 0.85
    assert max(none, misinformed) < 0.58  # chance is 0.5, and 600 rows put it within about 0.05 of that


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(2, size=200), rng.uniform(0.1, 0.9, (1, 200)).round(1)
    assert auc(labels, chances)[0] == pytest.approx(roc_auc_score(labels, chances[0]))
    assert logloss(labels, chances)[0] == pytest.approx(log_loss(labels, chances[0]))


def test_two_equal_models_are_seldom_called_different_when_users_differ():
    rng, users, called = np.random.default_rng(0), np.repeat(np.arange(20), 10), 0
    for _ in range(150):
        labels = (rng.random(200) < rng.beta(2, 2, 20)[users]).astype(int)
        test = np.column_stack([users, users, labels])
        first, second = (labels + rng.normal(size=20)[users] + rng.normal(size=(1, 200)) for _ in range(2))
        called += (
            paired_test((Figure.of("auc", test, first) - Figure.of("auc", test, second)).pseudo_values())[1] < 0.05
        )
    assert called <= 13


@pytest.mark.real_model
def test_the_filter_the_export_and_the_stored_result(server, cli):
    server.script = knowing
    write_dense_log("log.csv")
    flags = "--data", "log.csv", "--backbones", "logistic", "--filter", "--drafts", 2, "--export", "k.parquet"
    found = json.loads(cli("ctr", *server.flags, *flags, "--json").stdout)
    assert [each["knowledge"] for each in found["results"]] == ["none", "titles", "reasoning", "reflection"]
    assert all(each["auc"]["low"] < each["auc"]["mean"] < each["auc"]["high"] for each in found["results"])
    assert recflect.report("latest") == found
    assert "<table" in cli("report", "--format", "html").stdout
    table = pl.read_parquet("k.parquet")
    assert len(table) == 3 * (found["users"] + found["items"])
    assert set(table["vector"].list.len()) == {384}


@pytest.mark.real_model
def test_no_ratings_holds_for_knowledge_and_a_failed_text_is_named(server):
    server.script = lambda request: "" if last(request).startswith('Item: "Amber Song"') else knowing(request)
    write_dense_log("log.csv")
    found = recflect.ctr(**server.settings, data="log.csv", backbones="logistic", seeds=1, ratings=False)
    assert not any("/5" in last(request) for request in server.requests)
    assert found["warnings"] == ["The reasoning text failed for 1 item, so the average vector stands in."]


def test_without_pytorch_the_networks_say_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("recflect.core.extras.find_spec", lambda name: None)
    assert '".[ctr]"' in cli("ctr", "--backbones", "dcn", status=2).stderr
    assert '".[train]"' in cli("train", status=2).stderr
    assert '".[optimize]"' in cli("prompts", "optimize", status=2).stderr
