"""A metric, a perturbation, a rule and an agent from outside the package, with no edit inside it."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import recflect
from recflect.store.store import Store

PLUG_INS = """
from dataclasses import replace

def brevity(text, case):
    print("measuring")
    return 1 / len(text)

def forgetful(history, count, sampler):
    print("perturbing")
    return history[count:]

def no_shouting(text, case):
    print("ruling")
    return "It shouts." if "!" in text else None

def loud(case):
    return f'Try "{case["item"]["title"]}", after "{case["history"][0]["title"]}"!'
"""
SMALL = {"users": 2, "agents": "template"}


def test_each_shows_in_the_json_the_html_and_the_exports_even_when_its_file_is_gone(cli):
    Path("tools").mkdir()
    Path("tools/mine.py").write_text(PLUG_INS)
    named = {"agents": "loud", "metrics": "brevity", "perturbations": "forgetful", "rules": "no_shouting"}
    flags = [part for flag, name in named.items() for part in (f"--{flag}", f"tools/mine.py:{name}")]
    report = json.loads(cli("compare", *flags, "--agents", "template", "--users", 2, "--json").stdout)
    loud = report["agents"]["tools/mine.py:loud"]
    assert (loud["brevity"]["mean"] > 0, loud["findings"]["no_shouting"]) == (True, 2)
    assert "forgetful" in {cell["perturbation"] for cell in report["cells"]}
    assert "brevity" in {each["metric"] for each in report["differences"]}
    Path("tools/mine.py").write_text("raise SystemExit('opening a store must not import this')")
    assert json.loads(cli("report", "--json").stdout) == report
    for command in (("report", "--format", "html"), ("export", "--format", "csv"), ("export", "--format", "jsonl")):
        shown = cli(*command).stdout
        assert [name for name in named.values() if name not in shown] == []
    cli("report", "--fail-under", "brevity=0.9", status=1)


def test_an_installed_package_offers_them_by_name(monkeypatch):
    info = Path("site/offered-1.dist-info")
    info.mkdir(parents=True)
    Path("site/offered.py").write_text(PLUG_INS)
    (info / "METADATA").write_text("Name: offered\nVersion: 1\n")
    groups = {"agents": "loud", "metrics": "brevity", "perturbations": "forgetful", "rules": "no_shouting"}
    (info / "entry_points.txt").write_text("".join(f"[recflect.{k}]\n{v} = offered:{v}\n" for k, v in groups.items()))
    monkeypatch.syspath_prepend(Path("site").resolve())
    loud = recflect.compare(**groups, users=2)["agents"]["loud"]
    del sys.modules["offered"]
    assert (loud["scored"], loud["brevity"]["mean"] > 0, loud["findings"]["no_shouting"]) == (2, True, 2)


def test_what_a_perturbation_did_to_plain_rows_is_marked():
    def muddle(history, count, sampler):
        first, second, _, *rest = history
        drawn = sampler.row_like(history, sampler.draw(1)[0])
        return [replace(second, rating=None), *rest, first, drawn, recflect.Row(recflect.Item("x", "Made Up"))]

    recflect.compare(**SMALL, perturbations=muddle, window=6)
    with Store("recflect.db") as store:
        changes = store.traces.record(3).case.changes
    assert changes.marks == ("altered", "", "", "", "moved", "inserted", "inserted")
    assert len(changes.removed) == 1


@pytest.mark.parametrize(
    ("perturbation", "sign"),
    [
        (lambda history: history, "count, sampler"),
        (lambda history, count, sampler: 1 / 0, r"ZeroDivisionError.*test_plug_ins.py, line"),
        (lambda history, count, sampler: ["Alien"], "recflect.Row"),
        ({"clean": lambda history, count, sampler: history}, "another name"),
    ],
)
def test_a_broken_perturbation_is_named_before_any_call(server, perturbation, sign):
    with pytest.raises(recflect.InputError, match=sign):
        recflect.compare(**server.settings, perturbations=perturbation)
    assert not server.requests


def test_the_reference_has_every_public_name():
    reference = (Path(__file__).resolve().parents[2] / "docs" / "api.md").read_text()
    assert [name for name in recflect.__all__ if f"`{name}" not in reference and f" {name}(" not in reference] == []
    assert all(getattr(recflect, name) for name in recflect.__all__)
