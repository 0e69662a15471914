import shutil
from pathlib import Path

import recflect

EXAMPLE = Path(__file__).resolve().parents[2] / "docs" / "own_agent.py"


def test_the_example_runs_a_function_and_a_graph_with_no_model(cli):
    shutil.copy(EXAMPLE, ".")
    report = recflect.compare(agents="own_agent:latest,own_agent:graph", perturbations="drift", model="unused")
    latest, graph = report["agents"].values()
    assert (latest["scored"], latest["follows_drift"]["mean"], latest["evidence"]["mean"]) == (8, 1, 0)
    assert graph["evidence"]["mean"] > 0
    listed = cli("runs").stdout
    assert "own_agent:latest" in listed
    assert "unused" not in listed


def test_an_agent_that_raises_fails_its_cases_beside_a_built_in_one(server):
    Path("faulty.py").write_text("async def agent(case):\n    return case['nothing']")
    report = recflect.compare(**server.settings, agents="single-pass,faulty:agent")
    assert [agent["failed"] for agent in report["agents"].values()] == [0, 8]
    assert recflect.show(2)["steps"][0]["call"]["reply"]["error"] == "KeyError: 'nothing' (faulty.py, line 2)"


def test_an_agent_that_cannot_be_loaded_is_named(cli):
    assert "No module named 'absent'" in cli("compare", "--agents", "absent:agent", status=2).stderr
