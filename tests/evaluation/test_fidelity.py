import json
from dataclasses import replace
from itertools import combinations, islice
from pathlib import Path

import numpy as np
import pytest

import recflect
from recflect.agents.explanation.evidence import choose_drivers
from recflect.core.errors import InputError
from recflect.core.records import RIVALS, Item, Row
from recflect.data.recommenders import RECOMMENDERS
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.metrics.fidelity import rank_falls
from recflect.store.store import Store
from tests.server import Raw, careless

SMALL = {"users": 10, "rotate": True, "perturbations": "noise,dropout"}


def citing(rows, case):
    return f'Try "{case["item"]["title"]}", as you have tried ' + " and ".join(f'"{r["title"]}"' for r in rows) + "."


def everything(case):
    return citing(case["history"], case)


def nothing(case):
    return f'Try "{case["item"]["title"]}".'


@pytest.mark.parametrize("name", ["neighbours", "ease"])
def test_the_stored_falls_are_those_of_scoring_again(shop, name):
    maker, scorer = CaseMaker(shop, CompareSettings(recommender=name, window=8)), RECOMMENDERS[name](shop)
    for subject in islice(maker.subjects(), 5):
        case = maker.clean(subject)
        item, whole = shop.index_of[case.item.id], scorer.scores(case.history)
        offered = set(range(len(shop.items))) - {item, *shop.seen(subject.user)}
        rivals = sorted(offered, key=lambda each: (-whole[each], -shop.popularity[each], each))[:RIVALS]

        def rank(removed, case=case, item=item, rivals=rivals):
            scores = scorer.scores(tuple(row for place, row in enumerate(case.history) if place not in removed))
            return (np.sign((scores[rivals] - scores[item]).round(5)) + 1).sum() / 2

        ratings = [row.rating for row in case.history]
        citable = [place for place, rating in enumerate(ratings) if not shop.scale.disliked(rating)]
        liked = [place for place in citable[2:] if shop.scale.liked(ratings[place])]
        falls = rank_falls(case, citable[:2])
        assert falls.cited == pytest.approx(rank(citable[:2]) - rank(()), abs=0.5)
        assert falls.best == pytest.approx(max(map(rank, combinations(citable, 2))) - rank(()), abs=0.5)
        assert falls.others == pytest.approx(np.mean([*map(rank, combinations(liked, 2))]) - rank(()), abs=0.5)


def test_the_users_function_is_probed_one_row_at_a_time(shop):
    def follows_the_latest(history):
        """A top-three list, which the item drops out of."""
        start = shop.index_of[history[-1].item.id]
        return {shop.items[(start * 7 + step) % 200].id: 1e12 - step for step in range(3)}

    maker = CaseMaker(shop, CompareSettings(recommender=follows_the_latest, ratings=False))
    case = maker.clean(maker.subject(0))
    last = len(case.history) - 1
    assert choose_drivers(case.inputs).rows == (last,)
    assert rank_falls(case, [last]).cited == rank_falls(case, [0]).best > 0
    assert rank_falls(case, [0]).cited == 0


@pytest.mark.parametrize("name", ["neighbours", "ease"])
def test_drivers_come_from_the_given_history_alone(shop, name):
    maker = CaseMaker(shop, CompareSettings(recommender=name))
    subject = maker.subject(0)
    noisy = maker.perturbed(subject, "noise", 5)
    as_if_real = maker.clean(replace(subject, inputs=replace(subject.inputs, history=noisy.history)))
    assert noisy.inputs == as_if_real.inputs
    made_up = maker.case(subject, "mine", 1, (Row(Item("new", "New"), 5),))
    assert made_up.inputs.drivers == ()


def test_a_changed_recommendation_is_noticed(shop):
    maker = CaseMaker(shop, CompareSettings())
    subject = maker.subject(0)
    history, drivers = subject.inputs.history, maker.clean(subject).inputs.drivers
    backwards = maker.case(subject, "edit", 1, history[::-1])
    assert not backwards.ranking.changed
    assert [backwards.history[row] for row in backwards.inputs.drivers] == [history[row] for row in drivers]
    idle = tuple(row for place, row in enumerate(history) if place not in drivers)
    assert maker.case(subject, "edit", 1, idle).ranking.changed


@pytest.mark.parametrize("name", ["neighbours", "ease"])
def test_citing_the_drivers_is_faithful_and_citing_all_or_nothing_is_not(server, name):
    agents = ["single-pass", "faithful", everything, nothing]
    report = recflect.compare(agents=agents, recommender=name, **SMALL, **server.settings)
    fidelity = {agent: figures["fidelity"]["mean"] for agent, figures in report["agents"].items()}
    assert fidelity["faithful"] > 0.7 > 0.4 > fidelity["single-pass"]
    assert fidelity["nothing"] == 0 < fidelity["everything"] < 0.4
    assert report["agents"]["everything"]["fidelity_margin"]["mean"] == 0
    [gap] = [each for each in report["differences"] if (each["agent"], each["metric"]) == ("faithful", "fidelity")]
    assert gap["clear"] and 0 < gap["low"] < gap["mean"] <= gap["high"]


def test_robustness_is_split_by_the_recommendation(server):
    report = recflect.compare(agents="template", severities="5", **SMALL)
    with Store("recflect.db") as store:
        results = [each for each in store.traces.results(report["run"]) if each.perturbed]
        halves = {True: [], False: []}
        for each in results:
            halves[store.runs.case(each.case_id).ranking.changed].append(each.robustness)
    figures = report["agents"]["template"]
    assert figures["recommendation_changed"]["mean"] == pytest.approx(len(halves[True]) / len(results))
    assert figures["robustness_if_changed"]["mean"] == pytest.approx(np.mean(halves[True]))
    assert figures["robustness_if_unchanged"]["mean"] == pytest.approx(np.mean(halves[False]))


def write_log(shop):
    rows = [(shop.users[shop.user_of(at)], shop.row(at)) for at in range(len(shop.item_of_row))]
    lines = [f"{user},{row.item.id},{row.item.title},{row.rating},{row.time}" for user, row in rows]
    Path("log.csv").write_text("\n".join(["user,item,title,rating,time", *lines]))


def test_fidelity_outlives_the_data_and_is_shown_and_gated(shop, server, cli, quick_retries):
    write_log(shop)
    flags = ["--data", "log.csv", "--recommender", "ease", "--agents", "faithful", "--retries", 0, *server.flags]
    whole = json.loads(cli("compare", *flags, "--db", "whole.db", "--json").stdout)["agents"]["faithful"]
    perturbed = next(case for case in recflect.cases(db="whole.db") if case["perturbation"] == "noise")
    doomed = recflect.show(perturbed["trace"], db="whole.db")["steps"][0]["call"]["reply"]["parameters"]["seed"]
    server.script = lambda request: Raw("no", 500) if request["seed"] == doomed else careless(request)
    gate = f"fidelity={whole['fidelity']['mean'] - 1e-6}"
    assert "Gate missed" in cli("compare", *flags, "--fail-under", gate, status=1).stderr
    Path("log.csv").unlink()
    server.script = careless
    for again in (recflect.resume(1), recflect.rescore(1)):
        assert again["agents"]["faithful"]["fidelity"] == whole["fidelity"]
    assert (
        f"{whole['rank_fall_best']['mean']:.1f} [" in cli("report", 2, "--all", "--fail-under", "fidelity=0.6").stdout
    )
    assert "Gate missed" in cli("report", 2, "--fail-under", "rank_fall=99", status=1).output
    assert f"{whole['rank_fall_best']['mean']:.1f} [" in cli("report", 2, "--format", "html").stdout


@pytest.mark.filterwarnings("ignore::recflect.DataWarning")
def test_a_recommendations_file_needs_its_recommender(shop):
    write_log(shop)
    maker = CaseMaker(shop, CompareSettings(recommender="ease"))
    picks = [{"user": shop.users[each.user], "item": each.inputs.item.id} for each in islice(maker.subjects(), 8)]
    given = {"data": "log.csv", "recommendations": picks, "agents": "template"}
    alone = recflect.compare(**given)
    assert alone["agents"]["template"]["fidelity"]["mean"] is None
    assert any("can't be measured" in each for each in alone["warnings"])
    with pytest.raises(InputError, match="--recommender"):
        recflect.compare(**given | {"agents": "faithful"})
    both = recflect.compare(**given, recommender="ease")
    assert both["agents"]["template"]["fidelity"]["mean"] > 0
    assert not any("can't be measured" in each for each in both["warnings"])
    # The recommender's part of a case does not keep two runs from being compared.
    assert recflect.diff(alone["run"], both["run"])["comparable"]


def test_a_recommender_that_ignores_the_history_is_named(shop):
    def charts(history):
        return {item.id: float(count) for item, count in zip(shop.items, shop.popularity, strict=True)}

    report = recflect.compare(agents="template", recommender=charts, users=2, rotate=True)
    assert report["agents"]["template"]["fidelity"]["mean"] is None
    assert any("can't be measured" in each for each in report["warnings"])


def test_a_prompt_can_show_the_drivers(shop, server):
    Path("mine").mkdir()
    Path("mine/reason.txt").write_text("### user\n{{ drivers | map(attribute='name') | join('|') }}\n")
    server.play("A text.")
    recflect.explain(user=shop.users[0], agent="single-pass", prompts="mine", **server.settings)
    maker = CaseMaker(shop, CompareSettings())
    case = maker.clean(maker.subject(0))
    shown = server.requests[0]["messages"][-1]["content"].split("|")
    assert shown == [case.history[row].item.name for row in case.inputs.drivers]
