"""`refresh` and `stale` in a comparison, and the perturbation `next`."""

import json

import pytest

import recflect
from recflect.store.store import Store
from tests.app.test_batch import in_waves
from tests.data.samples import write_log
from tests.evaluation.test_winner import honest
from tests.server import Raw, careless

AGENTS = "single-pass,reflective,refresh,stale"


def by_case(agent):
    return {(c["user"], c["perturbation"], c["severity"]): c for c in recflect.cases() if c["agent"] == agent}


def stored_cases(db="recflect.db"):
    with Store(db) as store:
        return {(case.user, case.kind, case.severity): case for case in map(store.runs.case, store.runs.case_ids(1))}


def test_a_refresh_is_nearly_as_steady_as_stale_and_as_true_as_writing_anew(server, cli):
    report = recflect.compare(**server.settings, agents=AGENTS, users=8, perturbations="next,dropout", severities="5")
    refresh, stale, anew = (report["agents"][name] for name in ("refresh", "stale", "reflective"))
    assert stale["robustness"]["mean"] == pytest.approx(1) and stale["calls_if_changed"]["mean"] == 0
    assert refresh["faulty_if_changed"]["mean"] == 0 < stale["faulty_if_changed"]["mean"]
    assert 0 < refresh["calls_if_changed"]["mean"] < anew["calls_if_changed"]["mean"]
    assert refresh["robustness"]["mean"] > anew["robustness"]["mean"] and report["winner"] != "stale"
    assert any("being handed" in each for each in report["warnings"])
    mine, theirs = by_case("refresh"), by_case("reflective")
    for (user, kind, _), each in mine.items():
        if kind in ("clean", "before-next"):
            assert each["text"] == theirs[user, kind, 0]["text"]
        elif kind in ("next", "stranger"):
            before = mine[user, "before-next" if kind == "next" else "clean", 0]["text"]
            assert (each["text"] == before) == (kind == "next")
    assert "calls, history changed</text>" in cli("report", "--format", "html").stdout


def test_next_adds_the_true_later_rows_and_its_clean_case_knows_nothing_of_them():
    def run(db, swapped):
        rows = [
            {"user": f"u{user}", "item": f"i{(user + step + 20 * (user == 0 and step > 8 and swapped)) % 40}"}
            | {"rating": 1 + step % 5, "timestamp": 10**9 + step}
            for user in range(12)
            for step in range(14)
        ]
        data = {
            "data": write_log(f"{db}.csv", rows),
            "recommendations": write_log("r.csv", [{"user": "u0", "item": "i20"}]),
        }
        recflect.compare(**data, agents="template", window=6, perturbations="next", severities="1,3,5", db=db)
        return stored_cases(db)

    cases, other = run("first.db", False), run("second.db", True)
    lasts = [
        cases["u0", *key].history[-1].item.id for key in (("before-next", 0), ("next", 1), ("next", 3), ("next", 5))
    ]
    assert lasts == ["i8", "i9", "i11", "i13"] and len(cases["u0", "before-next", 0].inputs.earlier) == 3
    assert cases["u0", "next", 3].changes.marks == ("", "", "", "added", "added", "added")
    assert cases["u0", "before-next", 0] == other["u0", "before-next", 0]


def test_next_changes_no_other_case():
    for db, names in (("with.db", "noise,next"), ("without.db", "noise")):
        recflect.compare(agents="template", users=2, perturbations=names, db=db)
    assert stored_cases("without.db").items() < stored_cases("with.db").items()


def test_a_failed_clean_text_is_written_again_before_those_that_start_from_it(server):
    server.script = lambda request: Raw({}, 500)
    recflect.compare(**server.settings, agents="stale", users=1, perturbations="next", retries=0)
    server.script = careless
    assert recflect.resume()["agents"]["stale"]["robustness"]["mean"] == pytest.approx(1)


def test_a_refresh_goes_through_batch_files():
    report, _ = in_waves(recflect.compare, agents="refresh", users=2, perturbations="next,dropout")
    assert report["status"] == "complete" and report["agents"]["refresh"]["robustness"]["mean"] > 0.8


def test_an_own_agent_writes_only_the_drafts_that_are_needed(server):
    asked = []

    def mine(case):
        asked.append(case)
        return honest(case)

    recflect.compare(
        **server.settings, agents=[recflect.with_reflection(mine, "refresh")], users=1, perturbations="next"
    )
    assert len(asked) == 4  # the two clean cases and the two strangers, of six


def test_a_search_finds_that_stale_goes_false_and_a_refresh_does_not(server, cli):
    flags = "--agents", "refresh,stale", "--users", 1, "--breaks", "false", "--json"
    found = json.loads(cli("stress", *server.flags, *flags).stdout)["results"]
    assert {each["agent"]: each["broken"] for each in found} == {"refresh": False, "stale": True}
