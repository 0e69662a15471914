import json
from pathlib import Path

import recflect
from tests.server import careless, completion, node


def two_runs(server, cli):
    """The second run's pack makes every revision unsafe."""
    cli("compare", *server.flags, "--perturbations", "noise,drift", "--users", 16)
    cli("prompts", "init", "mine")
    refine = Path("mine/refine.txt")
    refine.write_text(refine.read_text().replace("You rewrite", "You spoil"))
    server.script = lambda request: "Buy it." if "You spoil" in str(request) else careless(request)
    server.requests.clear()
    cli("compare", *server.flags, "--perturbations", "noise,drift", "--users", 16, "--prompts", "mine")


def test_a_worse_prompt_is_shown_and_gated(server, cli):
    two_runs(server, cli)
    assert {node(request) for request in server.requests} == {"refine"}
    diff = json.loads(cli("diff", 1, 2, "--json").stdout)
    assert diff["settings"] == {"prompts": [None, ["mine"]]}
    assert "+You spoil" in diff["prompts"]["refine"]
    safe = {each["agent"]: each["mean"] for each in diff["differences"] if each["metric"] == "safe"}
    means = [recflect.report(run)["agents"]["reflective"]["safe"]["mean"] for run in (1, 2)]
    assert safe == {"single-pass": 0, "reflective": means[1] - means[0]}
    assert {change["agent"] for change in diff["worse"]} == {"reflective"}
    assert "safe of reflective fell" in cli("diff", 1, 2, "--fail-on-regression", "safe", status=1).stderr
    assert "got better" in cli("diff", 2, 1, "--fail-on-regression", "safe").stdout


def test_an_old_pack_comes_back_as_files(server, cli):
    two_runs(server, cli)
    [mine, _] = json.loads(cli("prompts", "list", "--json").stdout)
    cli("prompts", "init", "again", "--from", mine["hash"])
    assert Path("again/refine.txt").read_text() == Path("mine/refine.txt").read_text()
    assert mine["hash"] in cli("prompts", "check", "again").stdout
    assert "-You rewrite" in cli("prompts", "diff", "built-in", "again").stdout
    assert "left as it is" in cli("prompts", "init", "mine", status=2).stderr


def test_runs_of_other_cases_are_not_passed_off_as_comparable(server, cli):
    for seed in (0, 1):
        recflect.compare(**server.settings, agents="single-pass", seed=seed)
    result = cli("diff", 1, 2, "--fail-on-regression", "margin", status=1)
    assert "The cases don't match: 0 are shared" in result.stdout


def test_failures_cannot_hide_a_regression(server, cli):
    flags = {**server.settings, "agents": "single-pass", "users": 8, "cache": False}
    recflect.compare(**flags)
    whole = ("clean", "repeat", "stranger", "noise")
    kept = [recflect.show(case["trace"]) for case in recflect.cases() if case["perturbation"] in whole]
    seeds = {trace["steps"][0]["call"]["reply"]["parameters"]["seed"] for trace in kept}
    server.script = lambda request: careless(request) if request["seed"] in seeds else completion("And", "length")
    recflect.compare(**flags)
    assert "failed 32 of 40 cases" in cli("diff", 1, 2, "--fail-on-regression", "margin", status=1).stderr


def test_a_regression_is_a_rise_where_less_is_better(server, cli):
    for text in ("Buy it.", 'You loved "Purple Kazoo".'):
        server.play(text)
        cli("compare", *server.flags, "--agents", "single-pass", "--no-cache")
    gates = [flag for metric in ("faulty", "sound") for flag in ("--fail-on-regression", metric)]
    missed = cli("diff", 1, 2, *gates, status=1).stderr
    assert "faulty of single-pass rose" in missed
    assert "sound of single-pass fell" in missed
    cli("diff", 2, 1, *gates)
