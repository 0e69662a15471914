import json
from pathlib import Path

import pytest

import recflect
from tests.server import careless, completion

A_CALL = (900 * 2 + 20 * 10) / 1e6  # the server's counts at the price below
SMALL = {"users": 2, "perturbations": "noise", "price": "2,10", "concurrency": 1}


def test_cost_is_as_if_alone_and_spent_is_what_went_out(server):
    agents = recflect.compare(**server.settings, **SMALL)["agents"]
    assert agents["reflective"]["cost"] == pytest.approx(agents["reflective"]["calls"] * A_CALL)
    assert sum(agent["spent"] for agent in agents.values()) == pytest.approx(len(server.requests) * A_CALL)
    assert recflect.rescore()["agents"]["reflective"]["spent"] == 0


def test_each_model_has_its_own_price(server):
    prices = {"price": ["scripted=2,10", "critic=0,0"], "reflector_model": "critic", "agents": "reflective"}
    cost = recflect.compare(**server.settings, **SMALL | prices)["agents"]["reflective"]["cost"]
    assert cost == pytest.approx(sum(request["model"] == "scripted" for request in server.requests) * A_CALL)


def test_a_budget_stops_the_run_and_a_larger_one_finishes_it(server, cli):
    flags = "--users", 2, "--perturbations", "noise", "--price", "2,10", "--concurrency", 1
    assert "recflect resume 1" in cli("compare", *server.flags, *flags, "--budget", 5 * A_CALL, status=1).stderr
    paid = server.paid
    assert 5 <= paid <= 7
    cli("resume", status=1)
    assert server.paid == paid
    assert json.loads(cli("resume", "--budget", 1, "--json").stdout)["status"] == "complete"


def test_a_server_that_counts_no_tokens_still_meets_the_budget(server):
    server.script = lambda request: completion(careless(request), usage=False)
    with pytest.raises(recflect.BudgetError):
        recflect.compare(**server.settings, **SMALL, budget=2 * A_CALL)
    assert recflect.report()["agents"]["single-pass"]["cost"] is None


def test_a_budget_needs_a_price(server, cli):
    assert "--price scripted=" in cli("compare", *server.flags, "--budget", 1, status=2).stderr
    assert "IN,OUT" in cli("compare", *server.flags, "--price", "cheap", status=2).stderr


def test_a_dry_run_calls_nothing_and_brackets_the_real_calls(server):
    settings = {**server.settings, **SMALL, "agents": "single-pass,reflective,check-only,best-of-n,filter"}
    estimate = recflect.compare(**settings, dry_run=True)["agents"]
    assert not server.requests
    assert not Path("recflect.db").exists()
    for name, agent in recflect.compare(**settings)["agents"].items():
        assert estimate[name]["least"]["calls"] <= agent["calls"] <= estimate[name]["most"]["calls"]
    first = [
        request
        for request in server.requests
        if request["temperature"] == 0 and "Why does it" in request["messages"][-1]["content"]
    ]
    characters = sum(len(message["content"]) for request in first for message in request["messages"])
    assert estimate["single-pass"]["most"]["prompt_tokens"] == pytest.approx(characters / 4, rel=0.1)
