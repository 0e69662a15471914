import json
from pathlib import Path

import pytest

import recflect
from recflect.evaluation.jobs.suite.saving import save_suite
from recflect.store.store import Store
from tests.evaluation import weak_agents as weak

WEAK = "tests.evaluation.weak_agents"


@pytest.fixture
def suite():
    recflect.stress(agents=[weak.last_row], users=2, window=8, out="suite.json")
    return Path("suite.json")


def test_a_suite_fails_the_agent_that_it_was_found_on_and_passes_a_mended_one(suite, cli):
    gate = ["compare", "--suite", suite, "--fail-over", "broken=0", "--json", "--db", "other.db", "--agents"]
    report = json.loads(cli(*gate, f"{WEAK}:last_row", status=1).stdout)
    assert [(each["kind"], each["broken"]) for each in report["suite"]] == [("clean", False), ("edited", True)] * 2
    assert report["agents"][f"{WEAK}:last_row"]["broken"]["mean"] == 0.5
    cli(*gate, f"{WEAK}:steady")


@pytest.mark.parametrize("agent", ["always_false", "crashes_on_edits"])
def test_neither_lying_always_nor_failing_passes_a_suite(suite, cli, agent):
    assert (
        "broken"
        in cli("compare", "--suite", suite, "--agents", f"{WEAK}:{agent}", "--fail-over", "broken=0", status=1).stderr
    )


def test_a_replay_asks_exactly_what_the_search_asked(server):
    found = recflect.stress(
        agents="reflective", users=3, window=8, temperature=0.7, out="suite.json", **server.settings
    )
    sent = len(server.requests)
    report = recflect.compare(suite="suite.json", agents="reflective", temperature=0.7, **server.settings)
    assert len(server.requests) == sent
    broke = {each["after"] for each in found["results"] if each["broken"]}
    assert broke and broke == {each["text"] for each in report["suite"] if each["broken"]}


def test_any_cases_of_a_comparison_come_back_from_a_suite_as_they_were(server):
    recflect.compare(users=1, perturbations="noise,dropout,missing,drift", agents="single-pass", **server.settings)
    with Store("recflect.db") as store:
        save_suite(store, [each["trace"] for each in recflect.cases()], "marked.json")
        recflect.compare(suite="marked.json", agents="single-pass", **server.settings)
        old, new = ({case.label: case for case in map(store.runs.case, store.runs.case_ids(run))} for run in (1, 2))
    assert old.keys() == new.keys()
    for label, case in old.items():
        assert new[label].inputs == case.inputs and any(new[label].changes.marks) == any(case.changes.marks)
        assert [row for _, row in new[label].changes.removed] == [row for _, row in case.changes.removed]


def test_texts_that_were_false_already_are_saved_and_a_steady_agent_writes_no_file():
    recflect.stress(agents=[weak.always_false], users=2, out="false.json")
    assert [each["breaks"] for each in recflect.compare(suite="false.json", agents=[weak.always_false])["suite"]] == [
        ["false"]
    ] * 2
    recflect.stress(agents=[weak.steady], users=1, calls=5, out="none.json")
    assert not Path("none.json").exists()


def test_a_suite_grows_without_doubles_and_keeps_its_notes(suite):
    def grown(**settings):
        recflect.stress(agents=[weak.last_row], out="suite.json", **settings)
        return [(user["user"], len(user["cases"])) for user in json.loads(suite.read_text())["users"]]

    suite.write_text(before := suite.read_text().replace('"history"', '"note": "Mine.", "history"', 1))
    (first, _), (second, _) = grown(users=2, window=8)
    assert suite.read_text() == before
    assert [count for _, count in grown(users=3, window=8)] == [1, 1, 1]
    assert grown(users=1, window=6)[3] == (f"{first} (2)", 1) and first != second
    assert '"note": "Mine."' in suite.read_text()
    assert len(recflect.compare(suite=suite, agents=[weak.steady])["suite"]) == 8


def test_a_history_that_differs_only_in_a_time_is_no_double(suite):
    saved = json.loads(suite.read_text())
    saved["users"][0]["history"][0]["time"] -= 1
    suite.write_text(json.dumps(saved))
    recflect.stress(agents=[weak.last_row], out="suite.json", users=2, window=8)
    assert json.loads(suite.read_text())["users"][2]["user"] == f"{saved['users'][0]['user']} (2)"


def test_a_file_that_is_no_suite_is_never_overwritten():
    Path("mine.json").write_text("{}")
    with pytest.raises(recflect.InputError, match="is not a suite"):
        recflect.stress(agents=[weak.last_row], out="mine.json")
    assert Path("mine.json").read_text() == "{}" and not recflect.runs()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_reads_alike_as_windows_saves_it(suite, encoding):
    Path("saved.json").write_text(suite.read_text(), encoding, newline="\r\n")
    plain, saved = (recflect.compare(suite=path, agents=[weak.last_row])["suite"] for path in (suite, "saved.json"))
    assert [each["text"] for each in saved] == [each["text"] for each in plain]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"format": "recflect-suite",', "", "not a suite"),
        ('"data":', '"data"', "line 4"),
        ('"rating"', '"ratng"', "users #1 history #1 ratng"),
        ('"scale": [1.0, 5.0]', '"scale": [0, 1]', "off the scale"),
        ('"data":', '"users": [], "data":', "twice"),
    ],
)
def test_a_damaged_suite_is_refused_with_the_place(suite, cli, old, new, named):
    suite.write_text(suite.read_text().replace(old, new, 1))
    assert named in cli("compare", "--suite", suite, "--agents", "template", status=2).stderr


def test_the_gate_of_a_suite_is_refused_for_a_run_that_has_none(cli):
    said = cli("compare", "--users", 1, "--agents", "template", "--fail-over", "broken=0", status=2).stderr
    assert "Unknown metric 'broken'" in said
