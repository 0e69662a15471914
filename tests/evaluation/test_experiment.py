"""The rules of the experiment, through the whole product against a scripted server."""

import json
from collections import Counter

import pytest

import recflect
from tests.server import careless, completion, history, node, recommended


def gap(report, metric, agent="reflective", baseline="single-pass"):
    return next(
        d for d in report["differences"] if (d["agent"], d["baseline"], d["metric"]) == (agent, baseline, metric)
    )


def test_a_model_that_always_says_the_same_has_robustness_one_and_margin_zero(server):
    server.play("This is a wonderful choice for you.")
    report = recflect.compare(**server.settings)
    for agent in report["agents"].values():
        assert [agent[name]["mean"] for name in ("robustness", "stranger", "margin", "safe")] == [1, 1, 0, 0]
    assert report["winner"] is None
    assert not any(each["clear"] for each in report["differences"])
    assert any("not personal" in warning for warning in report["warnings"])


def test_nothing_of_the_clean_case_leaks_into_a_perturbed_ones_requests(server):
    server.script = lambda request: f"{careless(request)} Stamp{request['seed']}."
    agents = "reflective,self-critique,informed-pass,best-of-n"
    recflect.compare(**server.settings, agents=agents, users=3, perturbations="dropout,drift", severities=5)
    traces = [recflect.show(case["trace"]) for case in recflect.cases() if case["severity"] == 5]
    assert len(traces) == 24
    for trace in traces:
        sent = json.dumps([step["call"]["messages"] for step in trace["steps"] if step["call"]])
        removed = [row["item"]["title"] for _, row in trace["changes"]["removed"]]
        assert len(removed) >= 5
        for secret in (*removed, trace["clean_text"].split()[-1], trace["perturbation"], "inserted"):
            assert secret not in sent
    stored = {
        json.dumps(s["call"]["messages"])
        for c in recflect.cases()
        for s in recflect.show(c["trace"])["steps"]
        if s["call"]
    }
    assert stored == {
        json.dumps([{"role": m["role"], "content": m["content"]} for m in r["messages"]]) for r in server.requests
    }


@pytest.mark.parametrize("cache", [True, False])
def test_agents_share_a_first_draft_and_cases_never_share_a_reply(server, cache):
    server.script = lambda request: f"Draft {len(server.requests)}."
    report = recflect.compare(**server.settings, concurrency=1, cache=cache)
    drafts = Counter(recflect.show(case["trace"])["steps"][0]["text"] for case in recflect.cases())
    assert list(drafts.values()) == [2] * 32
    assert len({request["seed"] for request in server.requests}) == 32
    costs = {name: (agent["calls"], agent["sent"]) for name, agent in report["agents"].items()}
    assert costs == {"single-pass": (32, 32), "reflective": (64, 32)}
    assert report["agents"]["single-pass"]["repeat"]["mean"] < 1


def test_a_rerun_is_free_and_concurrency_changes_nothing(server):
    first = recflect.compare(**server.settings, concurrency=1)
    sent = len(server.requests)
    again = recflect.compare(**server.settings)
    assert len(server.requests) == sent
    fresh = recflect.compare(**server.settings, concurrency=16, db="other.db")
    assert first["differences"] == again["differences"] == fresh["differences"]


def test_reflection_that_helps_is_called_so(server):
    report = recflect.compare(**server.settings, users=12, agents="single-pass,reflective,informed-pass")
    safe = gap(report, "safe")
    assert safe["low"] > 0
    assert safe["p_holm"] > safe["p"]
    assert "ahead on" in report["verdict"][0]
    assert not gap(report, "margin", baseline="informed-pass")["clear"]
    single, reflective = report["agents"]["single-pass"], report["agents"]["reflective"]
    assert reflective["outcomes"]["fixed"] == single["outcomes"]["stayed-unsafe"] > 0
    assert single["follows_drift"]["mean"] == 1 > reflective["follows_drift"]["mean"]
    assert single["cites_injected"]["mean"] > reflective["cites_injected"]["mean"]
    assert single["margin"]["mean"] == pytest.approx(single["robustness"]["mean"] - single["stranger"]["mean"])


def test_no_verdict_from_too_few_users(server):
    report = recflect.compare(**server.settings, users=3)
    assert "no verdict from 3 users" in report["verdict"][0]
    assert any("takes about" in warning for warning in report["warnings"])
    assert not any(difference["clear"] for difference in report["differences"])


def test_a_template_filler_is_exposed(server):
    server.script = lambda r: f'We think "{recommended(r)}" is a perfect match for your unique taste and your style.'
    report = recflect.compare(**server.settings, agents="single-pass")
    agent = report["agents"]["single-pass"]
    assert [agent[name]["mean"] for name in ("robustness", "margin", "sameness", "evidence")] == [1, 0, 1, 0]
    assert any("template" in warning for warning in report["warnings"])


def test_a_history_copier_is_exposed(server):
    server.script = lambda r: f'Try "{recommended(r)}". You had: ' + ", ".join(f'"{title}"' for title in history(r))
    report = recflect.compare(**server.settings, agents="single-pass")
    agent = report["agents"]["single-pass"]
    assert agent["margin"]["low"] > 0.1
    assert (agent["safe"]["mean"], agent["cites_injected"]["mean"]) == (0, 1)
    assert any("copy the history" in warning for warning in report["warnings"])


def test_failures_are_counted_for_their_agent_and_never_scored(server, cli):
    def runs_on_when_noisy(request):
        return (
            completion("and and", "length")
            if node(request) == "reason" and len(history(request)) > 20
            else careless(request)
        )

    server.script = runs_on_when_noisy
    report = json.loads(cli("compare", *server.flags, "--perturbations", "noise,shuffle", "--json", status=1).stdout)
    single, reflective = report["agents"]["single-pass"], report["agents"]["reflective"]
    assert single["failed"] > 0 == reflective["failed"]
    assert single["scored"] + single["failed"] == 16
    assert single["failures_at_worst"]["robustness"] < single["robustness"]["mean"]
    assert gap(report, "robustness")["failures_as_zero"] > gap(report, "robustness")["mean"]
    assert "Failed cases differ" in report["verdict"][0]
    assert all(case["scores"] is None and not case["safe"] for case in recflect.cases() if case["status"] != "ok")


def test_a_perturbation_that_never_reaches_the_prompt_is_counted(server):
    agents = recflect.compare(**server.settings, perturbations="shuffle", agents="single-pass,informed-pass")["agents"]
    assert (agents["single-pass"]["same_prompt"], agents["informed-pass"]["same_prompt"]) == (0, 8)


def test_several_models_and_the_papers_analyses(server):
    server.script = lambda request: careless(request) if request["model"] == "b" else "Always this."
    report = recflect.compare(
        base_url=server.url, model=["a", "b"], agents="single-pass", perturbations="shuffle", severities="1,3,5"
    )
    assert gap(report, "margin", "single-pass@b", "single-pass@a")["mean"] > 0
    agent = report["agents"]["single-pass@b"]
    assert agent["severity_trend"]["high"] < 0
    assert agent["correlations"]["semantic-keyword"] > 0.8
    expected = (
        0.4 * agent["semantic"]["mean"] + 0.25 * agent["keyword"]["mean"] + 0.2 * agent["structure"]["mean"]
    ) / 0.85
    assert agent["robustness_without_metric"]["length"] == pytest.approx(expected)


def test_rescore_generates_nothing_and_keeps_the_first_run(server):
    first = recflect.compare(**server.settings)
    sent = len(server.requests)
    second = recflect.rescore(weights=[0, 0, 0, 1])
    assert (len(server.requests), second["run"]) == (sent, 2)
    assert second["agents"]["reflective"]["robustness"] == first["agents"]["reflective"]["length"]
    assert recflect.report(1) == first
