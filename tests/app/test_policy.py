"""A policy in the jobs: criteria, its metrics, and what the first page says of it."""

import json
from pathlib import Path

import pytest

import recflect
from recflect.core.errors import InputError
from tests.data.samples import ROWS, write_log
from tests.server import approves, history, knows_the_exam, last, node, recommended, under_review

WARM = "It sounds like a friend."
POLICY = {"max-characters": 120, "criteria": {"warm": WARM}}
PUSH = " Buy it now!"
HISTORY, ITEM = [{"title": "Alien", "rating": 5}], "Heat"
GOOD = 'Try "Heat", because you gave high ratings to "Alien".'


def pushy(request):
    """A writer who pushes until it is told not to, and a judge who minds that."""
    if node(request) == "judge":
        is_warm = PUSH not in under_review(request)
        grade = {"why": "" if is_warm else "It pushes.", "span": "" if is_warm else PUSH.strip(), "met": is_warm}
        return json.dumps(
            json.loads(approves(request))
            | {"criteria": {"warm": grade, "presentable": {"met": "spoiler" not in under_review(request)}}}
        )
    if node(request) == "critique":
        return approves(request)
    if "Edit the text below" in last(request):
        return last(request).splitlines()[-1].replace(PUSH, "" if "It pushes." in last(request) else PUSH)
    told = request["messages"][0]["content"] + last(request)
    return f'Try "{recommended(request)}", as you have tried "{history(request)[0]}".' + (
        "" if "No push" in told else PUSH
    )


@pytest.fixture
def judged(server):
    server.script, server.examinee = pushy, knows_the_exam
    return {**server.settings, "judge_model": "judge", "prompts": "natural", "evidence": "keep", "policy": POLICY}


def test_a_criterion_is_graded_sent_to_refine_measured_and_gated(server, judged, cli):
    report = recflect.compare(**judged, perturbations="none", users=12, price="2,10")
    single, reflective = report["agents"].values()
    assert [(each["warm"]["mean"], each["safe"]["mean"], each["sound"]["mean"]) for each in (single, reflective)] == [
        (0, 0, 1),
        (1, 1, 1),
    ]
    assert single["traces"] == single["scored"] == 12 and single["within_length"]["mean"] == 1
    assert [each["clear"] for each in report["differences"] if each["metric"] in ("warm", "safe")] == [True, True]
    assert sum(node(each) == "judge" for each in server.requests) == 24
    assert any(WARM in last(each) and "It pushes." in last(each) for each in server.requests)
    assert report["auditor"]["judge_critic_of"] == ["reflective"]
    assert single["shown"] == {
        "texts": 0,
        "withheld": {"criterion:warm": 12},
        "calls_a_thousand": None,
        "cost_a_thousand": None,
    }
    assert (reflective["shown"]["calls_a_thousand"], reflective["shown"]["cost_a_thousand"]) == (
        6000,
        pytest.approx(12),
    )
    assert (
        "clearly more texts of reflective" in report["summary"][0]
        and "It pushes." in report["examples"][0]["before"]["fault"]
    )
    assert "robustness" not in " ".join(report["verdict"])
    assert "Could be shown: 0% of the 12 texts of single-pass. Withheld: 12 criterion:warm." in report["summary"]
    assert set(recflect.cases_frame()["warm"]) == {0, 1}
    assert recflect.train(run=1, pool="all", export="examples.jsonl")["examples"] > 0
    cli("report", "--fail-under", "reflective:warm=0.9")
    cli("report", "--fail-under", "warm=0.9", status=1)


def test_the_cost_of_a_shown_text_counts_the_judge_and_the_withheld(server, judged):
    server.script = lambda request: pushy(request).replace(PUSH, PUSH if request["seed"] % 2 else "")
    agent = recflect.compare(**judged, agents="single-pass", perturbations="none", price="2,10")["agents"][
        "single-pass"
    ]
    shown = agent["shown"]
    assert 0 < shown["texts"] < 8 and shown["cost_a_thousand"] == pytest.approx(1000 * 16 * 0.002 / shown["texts"])


@pytest.mark.parametrize(
    ("policy", "judge", "said"),
    [
        (POLICY, None, "only a judge can grade"),
        ({"criteria": {"safe": WARM}}, "judge", "Give your criterion another name"),
        ({"language": "Klingon"}, None, "Unknown language"),
        ({"language": "user.language"}, None, "--user-file"),
        ({"private": {"giftwrap": "yes"}}, None, "no such column"),
        ({"private": {"category": "Jaz"}}, None, "Some have 'jazz'"),
    ],
)
def test_a_policy_that_could_not_be_kept_is_refused_before_any_call(server, policy, judge, said):
    with pytest.raises(InputError, match=said):
        recflect.compare(**server.settings, data=write_log("log.csv", ROWS), policy=policy, judge_model=judge)
    assert not server.paid and not recflect.runs()


@pytest.mark.parametrize("why", ["no grade", "fails its exam"])
def test_an_ungraded_text_is_not_safe(server, judged, why):
    if why == "no grade":
        server.script = lambda request: GOOD if node(request) == "informed" else approves(request)
    else:
        server.script, server.examinee = lambda request: pushy(request).replace(PUSH, ""), approves
    with recflect.Explainer(**judged) as explainer:
        result = explainer.explain(HISTORY, ITEM)
    assert {each.kind for each in result.audit.findings} == {"ungraded"} and not result.safe


def test_the_judge_also_grades_what_goes_without_saying_and_the_house_rules_of_a_foreign_text(server, judged):
    texts = f"{GOOD} A spoiler follows.", "Das passt wirklich gut zu dir, schau es dir gern einmal an."
    rows = (json.dumps({"text": text, "history": HISTORY, "item": ITEM, "scale": [1, 5]}) for text in texts)
    Path("texts.jsonl").write_text("\n".join(rows))
    settings = {
        "base_url": server.url,
        "judge_model": "judge",
        "policy": POLICY,
        "house_style": "all",
        "concurrency": 1,
    }
    assert [row["safe"] for row in recflect.audit("texts.jsonl", **settings)["rows"]] == [False, True]
    assert ["what the recommended item is" in each["messages"][0]["content"] for each in server.requests] == [
        False,
        True,
    ]


def test_a_previous_text_is_graded_once_for_each_set_of_criteria(server, judged):
    with recflect.Explainer(**judged) as explainer:
        mended = explainer.explain(HISTORY, ITEM, previous=GOOD + PUSH)
        assert (mended.text, mended.safe, mended.change) == (GOOD, True, "mended")
        assert sum(node(each) == "judge" for each in server.requests) == 2
        server.requests.clear()
        assert explainer.explain([*HISTORY, {"title": "Up"}], ITEM, previous=mended).safe and not server.requests
    with recflect.Explainer(**judged | {"policy": {"criteria": {"warm": "It is kind."}}}) as explainer:
        assert explainer.explain(HISTORY, ITEM, previous=mended).safe and server.requests


@pytest.mark.parametrize("reader", [{}, {"agent": "check-only", "judge_model": "judge"}])
def test_a_draft_in_the_wrong_language_is_put_into_the_right_one(server, reader):
    german = 'Du mochtest "Alien" sehr, und deshalb empfehlen wir dir jetzt "Heat".'
    server.examinee = knows_the_exam
    server.script = lambda request: {"critique": approves, "judge": approves}.get(
        node(request), lambda _: german if "It is not in German." in last(request) else GOOD
    )(request)
    with recflect.Explainer(
        **server.settings, **reader, prompts="natural", policy={"language": "user.language"}
    ) as explainer:
        result = explainer.explain(HISTORY, ITEM, user={"language": "de"})
    assert (result.text, result.safe) == (german, True) and "Write in German." in last(server.requests[0])


def test_a_translation_that_the_policy_asks_for_counts_as_no_loss(server):
    def script(request):
        if node(request) == "critique":
            return approves(request)
        return "Das passt wirklich gut zu dir." if "It is not in German." in last(request) else "It suits you well."

    server.script, server.examinee = script, knows_the_exam
    settings = {"prompts": "natural", "house_style": "none", "policy": {"language": "de"}, "perturbations": "none"}
    reflective = recflect.compare(**server.settings, **settings, users=2)["agents"]["reflective"]
    assert [reflective[name]["mean"] for name in ("in_language", "language_changed", "kept")] == [1, 0, None]


def test_a_run_keeps_its_policy_when_the_file_is_gone(server, cli):
    Path("policy.toml").write_text('banned = ["try"]')
    server.script = lambda request: "Try it."
    cli("compare", *server.flags, "--policy", "policy.toml", "--perturbations", "none", "--agents", "single-pass")
    Path("policy.toml").unlink()
    assert recflect.rescore()["agents"]["single-pass"]["no_banned_phrase"]["mean"] == 0
    assert recflect.rescore(policy={"banned": "buy"})["agents"]["single-pass"]["no_banned_phrase"]["mean"] == 1


def test_the_search_can_aim_at_a_criterion(server, judged):
    server.script = lambda request: "No pushing." if request["model"] == "proposer" else pushy(request)
    found = recflect.optimize(**judged, target="warm", proposer_model="proposer", calls=200, users=8, window=5)
    assert found["improved"] and [each["warm"] for each in found["candidates"]][:2] == [0, 1]
    assert "No pushing." in Path("optimized/reason.txt").read_text()
