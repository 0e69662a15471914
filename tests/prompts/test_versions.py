"""The history of a pack."""

import json
from pathlib import Path

import pytest

import recflect
from recflect.core.errors import DataWarning
from recflect.evaluation.running.versions import find_pack, save_to_folder
from recflect.prompts.migrations import superseded
from recflect.store.store import Store
from tests.server import last

ONE = "--users", 1, "--perturbations", "none", "--agents", "single-pass"


def append(line, file="mine/reason.txt"):
    Path(file).write_text(f"{Path(file).read_text()}{line}\n")


@pytest.fixture
def versions(server, cli):
    server.play("Try it.")
    cli("prompts", "init", "mine", "--from", "natural")
    for line in ("Be brief.", "Be kind."):
        append(line)
        cli("compare", *ONE, *server.flags, "--prompts", "mine")
    return lambda: {each["name"]: each for each in json.loads(cli("prompts", "list", "--json").stdout)}


def test_each_edit_of_a_folder_is_a_version_with_a_name_a_parent_and_a_note(versions, cli):
    cli("prompts", "note", "mine.v1", "The short one")
    found = versions()
    assert list(found) == ["mine.v2", "mine.v1", "natural.v1"]
    assert [each["parent"] for each in found.values()] == [found["mine.v1"]["hash"], found["natural.v1"]["hash"], None]
    assert (found["mine.v1"]["note"], found["mine.v1"]["runs"]) == ("The short one", [1])
    assert [run["agents"][0]["pack_name"] for run in recflect.runs()] == ["mine.v2", "mine.v1"]


def test_a_version_is_accepted_wherever_a_pack_is_and_outlives_its_run(versions, server, cli):
    key = versions()["mine.v1"]["hash"]
    cli("delete", 1, "--yes")
    report = recflect.compare(**server.settings, prompts=[key[:6], "mine"], perturbations="none", agents="single-pass")
    assert list(report["agents"]) == ["single-pass+mine.v1", "single-pass+mine"]
    with recflect.Explainer(**server.settings, agent="single-pass", prompts="mine.v1") as explainer:
        explainer.explain(["Alien"], "Heat")
    assert last(server.requests[-1]).endswith("Be brief.")
    assert "+Be kind." in cli("prompts", "diff", "mine.v1", "mine.v2").stdout
    assert "mine.v1" in cli("prompts", "check", key).stdout
    assert "prompts list" in cli("compare", "--prompts", "mine.v9", status=2).stderr


def test_a_folder_made_from_an_older_version_branches_from_it(versions, server, cli):
    cli("prompts", "init", "other", "--from", "mine.v1")
    append("Be bold.", "other/reason.txt")
    cli("compare", *ONE, *server.flags, "--prompts", "other")
    assert versions()["other.v1"]["parent"] == versions()["mine.v1"]["hash"]


def test_saving_over_a_folder_keeps_what_it_held(versions):
    append("Never run.")
    Path("mine/README.md").write_text("Mine.")
    with Store("recflect.db") as store:
        save_to_folder(store, find_pack("mine.v1", "recflect.db"), "mine")
    assert Path("mine/reason.txt").read_text().endswith("Be brief.\n") and Path("mine/README.md").read_text() == "Mine."
    assert find_pack("mine.v3", "recflect.db").templates["reason"].endswith("Never run.\n")


def test_a_template_that_an_old_pack_does_not_use_is_named(server):
    Path("old").mkdir()
    Path("old/reason.txt").write_text("Recommended: {{ item }}")
    Path("old/critique.txt").write_text(superseded()["critique"])
    server.play("Try it.")
    with pytest.warns(DataWarning, match=r"unedited critique\.txt"):
        recflect.explain(**server.settings, prompts="old")


def test_a_version_can_be_deleted_once_no_run_uses_it(versions, cli):
    assert "Delete that run first" in cli("prompts", "delete", "mine.v1", status=2).stderr
    cli("delete", 1, "--yes")
    cli("prompts", "delete", "mine.v1")
    assert versions()["mine.v2"]["parent"] == versions()["natural.v1"]["hash"] and "mine.v1" not in versions()


def test_a_missing_folder_is_not_taken_for_a_version_and_a_tilde_is_no_crash(server, cli):
    server.play("Try it.")
    Path("a").mkdir()
    Path("a/reason.txt").write_text("{{ item }}")
    cli("compare", *ONE, *server.flags, "--prompts", "a")
    Path("a").rename("b")
    assert "no folder" in cli("compare", *ONE, *server.flags, "--prompts", "a", status=2).stderr
    assert "no suite file" in cli("compare", "--suite", "~no-such-user", status=2).stderr
