import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import recflect
from recflect.agents.entries import Record
from recflect.evaluation.jobs.rescoring import TAKES as RESCORE_TAKES
from recflect.evaluation.jobs.starting import RESUME_TAKES
from recflect.prompts.pack import load_pack, open_pack
from tests.data.samples import write_dense_log
from tests.releases.record import HERE, ROOT, SHOWN, interface, name_of, names_in_code, stored
from tests.server import careless

ARCHIVES = sorted(HERE.glob("*.tar.xz"))
DROPPED = re.compile("grounded|robustness_failures_as_zero")


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def release(request):
    with tarfile.open(request.param) as archive:
        archive.extractall("release", filter="data")
    return Path("release").resolve()


def picked(value, *keys):
    return {key: value[key] for key in keys}


def written(trace):
    steps = [
        (
            step["node"],
            step["text"],
            [each["message"] for each in step["findings"]],
            step["call"] and asked(step["call"]),
        )
        for step in trace["steps"]
    ]
    return picked(trace, "trace", "agent", "user", "status", "stop", "text", "scores", "mark", "note"), steps


def asked(call):
    return call["messages"], picked(call["reply"], "text", "raw", "status")


def means(figures):
    """Each estimate's mean, by its path."""
    if not isinstance(figures, dict):
        return {}
    if "mean" in figures:
        return {"": figures["mean"]}
    return {f"{key}.{path}": mean for key, each in figures.items() for path, mean in means(each).items()}


@pytest.mark.real_model
def test_what_a_released_manual_shows_is_still_there_or_in_the_changelog(server):
    today = interface(server)
    promised = set(SHOWN.read_text().split()) - names_in_code(ROOT / "CHANGELOG.md")
    for path in ARCHIVES:
        with tarfile.open(path) as archive:
            gone = set(archive.extractfile("./interface.txt").read().decode().splitlines()) - today
        outermost = {line for line in gone if line.rpartition(".")[0].removesuffix("[]") not in gone}
        assert {line for line in outermost if name_of(line) in promised and not still_taken(line)} == set()


def still_taken(line):
    """A keyword that was once named in its function's signature, and is now one of its settings."""
    function, _, keyword = line.removesuffix(")").partition("(")
    return keyword in {"recflect.resume": RESUME_TAKES, "recflect.rescore": RESCORE_TAKES}.get(function, ())


def test_a_released_store_opens_whole(release, monkeypatch):
    monkeypatch.chdir(release)
    saved = json.loads(Path("stored.json").read_text())
    assert {each["run"]["job"] for each in saved} >= {"compare", "reviews", "teach", "ctr"}
    for then, now in zip(saved, json.loads(json.dumps(stored())), strict=True):
        of_a_run = "run", "job", "created", "status", "done", "planned", "data", "spent"
        assert picked(now["run"], *of_a_run) == picked(then["run"], *of_a_run)
        assert list(map(written, now["traces"])) == list(map(written, then["traces"]))
        before, after = means(then["report"]), means(now["report"])
        kept = {path: mean for path, mean in before.items() if mean is not None and not DROPPED.search(path)}
        assert {path: after.get(path) for path in kept} == pytest.approx(kept)


def test_a_text_of_the_first_release_is_unsure_until_it_is_rescored():
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(".", filter="data")
    assert {(case["verdict"], case["safe"]) for case in recflect.cases(1)} == {("unsure", False), ("faulty", False)}
    recflect.rescore(1)
    assert any(case["safe"] for case in recflect.cases())


def test_a_released_pack_still_renders(release, cli):
    packs = list(release.glob("packs/*"))
    assert len(packs) >= 4 and all("is sound" in cli("prompts", "check", pack).stdout for pack in packs)


@pytest.mark.parametrize("release", ARCHIVES[1:], indirect=True, ids=lambda path: path.name)  # 0.1.0 had no suites
def test_a_released_suite_still_breaks_the_agent_that_it_was_found_on(release, server):
    server.script = careless
    saved = json.loads((release / "suite.json").read_text())
    replayed = recflect.compare(suite=release / "suite.json", agents="single-pass", **server.settings)["suite"]
    assert {each["user"] for each in replayed if each["broken"]} == {each["user"] for each in saved["users"]}


def beside(saved):
    """The settings of a command that wants one more row than the saved output has."""
    write_dense_log("dense.csv")
    Path("recs.csv").write_text("user,item\nu1,003\nu2,004\nu3,005\n")
    return {"data": "dense.csv", "recommendations": "recs.csv", "out": shutil.copy(saved, ".")}


@pytest.mark.parametrize("saved", sorted(HERE.glob("0.2.0-output/*")), ids=lambda path: path.suffix)
def test_an_output_file_whose_keys_name_no_server_is_gone_on_with(server, saved):
    files = beside(saved)
    for written in (1, 0):
        summary = recflect.generate(**server.settings, **files, price="1,1")
        assert (summary["rows"], summary["written"]) == (3, written)


@pytest.mark.parametrize("saved", sorted(HERE.glob("*-output/*")), ids=lambda path: path.parent.name + path.suffix)
def test_a_released_output_file_is_refreshed_with_all_its_texts(server, saved):
    refreshed = recflect.generate(**server.settings, **beside(saved), refresh=True)
    assert (refreshed["rows"], refreshed["kept"] + refreshed["mended"]) == (3, 2)
    assert refreshed["unread"] == 0 or saved.parent.name != "0.2.0-output"  # its checker proved less


@pytest.mark.parametrize("release", ARCHIVES[:2], indirect=True, ids=lambda path: path.name)  # they name no parent
def test_a_released_pack_inherits_what_it_did(release):
    folder = release / "packs" / "explanation"
    untouched = load_pack(str(folder))
    assert (untouched.parent, untouched.evidence) == ("built-in", "best")
    assert untouched.templates["refine"] == (folder / "refine.txt").read_text()
    (folder / "reason.txt").write_text("### user\nWhy {{ item }}?")
    edited, natural = load_pack(str(folder)), open_pack("natural")
    assert (edited.parent, edited.evidence, "critique" in edited.templates) == ("natural", "best", True)
    assert edited.templates["refine"] == natural.templates["refine"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("{% for f in findings %}{{ f.code }}={{ f.hard }} {% endfor %}", "false=True weak=False"),
        ("{{ findings | selectattr('hard') | map(attribute='code') | join }}", "false"),
        ("{{ findings[1].code }} {{ (findings | first)['hard'] }}", "weak True"),
        ("{{ item.code }} item.hard", "B7 item.hard"),
    ],
)
def test_a_saved_template_that_names_code_and_hard_says_the_same(line, shown):
    Path("old").mkdir()
    Path("old/refine.txt").write_text(f"### user\n{line}")
    findings = [recflect.Finding("false", "No."), recflect.Finding("weak", "Weak.", "unsteady")]
    [message] = load_pack("old").render("refine", {"findings": findings, "item": Record(cells=(("code", "B7"),))})
    assert message.content == shown


async def test_a_pack_of_a_released_store_is_a_version_that_can_be_edited(release, browse, monkeypatch):
    shutil.copy(release / "recflect.db", ".")
    monkeypatch.setattr("recflect.tui.launcher.Launcher.start", lambda *_: None)
    async with browse(run=1) as ui:
        assert "from built-in.v1" in await ui.press("P", "e", "x", "ctrl+s") and "reason.txt" in ui.text
