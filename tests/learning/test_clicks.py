import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import recflect
from recflect.core.records import Item, Scale
from recflect.data.dataset import Dataset
from recflect.data.load import load_dataset
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.learning.clicks import controls
from recflect.learning.clicks.adapter import adapted, effects
from recflect.learning.clicks.features import Vectors, all_rows, make_folds
from recflect.learning.clicks.fitting import BACKBONES, predict
from recflect.learning.clicks.measures import Figure, Sample, auc, logloss
from recflect.learning.clicks.split import Coverage, Split
from tests.data.samples import write_dense_log
from tests.server import knowing, last

QUICK = {"backbones": "logistic", "seeds": 1, "folds": 2}
ITEMS = 240


@cache
def made_up():
    """A log in which liking rests on the item's quality, and vectors that hold the quality."""
    rng = np.random.default_rng(0)
    quality = rng.normal(size=ITEMS)
    users, items = np.repeat(np.arange(100), 30), np.concatenate([rng.permutation(ITEMS)[:30] for _ in range(100)])
    liked = rng.random(len(items)) < 1 / (1 + np.exp(-2 * quality[items]))
    log = pl.DataFrame({"user": users, "item": items, "rating": 1 + 4 * liked, "time": np.arange(len(items))})
    log = log.with_columns(pl.format("u{}", "user").alias("user"), pl.format("i{}", pl.col("item") + 100).alias("item"))
    return log, (np.outer(quality, rng.normal(size=12)) + rng.normal(size=(ITEMS, 12))).astype(np.float32)


def made_up_split(users=()):
    items = [Item(f"i{100 + number}", f"Item {number}") for number in range(ITEMS)]
    dataset = Dataset.build("log", "plain", Scale(1, 5), made_up()[0], items)
    knowledge = Vectors(np.zeros((101, 0), np.float32), np.vstack([np.zeros(12, np.float32), made_up()[1]]))
    return Split.of(dataset, CompareSettings.of({}), Coverage(users, range(ITEMS))), knowledge


@pytest.mark.real_model
def test_no_label_that_is_fitted_or_tested_reaches_a_prompt(server):
    server.script = knowing
    rows, settings = write_dense_log("log.csv"), CompareSettings.of({"data": "log.csv"})
    dataset = load_dataset(settings)
    split = Split.of(dataset, settings, Coverage.chosen(dataset, settings, 20, ("user", "item")))
    assert not (split.shown & (split.training | split.testable | np.isin(split.items, split.held_out))).any()

    def prompts(flipped):
        changed = [{**row, "rating": 6 - row["rating"]} if at in flipped else row for at, row in enumerate(rows)]
        write_dense_log("log.csv", changed)
        server.requests.clear()
        recflect.ctr(**server.settings, **QUICK, data="log.csv", item_count=20, cache=False)
        return sorted(json.dumps(request) for request in server.requests)

    before = prompts(set())
    assert prompts(set(split.rows[~split.shown])) == before
    assert prompts({split.rows[split.shown][0]}) != before


def test_a_fold_knows_nothing_of_its_new_items_and_each_is_new_once():
    split, _ = made_up_split(users=range(10))
    folds = make_folds(split, 3)
    new = [set(fold.test.item[fold.new]) for fold in folds]
    assert sorted(item for each in new for item in each) == sorted(split.held_out + 1)
    for fold, items in zip(folds, new, strict=True):
        seen = (fold.training.item, fold.training.liked, fold.training.disliked, fold.test.liked, fold.test.disliked)
        assert not any(np.isin(each, list(items)).any() for each in seen)
        pairs = [set(zip(rows.user, rows.item, strict=True)) for rows in (fold.training, fold.test)]
        assert not pairs[0] & pairs[1]
    assert sum((~fold.new).sum() for fold in folds) == split.late.sum() == 600
    assert split.training.sum() == 2400 - 10 * 10


def test_a_history_holds_the_users_earlier_ratings_only():
    rows = all_rows(made_up_split()[0])
    for place in range(25, 65):
        earlier = rows[np.flatnonzero(rows.user[:place] == rows.user[place])]
        for label, past in ((1, rows.liked[place]), (0, rows.disliked[place])):
            assert list(past[past > 0]) == list(earlier.item[earlier.label == label][-10:])


@pytest.mark.parametrize("backbone", BACKBONES)
def test_on_new_items_each_backbone_gains_from_knowledge_and_not_from_shuffled(backbone):
    split, knowledge = made_up_split()
    fold = make_folds(split, 2)[0]
    informed, misinformed = (
        roc_auc_score(fold.test.label[fold.new], predict(backbone, fold, adapted(each, fold), 0)[fold.new])
        for each in (knowledge, controls.shuffled(knowledge, 0))
    )
    assert informed > 0.75
    assert misinformed < 0.6  # chance is 0.5, and 60 items put it within about 0.1 of that


def test_planted_knowledge_has_the_stated_strength():
    split, knowledge = made_up_split()
    rows = all_rows(split)
    added = controls.planted(knowledge, rows, 0).items - controls.shuffled(knowledge, 0).items
    means, weights = effects(rows.item, rows.user, rows.categories, rows.label, ITEMS + 1)
    assert abs(np.corrcoef(added[1:, 0], (means * weights)[1:])[0, 1]) == pytest.approx(controls.CORRELATION, abs=1e-3)


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(2, size=200), rng.uniform(0.1, 0.9, (1, 200)).round(1)
    assert auc(labels, chances)[0][0] == pytest.approx(roc_auc_score(labels, chances[0]))
    assert logloss(labels, chances)[0][0] == pytest.approx(log_loss(labels, chances[0]))


@pytest.mark.parametrize(("of_users", "of_items"), [(1, 0), (0, 1), (1, 1)])
def test_two_equal_models_are_seldom_called_different_when_users_or_items_differ(of_users, of_items):
    rng, (users, items), called = np.random.default_rng(0), np.divmod(np.arange(900), 30), 0

    def effect():
        return of_users * rng.normal(size=30)[users] + of_items * rng.normal(size=30)[items]

    for _ in range(200):
        sample = Sample(users, items, (effect() + rng.normal(size=900) > 0).astype(int))
        first, second = (Figure.of("auc", sample, sample.labels + effect() + rng.normal(size=(1, 900))) for _ in "ab")
        called += (first - second).p() < 0.05
    assert 2 <= called <= 18


@pytest.mark.real_model
def test_a_table_of_vectors_with_controls_and_without_user_ids():
    log, vectors = made_up()
    log.write_csv("log.csv")
    noise = np.random.default_rng(1).normal(size=vectors.shape)
    table = [
        {"item": f"i{100 + number}", "knowledge": kind, "vector": row.tolist()}
        for kind, rows in (("noise", noise), ("quality", vectors))
        for number, row in enumerate(rows)
    ]

    def conclusions(rows, **flags):
        found = recflect.ctr(**QUICK | flags, data="log.csv", texts=rows, controls=True, user_id=False)
        gaps = [
            g for g in found["slices"]["new_items"]["differences"] if (g["metric"], g["baseline"]) == ("auc", "none")
        ]
        assert all(gap["detectable"] > gap["high"] - gap["mean"] > 0 for gap in gaps)
        assert ("too narrow" in str(found["verdict"])) == (len(rows) == 10)
        return {gap["knowledge"]: gap["conclusion"] for gap in gaps}

    found = conclusions(table)
    assert (found["quality"], found["planted"]) == ("ahead", "ahead")
    assert found["noise"] == found["shuffled"] == "no clear difference"
    assert conclusions(table[:10], folds=5)["noise"] == "inconclusive"


@pytest.mark.real_model
def test_the_filter_the_stored_result_and_the_export_read_back(server, cli):
    server.script = knowing
    write_dense_log("log.csv")
    fits = "--data", "log.csv", "--backbones", "logistic", "--seeds", 2, "--json"
    found = json.loads(cli("ctr", *server.flags, *fits, "--filter", "--drafts", 2, "--export", "k.parquet").stdout)
    assert [each["knowledge"] for each in found["results"]] == ["none", "titles", "reasoning", "reflection"]
    assert all(each["auc"]["low"] < each["auc"]["mean"] < each["auc"]["high"] for each in found["results"])
    assert recflect.report("latest") == found
    assert "<table" in cli("report", "--format", "html").stdout
    table = pl.read_parquet("k.parquet")
    assert len(table) == 3 * (found["users"] + found["items"])
    assert set(table["vector"].list.len()) == {384}

    server.requests.clear()
    again = json.loads(cli("ctr", *fits, "--texts", "k.parquet").stdout)
    assert (again["slices"], again["warnings"], server.requests) == (found["slices"], [], [])
    assert "may rest on ratings" in cli("ctr", *fits, "--texts", "k.parquet", "--window", 2).stdout


@pytest.mark.real_model
def test_no_ratings_holds_for_knowledge_and_a_failed_text_is_named(server):
    server.script = lambda r: "" if last(r).startswith("Item: Amber Song") and "Was:" not in last(r) else knowing(r)
    write_dense_log("log.csv")
    found = recflect.ctr(**server.settings, **QUICK, data="log.csv", ratings=False)
    assert not any("/5" in last(request) for request in server.requests)
    [warning] = found["warnings"]
    assert "reasoning" in warning and "1 item" in warning


@pytest.mark.real_model
def test_with_no_rounds_each_subject_takes_one_call(server):
    server.script = knowing
    write_dense_log("log.csv")
    found = recflect.ctr(**server.settings, **QUICK, data="log.csv", rounds=0)
    assert [each["knowledge"] for each in found["results"]] == ["none", "titles", "reasoning"]
    assert len(server.requests) == found["covered_users"] + found["covered_items"]


def test_without_pytorch_the_networks_say_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("recflect.core.extras.find_spec", lambda name: None)
    assert '".[ctr]"' in cli("ctr", "--backbones", "dcn", status=2).stderr
    assert '".[train]"' in cli("train", status=2).stderr
    assert '".[optimize]"' in cli("prompts", "optimize", status=2).stderr
