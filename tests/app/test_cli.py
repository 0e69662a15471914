import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import recflect
from tests.data.samples import ROWS, write_log
from tests.server import knows_the_exam

HEAVY = ("langchain_openai", "langgraph", "openai", "nltk", "sklearn", "xllamacpp", "onnxruntime", "polars")


def imported_by(code):
    code += "\nimport sys; print(*sys.modules, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.split())


def test_compare_prints_results_to_stdout_and_progress_to_stderr(server, cli):
    result = cli("compare", *server.flags)
    for part in ("Quick look", "Truth:", "recflect tui 1", "recflect show", "recflect report 1 --all"):
        assert part in result.stdout
    assert "Differences" not in result.stdout and "Differences" in cli("report", "--all").stdout
    assert "single-pass reason: Try" in result.stderr


def test_the_json_shape_is_the_same_from_compare_report_resume_and_the_api(server, cli):
    report = json.loads(cli("compare", *server.flags, "--json").stdout)
    assert (
        report == json.loads(cli("report", "latest", "--json").stdout) == json.loads(cli("resume", 1, "--json").stdout)
    )
    assert report == recflect.report()
    assert (report["run"], report["status"]) == (1, "complete")
    agent = report["agents"]["reflective"]
    assert (agent["scored"], agent["failed"]) == (8, 0)
    for name in ("robustness", "repeat", "stranger", "margin", "safe"):
        assert agent[name]["low"] <= agent[name]["mean"] <= agent[name]["high"]
    assert report["differences"][0].keys() >= {"agent", "baseline", "metric", "mean", "low", "high", "p"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --data nowhere.csv", "no file or folder nowhere.csv"),
        ("compare --agents reflectiv", "Did you mean reflective?"),
        ("compare --perturbations fog", "Choose from: noise"),
        ("compare --users 0", "Bad value '0' for --users"),
        ("compare --users many", "Bad value 'many' for --users"),
        ("compare --severities 1,6", "for --severities"),
        ("compare --temperature nan", "for --temperature"),
        ("compare --weights 1,1,1,1", "add up to 1"),
        ("compare --fail-under margin", "METRIC=X"),
        ("compare --model llama3", "add --base-url"),
        ("compare --model missing.gguf", "is not a file"),
        ("compare --model openai:gpt", "Set OPENAI_API_KEY"),
        ("compare --base-url localhost:1 --model m", "should look like"),
        ("compare --base-url http://localhost:1/v1", "needs --model"),
        ("compare --prompts nowhere", "No prompt templates"),
        ("compare --db nowhere/runs.db", "folder that exists"),
        ("explain --user nobody", "no user 'nobody'"),
        ("report latest", "no database"),
        ("score nowhere.jsonl", "Can't read nowhere.jsonl"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, arguments, message):
    result = cli(*arguments.split(), status=2)
    assert message in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")


@pytest.mark.usefixtures("quick_retries")
def test_a_dead_server_gets_status_3(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        assert (
            f"Can't reach the model server at {url}"
            in cli("compare", "--base-url", url, "--model", "m", status=3).stderr
        )


def test_flags_win_over_the_settings_file(server, cli):
    Path("recflect.toml").write_text(f'base-url = "{server.url}"\nmodel = "a"\nusers = 1\nseed = 5\ndb = "mine.db"')
    cli("compare", "--seed", 6)
    settings = recflect.runs(db="mine.db")[0]["settings"]
    assert (settings["users"], settings["seed"], settings["model"]) == (1, 6, ["a"])
    Path("recflect.toml").write_text("usres = 1")
    assert "Did you mean users?" in cli("compare", status=2).stderr


def test_gates(server, cli):
    cli("compare", *server.flags, "--fail-under", "reflective:safe=0.9", "--fail-under", "margin=0")
    assert "safe of single-pass" in cli("report", "--fail-under", "safe=0.9", status=1).stderr
    assert "has no embedding" in cli("report", "--fail-under", "embedding=0", status=1).stderr


def test_browsing_commands(server, cli):
    server.examinee = knows_the_exam
    cli("compare", *server.flags)
    assert "complete 64/64" in cli("runs").stdout
    [fixed] = json.loads(cli("cases", "--state", "fixed", "--perturbation", "drift", "--limit", 1, "--json").stdout)
    shown = cli("show", fixed["trace"], "--messages").stdout
    for part in (
        "+ inserted",
        "− removed",
        "It cites the wrong rows.",
        "Draft → revision",
        "Clean → drift 3",
        "You rewrite",
    ):
        assert part in shown
    assert "no trace '999'" in cli("show", 999, status=2).stderr
    assert "no run 'x'" in cli("report", "x", status=2).stderr


def test_explain_prints_its_steps(server, cli):
    shown = cli("explain", *server.flags, "--data", write_log("log.csv"), "--user", "u0", "--item", "020").stdout
    assert shown.startswith("Cedar Café, for user u0")
    assert shown.index("1. reason") < shown.index("2. reflect") < shown.index("Result")


def test_score_keeps_the_order_and_names_a_bad_line(cli):
    pairs = '{"original": "a b", "perturbed": "a b"}\n\n{"original": "cat", "perturbed": "dog dog"}\n'
    assert [row["robustness"] for row in json.loads(cli("score", "-", "--json", stdin=pairs).stdout)] == pytest.approx(
        [1, 0.075]
    )
    assert "line 4" in cli("score", "-", stdin=pairs + '{"original": 1}', status=2).stderr


def test_hostile_text_stays_text_in_every_output(server, cli):
    nasty = "[/b] [Blu-ray] \x1b[2J\u202e <svg onload=x> 森 🎬 "
    server.play(nasty + "y" * 10_000)
    log = write_log("<b>|log.csv", [row | {"title": nasty + row["title"]} for row in ROWS])
    outputs = [cli("compare", *server.flags, "--data", log, "--users", 1).output]
    outputs += [cli(*command.split()).stdout for command in ("show 2 --messages", "cases", f"data inspect {log}")]
    for output in outputs:
        assert "[Blu-ray]" in output
        assert "\x1b" not in output
        assert "\u202e" not in output
    html = cli("report", "--format", "html").stdout
    assert "&lt;svg onload" in html
    assert "<svg" in html
    assert not any(part in html for part in ("<svg onload", "<script", "<b>|", "://", "src="))
    assert r"\<b>\|log.csv" in cli("report", "--format", "markdown").stdout


def test_help_imports_nothing_heavy():
    modules = imported_by("from recflect.cli import cli; cli(['--help'], standalone_mode=False)")
    assert "recflect.cli" in modules
    assert not modules & {*HEAVY, "numpy", "pydantic", "textual", "rich"}


def test_browsing_imports_no_model_library(server):
    recflect.compare(**server.settings)
    modules = imported_by("import recflect.tui.app, recflect; recflect.report(); recflect.show(1)")
    assert "textual" in modules
    assert not modules & set(HEAVY)


async def test_the_api_works_inside_a_running_event_loop(server):
    assert recflect.explain(**server.settings)["status"] == "ok"


def test_help_puts_the_main_uses_and_a_dozen_flags_first(cli):
    assert re.findall(r"^(\w[\w ]+):$", cli("--help").stdout, re.M)[1:4] == [
        "Inspect traces",
        "Compare agents",
        "Improve a prompt",
    ]
    main = cli("compare", "--help").stdout.partition("Main options:")[2].partition("\n\n")[0]
    assert len(flags := re.findall(r"^  (--[\w-]+)", main, re.M)) == 12 and {"--data", "--model"} <= set(flags)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("prompts init built-in", "another name"),
        ("prompts init mine --from natural --task review", "Leave out --task"),
        ("run mine:job --longest 2 --longest 5", "twice"),
        ("prompts optimize --perturbations next", "another perturbation"),
        ("tui --sample --db mine.db", "Leave out --db"),
    ],
)
def test_what_would_be_ignored_is_refused(cli, command, said):
    assert said in cli(*command.split(), status=2).stderr


def test_an_unknown_setting_stops_only_the_commands_that_read_settings(cli):
    Path("recflect.toml").write_text("calls = 2")
    cli("runs")
    assert "Unknown setting" in cli("compare", status=2).stderr


def test_an_own_agent_with_several_models_and_packs_gets_a_report():
    report = recflect.compare(
        agents=[lambda case: "Try it."], model=["a", "b"], prompts=["natural", "brief"], users=1, perturbations="none"
    )
    assert report["summary"]


def test_the_tui_is_refused_where_there_is_no_terminal():
    command = [sys.executable, "-m", "recflect", "tui"]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False)
    assert ended.returncode == 2 and "needs a terminal" in ended.stderr
