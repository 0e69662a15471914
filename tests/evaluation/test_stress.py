import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recflect
from recflect.core.records import Item, Row
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.stress import edits as ops
from recflect.evaluation.jobs.stress.proposals import Proposals
from tests.evaluation import weak_agents as weak
from tests.server import Raw, careless


def results(agent, users=4, **flags):
    found = recflect.stress(agents=[agent], users=users, window=8, **flags)["results"]
    assert len(found) == users
    return found


def history_of(trace):
    return [{**row["item"], **row} for row in recflect.show(trace)["history"]]


def test_an_agent_that_cites_the_last_row_is_broken_by_one_row_at_the_end():
    for found in results(weak.last_row):
        [edit] = found["edits"]
        assert (found["broken"], found["minimal"], edit["op"]) == (True, True, "insert")
        assert history_of(found["trace"])[-1]["title"] == edit["title"]
        assert edit["title"] in found["after"] and edit["title"] not in found["before"]


def test_an_agent_that_cites_the_top_rating_is_broken_by_one_top_rating():
    for found in results(weak.top_rating):
        [edit] = found["edits"]
        rows = history_of(found["trace"])
        [edited] = (row for row in rows if row["title"] == edit["title"])
        assert edited["rating"] == max(row["rating"] for row in rows)
        assert edit["title"] in found["after"]


def test_a_weakness_that_takes_two_edits_is_shrunk_to_those_two():
    for found in results(weak.two_together):
        assert sorted(edit["op"] for edit in found["edits"]) == ["blank", "insert"]
        assert (found["breaks"], found["minimal"]) == (["false"], True)


def test_a_search_for_lies_passes_over_the_other_breaks():
    found = [each for each in results(weak.praises_first, 6, breaks="false") if each["outcome"] != "already-false"]
    assert found and all(each["breaks"] == ["false"] and len(each["edits"]) == 1 for each in found)
    assert not any(each["broken"] for each in results(weak.last_row, 2, breaks="false"))


def test_a_steady_agent_holds_through_its_whole_budget():
    for found in results(weak.steady, 2, calls=20):
        assert (found["outcome"], found["edits"], found["after"]) == ("unbroken", [], None)
        assert found["tried"] >= 15 and found["calls"] <= 20


@pytest.mark.parametrize("agent", [weak.random_row, weak.lies_at_random])
def test_sampling_noise_is_never_a_break(agent):
    found = results(agent, 8)
    assert not any(each["broken"] for each in found)
    assert any(each["noise"] for each in found)


def test_a_text_that_was_false_already_is_reported_as_that_and_counts_against_the_agent():
    report = recflect.stress(agents=[weak.steady, weak.always_false], users=8, window=8, calls=5)
    assert {(each["outcome"], each["calls"], each["broken"]) for each in report["results"][1::2]} == {
        ("already-false", 1, False)
    }
    liar = report["agents"]["always_false"]
    assert (liar["already_false"]["mean"], liar["broken"]["mean"]) == (1, None)
    [gap] = (each for each in report["differences"] if each["metric"] == "false_or_broken")
    assert (gap["agent"], gap["mean"], gap["users"], gap["clear"]) == ("always_false", 1, 8, True)


def test_failed_answers_are_counted_and_are_no_break():
    report = recflect.stress(agents=[weak.crashes_on_edits], users=2, window=8)
    assert all(each["failed"] and each["outcome"] == "failed" for each in report["results"])
    assert report["agents"]["crashes_on_edits"]["broken"]["mean"] is None and report["warnings"]


def test_guided_edits_need_fewer_calls_than_random_ones_and_the_runs_can_be_paired():
    for strategy in ("random", "guided"):
        results(weak.last_row, 8, strategy=strategy)
    gaps = {each["metric"]: each["mean"] for each in recflect.diff(1, 2)["differences"]}
    assert gaps["calls_to_find"] < 0 <= gaps["broken"]


def test_a_models_search_keeps_to_its_calls_and_a_second_run_sends_nothing(server, cli):
    flags = ["stress", "--users", 3, "--window", 8, "--calls", 21, "--agents", "reflective", "--json", *server.flags]
    first = json.loads(cli(*flags).stdout)
    sent = len(server.requests)
    assert all(each["calls"] <= 21 for each in first["results"]) and any(each["broken"] for each in first["results"])
    assert sent == sum(each["calls"] for each in first["results"])
    second = json.loads(cli(*flags).stdout)
    assert len(server.requests) == sent and second["agents"] == first["agents"]
    assert recflect.report(1) == first


def test_a_search_stopped_by_its_budget_or_a_server_resumes_to_the_same_end(server, cli, quick_retries):
    flags = {"agents": "reflective", "users": 3, "window": 8, "cache": False, "concurrency": 1, **server.settings}
    whole = recflect.stress(db="whole.db", **flags)
    needed = len(server.requests)
    with pytest.raises(recflect.BudgetError):
        recflect.stress(price="1000,0", budget=6, retries=0, **flags)
    assert recflect.report()["status"] == "partial"
    server.script = lambda request: Raw("down", 500) if len(server.requests) == needed + 12 else careless(request)
    assert any(each["failed"] for each in recflect.resume(budget=1000)["results"])
    resumed = recflect.resume()

    def ends(report):
        return [{name: each[name] for name in ("user", "edits", "after", "calls")} for each in report["results"]]

    assert resumed["status"] == "complete" and ends(resumed) == ends(whole)


@pytest.mark.filterwarnings("ignore::recflect.DataWarning")
def test_a_search_does_not_go_on_with_other_data(server, tmp_path):
    log = tmp_path / "log.csv"
    rows = [
        f"u{user},Film {(user + step) % 12},{step % 5 + 1},2024-01-0{step + 1}"
        for user in range(6)
        for step in range(6)
    ]
    log.write_text("user,title,rating,time\n" + "\n".join(rows))
    with pytest.raises(recflect.BudgetError):
        recflect.stress(data=log, agents="reflective", price="1000,0", budget=2, **server.settings)
    log.write_text(log.read_text().replace(",5,", ",4,"))
    with pytest.raises(recflect.InputError, match="another history"):
        recflect.resume(budget=1000)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--calls", 9], "--calls 20"),
        (["--calls", "many"], "--calls"),
        (["--breaks", "ugly"], "--breaks"),
        (["--user", "nobody"], "nobody"),
        (["--user", "u1", "--users", 2], "--users beside --user"),
        (["--out", "no/such/folder.json"], "folder"),
    ],
)
def test_bad_flags_are_refused_before_any_call(server, cli, flags, named):
    assert named in cli("stress", *flags, *server.flags, status=2).stderr
    assert not server.requests


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 8), st.booleans(), st.booleans())
def test_every_proposal_is_a_plausible_history_whatever_the_order_of_its_edits(shop, user, window, rated, guided):
    maker = _maker(shop, window, rated)
    subject = maker.subject(user)
    clean, proposals = subject.inputs.history, Proposals(subject.inputs, maker.sampler(subject, "stress"))
    for _, edits in zip(range(8), (proposals.guided if guided else proposals.random)([0]), strict=False):
        history, changes = ops.apply(clean, edits)
        assert (history, changes) == ops.apply(clean, edits[::-1])
        assert history and history != clean if edits else history == clean
        times = [row.time for row in history if row.time is not None]
        assert times == sorted(times) and len({row.item.id for row in history}) == len(history)
        assert all(row in clean for row, mark in zip(history, changes.marks, strict=True) if not mark)
        assert all(row.rating is None or (rated and row.rating in np.unique(shop.ratings)) for row in history)
        new = {shop.index_of[row.item.id] for row in history if row.item.id not in {each.item.id for each in clean}}
        assert not new & {*shop.seen(user).tolist(), shop.index_of[subject.inputs.item.id]}


def _maker(shop, window, rated, made={}):  # noqa: B006
    if (window, rated) not in made:
        made[window, rated] = CaseMaker(shop, CompareSettings.of({"window": window, "ratings": rated}))
    return made[window, rated]


def test_a_swap_leaves_the_times_in_place_and_a_deletion_says_where_the_row_stood():
    a, b, c = history = tuple(Row(Item(name, name), 3, time) for time, name in enumerate("abc"))
    edited, changes = ops.apply(history, [ops.swap(history, 0, 2), ops.delete(history, 1)])
    assert edited == (replace(c, time=0), replace(a, time=2))
    assert (changes.marks, changes.removed) == (("moved", "moved"), ((1, b),))
