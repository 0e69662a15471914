"""Keys, histories and unused columns go only where they belong."""

import csv
import json
import re
import shlex
import stat
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.graph import StateGraph

import recflect
from recflect.core.progress import Progress
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.fork.write import Watcher, write_fork
from recflect.evaluation.jobs.suite.saving import save_suite
from recflect.models.session import start_servers
from recflect.store.store import Store
from tests.app.test_jobs import COMMANDS, _files, files  # noqa: F401
from tests.data.samples import ROWS, write_log
from tests.server import Raw, Server, approves, careless, knows_the_exam, node, reading

KEY_A, KEY_B, UNUSED = "key-of-server-a", "key-of-server-b", "17 Unused Street"
SMALL = "--users", 1, "--perturbations", "noise"


@pytest.fixture
def other(monkeypatch):
    monkeypatch.setenv("KEY_A", KEY_A)
    monkeypatch.setenv("KEY_B", KEY_B)
    with Server() as running:
        yield running


def keys(server):
    return {each.get("authorization", "").removeprefix("Bearer ") for each in server.headers}


def models(server):
    return {each["model"] for each in server.requests + server.exams}


def in_file(server, **more):
    settings = {"model": "a", "base-url": server.url, "api-key-env": "KEY_A", **more}
    Path("recflect.toml").write_text("".join(f'{name} = "{value}"\n' for name, value in settings.items()))


def add_street(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        rows = [row | {"street": UNUSED} for row in csv.DictReader(file)]
    write_log(path, rows)


@pytest.mark.parametrize("job", sorted(COMMANDS))
def test_every_job_keeps_keys_and_unused_columns_where_they_belong(files, server, other, cli, job):  # noqa: F811
    command, script = COMMANDS[job]
    server.script, other.script = (
        script,
        lambda request: approves(request) if node(request) == "judge" else script(request),
    )
    other.examinee = knows_the_exam
    for log in ("dense.csv", "reviews.csv"):
        add_street(log)
    role = "reflector" if job in ("reviews", "teach", "ctr", "optimize") else "judge"
    second = f"--{role}-model", "b", f"--{role}-base-url", other.url, f"--{role}-api-key-env", "KEY_B"
    data = ("--data", "reviews.csv") if job in ("compare", "knowledge", "stress") else ()
    said = cli(*shlex.split(command), *data, *server.flags, "--api-key-env", "KEY_A", *second).output
    assert keys(server) <= {KEY_A} and keys(other) <= {KEY_B} and server.paid + other.paid
    shared = [said, json.dumps([*server.requests, *other.requests])]
    if job != "generate":
        shared += [cli("export", "--format", form).stdout for form in ("jsonl", "csv", "otlp")]
        shared += [cli("report", "--format", "html").stdout]
    assert not [text[:200] for text in shared if UNUSED in text]
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file()) + " ".join(shared).encode()
    assert KEY_A.encode() not in written and KEY_B.encode() not in written


@pytest.mark.parametrize("step", [0, 1])
async def test_a_fork_to_another_server_takes_no_key_and_no_other_model_along(server, other, step):
    server.examinee = other.examinee = knows_the_exam
    settings = {"api_key_env": "KEY_A", "judge_model": "judge", "judge_api_key_env": "KEY_A"}
    await recflect.acompare(**server.settings, **settings, agents="reflective", users=1, perturbations="noise")
    with Store("recflect.db") as store:
        plan = Fork.at(store, store.traces.record(1), step).with_model("moved", other.url)
        with start_servers(plan.settings, Progress()) as servers:
            await write_fork(store, plan, store.runs.catalogue(1), servers, Watcher(*[lambda *_: None] * 3))
    assert (keys(server), keys(other), models(other)) == ({KEY_A}, {""}, {"moved"})


def test_the_files_key_stays_with_its_server_and_so_does_its_judge(server, other, cli):
    server.examinee = knows_the_exam
    in_file(server, **{"judge-model": "judge"})
    cli("compare", *SMALL, "--base-url", other.url)
    assert (keys(other), models(other), keys(server), models(server)) == ({""}, {"a"}, {KEY_A}, {"judge"})


def test_a_judges_key_in_the_file_does_not_follow_it_to_another_server(server, other, cli):
    other.examinee = knows_the_exam
    in_file(server, **{"judge-model": "judge", "judge-base-url": server.url, "judge-api-key-env": "KEY_B"})
    cli("compare", *SMALL, "--judge-base-url", other.url)
    assert (keys(other), keys(server)) == ({""}, {KEY_A})


@pytest.mark.parametrize("flag", ["--model", "--judge-model", "--reflector-model"])
@pytest.mark.parametrize("name", ["./mine.gguf", "mine.gguf"])
def test_a_model_on_this_machine_is_not_looked_for_on_the_files_server(server, other, cli, flag, name):
    in_file(server)
    Path("mine.gguf").write_text("no model")
    assert "is not a GGUF file" in cli("compare", *SMALL, flag, name, status=2).stderr
    assert not server.requests


def test_each_model_goes_to_its_own_server_with_its_own_key(server, other, cli):
    first, second = ("--model", "x", "--base-url", server.url), ("--model", "y", "--base-url", other.url)
    assert "for each" in cli("compare", *SMALL, *first, *second, "--api-key-env", "KEY_B", status=2).stderr
    assert "one for each" in cli("compare", *SMALL, *first, "--base-url", other.url, status=2).stderr
    cli("compare", *SMALL, *first, "--api-key-env", "none", *second, "--api-key-env", "KEY_B")
    assert (models(server), keys(server), models(other), keys(other)) == ({"x"}, {""}, {"y"}, {KEY_B})


@pytest.mark.parametrize(
    "command", ["compare --users 1 --users 2", "runs --db a --db b", "data inspect x --encoding a --encoding b"]
)
def test_no_repeated_flag_drops_a_value(cli, command):
    assert "more than once" in cli(*command.split(), status=2).stderr


def test_replies_are_not_used_for_other_weights_under_the_same_name(server):
    def sent(root):
        server.files["/v1/models"] = Raw({"data": [{"id": "another"}, {"id": "scripted", "root": root}]})
        report = recflect.compare(**server.settings, agents="single-pass", users=1, perturbations="noise")
        return report["agents"]["single-pass"]["sent"]

    assert [sent(root) for root in ("good", "good", "swapped", "swapped", "good")] == [5, 0, 5, 0, 0]


def test_a_list_of_models_that_fails_leaves_the_weights_that_were_last_seen(server):
    for listed, text in ((Raw({"data": [{"id": "x", "root": each}]}), each) for each in ("Old.", "New.")):
        server.files["/v1/models"] = listed
        server.play(text)
        recflect.explain(**server.settings, agent="single-pass")
    server.files["/v1/models"] = Raw({}, 503)
    assert recflect.explain(**server.settings, agent="single-pass")["text"] == "New."


def test_a_rescore_takes_no_key_to_another_server(server, other):
    server.examinee = other.examinee = knows_the_exam
    judge = {"judge_model": "judge", "judge_api_key_env": "KEY_A"}
    recflect.compare(**server.settings, **judge, agents="single-pass", users=1, perturbations="noise")
    recflect.rescore(judge_base_url=other.url)
    assert keys(other) == {""}


def test_an_export_holds_no_column_that_an_own_agent_was_only_handed(cli):
    log = write_log("log.csv", [row | {"street": UNUSED} for row in ROWS])
    recflect.compare(data=log, agents=[lambda case: case["item"]["title"]], users=1, perturbations="shuffle")
    assert not [form for form in ("jsonl", "otlp") if UNUSED in cli("export", "--format", form).stdout]


def test_replies_bought_with_no_cache_replace_the_old(server):
    for text, cache in (("Old.", True), ("New.", False), ("Never asked.", True)):
        server.play(text)
        last = recflect.explain(**server.settings, agent="single-pass", cache=cache)["text"]
    assert last == "New."


def test_only_its_owner_can_read_a_store(server):
    recflect.explain(**server.settings)
    with Store("recflect.db") as store:
        store.runs.all()
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("recflect.db*") if path.is_file()} == {0o600}


def test_a_suite_holds_the_columns_that_its_run_used_and_says_so_to_another_pack(server, cli):
    log = write_log("log.csv", [row | {"street": UNUSED, "device": "tablet"} for row in ROWS])
    for name in ("device", "street"):
        Path(name).mkdir()
        Path(name, "reason.txt").write_text(
            f"{{{{ history }}}} {{{{ history[0].{name} }}}} Recommended: {{{{ item }}}}"
        )
    server.play("Try it.")
    recflect.compare(**server.settings, data=log, prompts="device", users=1, perturbations="noise")
    with Store("recflect.db") as store:
        save_suite(store, [each["trace"] for each in recflect.cases()], "suite.json")
    assert "tablet" in Path("suite.json").read_text() and UNUSED not in Path("suite.json").read_text()
    cli("compare", "--suite", "suite.json", "--prompts", "device", *server.flags)
    said = cli("compare", "--suite", "suite.json", "--prompts", "street", *server.flags, status=2).stderr
    assert "street" in said and "keeps only the columns" in said


def test_what_only_a_deleted_run_used_is_gone_from_the_file(server, cli):
    def stored():
        return b"".join(path.read_bytes() for path in Path().glob("recflect.db*") if path.is_file()).lower()

    server.script = careless
    log = write_log("log.csv", [row | {"title": f"Zanzibar {row['title']}"} for row in ROWS])
    for data in ("synthetic", log, "synthetic"):
        recflect.compare(**server.settings, data=data, users=2, perturbations="noise")
    assert b"zanzibar" in stored()
    cli("delete", 2, "--yes")
    cli("delete", 1, "--yes")
    assert b"zanzibar" not in stored()
    again = recflect.compare(**server.settings, users=2, perturbations="noise")
    assert [agent["sent"] for agent in again["agents"].values()] == [0, 0]


def test_resume_does_not_lower_the_default_token_limit(server, cli):
    cli("compare", *SMALL, *server.flags)
    assert "allows 1024 tokens already" in cli("resume", "--max-tokens", 10, status=2).stderr


def test_a_key_in_the_extra_body_is_refused_and_not_repeated(server, cli):
    body = '{"data_sources": [{"api_key": "sk-MARK"}]}'
    said = cli("compare", *server.flags, "--extra-body", body, status=2).output
    assert "--api-key-env" in said and "MARK" not in said and not server.requests


@pytest.mark.parametrize("parent", ["natural", "built-in"])
def test_a_prompt_of_titles_alone_lets_no_review_reach_any_model(server, parent):
    Path("mine").mkdir()
    Path("mine/pack.toml").write_text(f'parent = "{parent}"')
    Path("mine/reason.txt").write_text(
        "{% for row in history %}{{ row.name }}{{ ' (reviewed)' if row.review }}. {% endfor %}Recommended: {{ item }}"
    )
    history = [
        {"title": "Heat", "rating": 5, "review": UNUSED},
        {"title": "Alien", "rating": 1, "review": "Recommended"},
    ]
    server.examinee = knows_the_exam
    server.script = lambda r: (
        reading(r, ["You loved Alien"]) if "response_format" in r else "You loved Alien. Try Fargo."
    )
    with recflect.Explainer(**server.settings, prompts="mine", judge_model="judge") as explainer:
        steps = explainer.explain(history, "Fargo").steps
    assert "refine" in {step.node for step in steps} and UNUSED not in json.dumps(server.requests)


@pytest.mark.parametrize(("flags", "judge"), [(("--judge-model", "a"), "a"), (("--model", "c"), "b")])
def test_a_judge_that_is_one_of_the_files_models_has_that_models_server_and_key(server, other, cli, flags, judge):
    server.examinee = other.examinee = knows_the_exam
    settings = {
        "model": ["a", "b"],
        "base-url": [server.url, other.url],
        "judge-model": "b",
        "judge-api-key-env": "KEY_B",
    }
    Path("recflect.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
    moved = ("--base-url", server.url) if "c" in flags else ()
    cli("compare", *SMALL, "--agents", "single-pass", *flags, *moved)
    assert keys(server) == {""} and {each["model"] for each in (server if judge == "a" else other).exams} == {judge}


def streets(text):
    return set(re.findall(r"\d+a Unused Street", text))


def test_an_export_has_no_column_that_only_a_graph_or_another_runs_judge_saw(server, cli):
    class State(TypedDict, total=False):
        history: list
        liked: list
        text: str

    graph = StateGraph(State).add_sequence(
        [("pick", lambda state: {"liked": state["history"]}), ("say", lambda state: {"text": "You will like it."})]
    )
    write_log("log.csv")
    write_log("items.csv", [{"item": f"{item:03}", "street": f"{item}a Unused Street"} for item in range(24)])
    agents = {"mine": graph.set_entry_point("pick").compile()}
    recflect.compare(data="log.csv", items="items.csv", agents=agents, users=1, perturbations="none")
    server.script, server.examinee = approves, knows_the_exam
    recflect.rescore(1, judge_model="judge", judge_base_url=server.url, judge_columns="row.street")
    assert len(streets(json.dumps(server.requests))) > 1
    for command in (("export", 1), ("export", 1, "--format", "otlp"), ("show", 1, "--format", "markdown")):
        assert len(streets(shared := cli(*command).stdout)) <= 1 and "You will like it" in shared  # the item's own


def test_the_template_agent_adds_no_column_to_an_export(cli):
    write_log("log.csv")
    write_log("items.csv", [{"item": f"{item:03}", "street": UNUSED} for item in range(24)])
    cli("compare", "--data", "log.csv", "--items", "items.csv", "--agents", "template", *SMALL)
    assert UNUSED not in cli("export").stdout
