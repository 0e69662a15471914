"""A study of several models: who gets the credit, and what a paper gets."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import recflect
from tests.server import Server, careless, history, knows_the_exam, node, recommended

GRID = {"users": 12, "perturbations": "noise,drift", "severities": "1,5", "concurrency": 1}
ODD = r"_a$b$%\c&[d]"


def lie(request):
    return f'Try "{recommended(request)}", because you gave high ratings to "Imaginary Zeppelin".'


def truth(request):
    return f'Try "{recommended(request)}", because you tried "{history(request)[-1]}".'


def better_model(request):
    """Each model revises as it drafts, so reflection does nothing."""
    if node(request) == "critique":
        return careless(request)
    return truth(request) if request["model"] == "big" and node(request) == "reason" else lie(request)


def useful_reflection(request):
    """Both models lie at first, and both mend."""
    if node(request) == "critique":
        return careless(request)
    return (lie if node(request) == "reason" else careless)(
        request
    ) + " It should make for a very pleasant evening." * 2


def study(script, db, models=("tiny", "big"), examinee=knows_the_exam, **settings):
    with Server(script, examinee) as server:
        return recflect.compare(base_url=server.url, model=models, db=db, **GRID | settings)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A store, its report, and the folder of its paper. One model's name is full of markup."""
    folder = tmp_path_factory.mktemp("study")
    report = study(careless, folder / "recflect.db", ("=tiny", ODD), users=8)
    recflect.report(db=folder / "recflect.db", out=folder / "paper")
    return folder / "recflect.db", report, folder / "paper"


def line(report, start):
    [found] = [each for each in report["summary"] if each.startswith(start)]
    return found


def effect(report, dimension, within, measure):
    [found] = [each for each in report["effects"] if (each["dimension"], each["within"]) == (dimension, within)]
    return next(gap for gap in found["differences"] if gap["metric"] == measure)


def test_a_better_model_gets_the_credit_and_useless_reflection_none():
    report = study(better_model, "recflect.db", evidence="keep", perturbations="shuffle,drift")
    assert line(report, "Reflection").startswith("Reflection, over all models: reflective is not clearly truer or")
    assert line(report, "Model").startswith("Model, over all agents: big beats tiny, as its texts are more often true")
    assert "beats" not in line(report, "Reflection")
    assert all(effect(report, "model", agent, "sound")["clear"] for agent in ("single-pass", "reflective"))


def test_useful_reflection_gets_the_credit_and_equal_models_none():
    report = study(useful_reflection, "recflect.db")
    assert line(report, "Reflection").startswith("Reflection, over all models: reflective beats single-pass, as its")
    assert line(report, "Model").startswith("Model, over all agents: big is not clearly truer or steadier than tiny.")
    assert not any(each.startswith("No critique") for each in report["summary"])
    for example in report["examples"]:
        assert example["before"]["title"].split("@")[1] == example["after"]["title"].split("@")[1]


def test_reflection_that_helps_one_model_is_credited_to_it_and_each_user_counts_once():
    def script(request):
        return useful_reflection(request) if request["model"] == "big" or node(request) == "critique" else lie(request)

    report = study(script, "recflect.db")
    assert "With tiny alone: reflective is not clearly truer or steadier than single-pass" in line(report, "Reflection")
    frame = recflect.cases_frame().group_by("user", "agent_name").agg("verdict").rows()
    sound = {(user, agent): np.mean(np.array(verdicts) == "sound") for user, agent, verdicts in frame}
    gaps = [share - sound[user, "single-pass"] for (user, agent), share in sound.items() if agent == "reflective"]
    pooled = effect(report, "agent", None, "sound")
    assert (pooled["users"], pooled["mean"]) == (12, pytest.approx(np.mean(gaps)))
    assert effect(report, "agent", "big", "sound")["mean"] == pytest.approx(2 * pooled["mean"])
    assert stats.sem(gaps) * 2.2 <= pooled["high"] - pooled["mean"] + 1e-9


def test_reflection_gets_no_credit_for_a_better_prompt_and_a_model_none_for_an_agent_that_ignores_it():
    agents = ["single-pass", "informed-pass", "informed-reflective", lambda case: "Try it."]
    report = study(better_model, "recflect.db", agents=agents, users=8, perturbations="none", severities=None)
    assert line(report, "Reflection").startswith(
        "Reflection, over all models: informed-reflective is not clearly truer or steadier than informed-pass"
    )
    assert [each["within"] for each in report["effects"] if each["dimension"] == "model"] == [None, *agents[:3]]


def test_the_first_page_says_which_agents_never_asked_a_model_to_reflect():
    def examinee(request):
        return knows_the_exam(request) if request["model"] == "big" else "I can't say."

    report = study(useful_reflection, "recflect.db", examinee=examinee, users=2, agents="reflective,check-only")
    assert line(report, "No critique").startswith("No critique: reflective@tiny never called a model to reflect")


def test_the_dimensions_stand_apart_in_every_format(odd, cli):
    db, report, _ = odd
    arm = {"agent_name": "reflective", "model": ODD, "prompts": "built-in.v1"}
    assert report["arms"][f"reflective@{ODD}"] == arm
    exported = csv.DictReader(cli("export", 1, "--format", "csv", "--db", db).stdout.splitlines())
    for rows in (recflect.cases(db=db), recflect.cases_frame(db=db).to_dicts(), list(exported)):
        assert all(arm.items() <= row.items() for row in rows if row["agent"] == f"reflective@{ODD}")
        assert len({(row["agent_name"], row["model"]) for row in rows}) == 4

    def labels(*flags):
        return {row["agent"] for row in json.loads(cli("cases", 1, "--limit", 0, "--json", "--db", db, *flags).stdout)}

    assert labels("--agent", "reflective") == {"reflective@=tiny", f"reflective@{ODD}"}
    assert labels("--agent", "reflective@=tiny") == labels("--agent", "reflective", "--model", "TINY")
    assert labels("--model", "tiny") == {"single-pass@=tiny", "reflective@=tiny"}
    assert len(labels("--prompts", "built-in")) == 4
    assert "Unknown model 'huge'" in cli("cases", 1, "--model", "huge", "--db", db, status=2).stderr


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_report_is_short_and_the_rest_is_there_on_request(odd, cli, form):
    short, whole = (cli("report", 1, "--format", form, "--db", odd[0], *more).stdout for more in ((), ("--all",)))
    assert len(short.splitlines()) < 80 < len(whole.splitlines())
    assert short.index("Reflection, over all") < short.index("Models by agents") < short.index("Effects")
    assert "Differences: reflective − single-pass\n" in re.sub(" +\n", "\n", whole)


def test_a_papers_tables_hold_the_reports_figures(odd):
    _, report, paper = odd
    names = {"measures", "effect-of-reflection", "effect-of-model", "heat-map", "correlations"}
    names |= {f"robustness-by-{each}" for each in ("perturbation", "severity", "part")}
    forms = {"tables": (".csv", ".tex"), "figures": (".pdf", ".png")}
    wanted = {f"{folder}/{name}{form}" for folder in forms for form in forms[folder] for name in names}
    assert {path.relative_to(paper).as_posix() for path in paper.glob("*/*")} == wanted

    def cell(name, **keys):
        with (paper / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
            [row] = [row for row in csv.DictReader(file) if keys.items() <= row.items()]
        return {end: float(row[end]) for end in ("mean", "low", "high")}

    label, arm = "reflective@=tiny", {"model": "'=tiny", "agent": "reflective"}
    cells = {
        (c["perturbation"], c["severity"]): c for c in report["cells"] if (c["agent"], c["baseline"]) == (label, None)
    }
    assert (
        cell("robustness-by-perturbation", **arm, perturbation="drift") == cells["drift", None]["metrics"]["robustness"]
    )
    assert cell("robustness-by-severity", **arm, severity="stranger") == report["agents"][label]["stranger"]
    assert cell("heat-map", **arm, perturbation="noise", severity="5") == cells["noise", 5]["metrics"]["robustness"]
    assert cell("robustness-by-part", **arm, history="perturbed", part="keyword") == report["agents"][label]["keyword"]
    pooled = effect(report, "agent", None, "robustness")
    assert cell("effect-of-reflection", measure="robustness", within="all").items() <= pooled.items()


def test_names_stay_text_in_latex_and_in_figures(odd, cli):
    db, _, paper = odd
    assert r"\_a\$b\$\%\textbackslash{}c\&{[}d{]}" in (paper / "tables" / "measures.tex").read_text()
    html = cli("report", 1, "--format", "html", "--db", db).stdout
    assert html.count("<svg") == 8
    assert r">_a$b$%\c&amp;[d], reflective</text>" in html
    assert not re.search(r"<script|<link|<img|src=|url\((?!#)|href=\"(?!#)", html)
    assert html.index("Reflection, over all") < html.index("<svg") < html.index("<article") < html.index("<details")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_tables_compile(odd):
    inputs = "\n\n".join(path.read_text() for path in (odd[2] / "tables").glob("*.tex"))
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_a_folder_that_cannot_be_written_is_named(server, cli):
    recflect.compare(**server.settings, users=1, perturbations="none", agents="single-pass")
    Path("taken").write_text("mine")
    assert "Give --out another folder" in cli("report", 1, "--out", "taken", status=2).stderr
    assert Path("taken").read_text() == "mine"
    assert cli("report", 1, "--out", "paper").stdout.split()[0] == "paper/figures/measures.pdf"
