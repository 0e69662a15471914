"""The programs in `examples/` run as their README says."""

import runpy
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import recflect
from tests.server import recommended

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def example(server, monkeypatch):
    monkeypatch.setenv("MODEL", "scripted")
    monkeypatch.setenv("BASE_URL", server.url)
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


def test_the_endpoint_shows_only_a_true_text(example, server):
    asked = {"history": [{"title": "Alien", "rating": 5}, {"title": "Frozen", "rating": 1}], "item": {"title": "Jaws"}}
    module, true = example("endpoint"), 'Try "Jaws", because you liked "Alien".'
    with TestClient(module["app"]) as client:
        server.play(true)
        assert client.post("/explain", json=asked).json() == {"text": true, "verdict": "sound"}
        server.play(true.replace("Alien", "Frozen"))
        assert client.post("/explain", json=asked).json() == {"text": module["FALLBACK"], "verdict": "faulty"}
        assert client.post("/explain", json={**asked, "item": {}}).status_code == 422


def test_a_frame_goes_in_and_comes_out_with_the_users_metric_and_perturbation(example):
    cases = example("dataframe")["cases"]
    assert "slipped_finger" in cases["perturbation"]
    assert cases["fits_on_a_card"].to_list() == [float(len(text) <= 160) for text in cases["text"]]
    assert recflect.cases_frame(library="pandas")["text"].tolist() == cases["text"].to_list()


def test_reflection_is_set_against_the_graph_that_it_wraps(example, server):
    def script(request):
        is_graphs = request["messages"][0]["content"].startswith("In two sentences, tell me")
        return f'Try "{recommended(request)}".' + ' You loved "Nowhere Land".' * is_graphs

    server.script = script
    report = example("graph_agent")["report"]
    assert ("reflective+shop", "shop") in {(each["agent"], each["baseline"]) for each in report["differences"]}
    steps = recflect.show(2)["steps"]
    assert [step["name"] or step["node"] for step in steps][:6] == [
        "choose",
        "look_up",
        "write",
        "reason",
        "reflect",
        "refine",
    ]


def test_the_gate_passes_a_careful_model_and_fails_one_that_invents(example, server, tmp_path_factory):
    gate = example("test_gate")["test_explanations_are_true_and_personal"]
    gate(tmp_path_factory.mktemp("careful"))
    server.play('You loved "Nowhere Land".')
    with pytest.raises(AssertionError):
        gate(tmp_path_factory.mktemp("inventing"))


def test_a_function_and_a_graph_run_with_no_model(cli):
    shutil.copy(EXAMPLES / "own_agent.py", ".")
    report = recflect.compare(agents="own_agent:latest,own_agent:graph", perturbations="drift", model="unused")
    latest, graph = report["agents"].values()
    assert (latest["scored"], latest["follows_drift"]["mean"], latest["evidence"]["mean"]) == (8, 1, 0)
    assert graph["evidence"]["mean"] > 0
    listed = cli("runs").stdout
    assert "own_agent:latest" in listed
    assert "unused" not in listed
