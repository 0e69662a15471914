import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

import recflect

GRID = ("--agents", "template", "--users", 8, "--perturbations", "noise")
MINE = """
import sys

open("imported", "a").close()

def characters(text, case):
    print("measuring")
    return len(text) * 100

def rows(text, case):
    return None if case.kind == "stranger" else len(case.history)

def moody(text, case):
    if case.kind == "noise":
        sys.exit(0)
    return {"clean": "7", "repeat": float("nan")}.get(case.kind, 0.5)

def length(text, case):
    return len(text)

not_a_function = 3
"""


@pytest.fixture(autouse=True)
def plug_in():
    Path("mine.py").write_text(MINE)


def test_a_metric_of_any_range_is_everywhere_that_a_built_in_one_is(cli):
    report = json.loads(cli("compare", *GRID, "--metrics", "mine.py:characters,mine.py:rows,words", "--json").stdout)
    agent, cases = report["agents"]["template"], recflect.cases()
    mean = fmean(len(case["text"]) * 100 for case in cases)
    assert agent["characters"]["low"] < agent["characters"]["mean"] == pytest.approx(mean)
    assert agent["words"]["mean"] > 5
    assert all(("rows" in case["metrics"]) == (case["perturbation"] != "stranger") for case in cases)
    assert all("characters" in cell["metrics"] for cell in report["cells"])
    for form in ("text", "markdown", "html"):
        assert f"{mean:.2f}" in cli("report", "--format", form).stdout
    rows = csv.DictReader(io.StringIO(cli("export", "--format", "csv").stdout))
    assert [(float(row["characters"]), row["verdict"]) for row in rows] == [
        (len(case["text"]) * 100, case["verdict"]) for case in cases
    ]
    cli("report", "--fail-over", f"characters={mean + 1}", "--fail-under", f"characters={mean - 1}")
    cli("report", "--fail-over", f"characters={mean - 1}", status=1)


def test_a_python_function_is_tested_between_agents_and_between_runs(cli):
    def size(text, case):
        return len(text)

    def short(case):
        return "Try it."

    def long(case):
        return f"Try {case['item']['title']} today."

    report = recflect.compare(agents=[short, long], metrics=[size])
    [gap] = [each for each in report["differences"] if each["metric"] == "size"]
    assert gap["clear"]
    assert gap["mean"] == pytest.approx(report["agents"]["long"]["size"]["mean"] - 7)
    for agent in (short, long):
        recflect.compare(agents=[agent], metrics=[size])
    cli("diff", 2, 3, "--fail-on-regression", "size")
    cli("diff", 2, 3, "--fail-on-regression", "size=lower", status=1)


def test_a_metric_that_fails_is_counted_and_named_and_passes_no_gate(cli):
    report = json.loads(cli("compare", *GRID, "--metrics", "mine.py:moody", "--json").stdout)
    agent = report["agents"]["template"]
    assert (report["status"], agent["moody"]["mean"], agent["metric_errors"]["moody"]["texts"]) == ("complete", 0.5, 24)
    assert any("moody failed on 24 texts" in warning for warning in report["warnings"])
    cli("report", "--fail-under", "moody=0.1", status=1)


def test_a_run_opens_and_is_rescored_when_its_plug_in_is_gone(cli):
    recflect.compare(agents="template", metrics="mine.py:characters")
    before = recflect.report()["agents"]["template"]["characters"]
    Path("mine.py").rename("other.py")
    Path("mine.py").write_text('open("imported", "a"); raise SystemExit')
    Path("imported").unlink()
    code = "import recflect; recflect.cases(); recflect.show(1); recflect.diff(1, 1); recflect.rescore(1)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert recflect.report(2)["agents"]["template"]["characters"] == before
    assert not Path("imported").exists()
    again = json.loads(cli("rescore", 1, "--metrics", "other.py:rows", "--json").stdout)
    assert again["agents"]["template"]["rows"]["mean"] > 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--metrics mine.py:length", "another name"),
        ("--metrics mine.py:not_a_function", "not a function"),
        ("--metrics mine.py:absent", "Can't load"),
        ("--metrics wrods", "Did you mean words?"),
        ("--fail-over rows=3", "Unknown metric"),
        ("--fail-under faulty=0.1", "--fail-over"),
        ("--fail-over faulty=10", "from -1 to 1"),
    ],
)
def test_a_bad_metric_or_gate_is_refused_before_the_run(cli, flags, message):
    assert message in cli("compare", *GRID, *flags.split(), status=2).stderr
    assert not Path("recflect.db").exists()
