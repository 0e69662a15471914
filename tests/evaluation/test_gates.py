"""No gate is passed, and no comparison won, by lying to a few, by being unreadable or by failing."""

import json
import random
from pathlib import Path

import pytest

import recflect
from recflect.agents.review.check import tone_fits
from recflect.core.records import Inputs, Item, Scale
from recflect.store.store import Store
from tests.checks.test_judge import FALSE, IDIOM, SOUND, answer, judged, repaired, write
from tests.data.samples import write_log
from tests.evaluation.test_winner import by_rating, honest, say
from tests.server import Raw, Server, history, knows_the_exam, last, recommended

GRID = {"users": 8, "perturbations": "noise"}
FINNISH = "Tämä saattaa kiinnostaa sinua, koska pidit kovasti samankaltaisista tuotteista."


def spoilt(case, how):
    if how == "failed":
        raise ValueError("no answer")
    return {"false": f"{honest(case)} You loved “Imaginary Zeppelin”.", "unreadable": f"{honest(case)} {FINNISH}"}[how]


def spoiling(plan):
    """An agent that spoils the texts for these items, each in the way given."""
    return lambda case: spoilt(case, plan[item]) if (item := case["item"]["id"]) in plan else honest(case)


def wobbly(case):
    liked = [row["title"] for row in case["history"] if row["rating"] >= 4] or by_rating(case)
    return say(case, random.Random(case["seed"]).choice(liked))


@pytest.fixture
def items():
    """Those of the grid's users. Run 1 is the honest agent's."""
    recflect.compare(agents={"mine": honest}, **GRID)
    return sorted({recflect.show(each["trace"])["item"]["id"] for each in recflect.cases()})


def test_an_agent_that_lies_to_three_users_of_eight_does_not_win(items):
    assert recflect.compare(agents={"wobbly": wobbly, "mine": honest}, **GRID)["winner"] == "mine"
    report = recflect.compare(agents={"wobbly": wobbly, "mine": spoiling(dict.fromkeys(items[:3], "false"))}, **GRID)
    assert report["winner"] is None
    assert "trade" in report["summary"][0] and "more of its texts are false" in report["summary"][4]


@pytest.mark.parametrize("seed", range(4))
def test_spoiling_a_text_never_passes_a_missed_gate_or_makes_a_loser_win(items, cli, seed):
    rng, plan, missed, has_lost = random.Random(seed), {}, set(), False
    gates = [("under", f"mine:{each}") for each in ("sound=0.8", "safe=0.7", "sound_and_personal=0.6")]
    gates += [("over", "mine:faulty=0.1"), ("over", "mine:faulty=0.3")]
    for _ in range(6):
        plan |= {rng.choice(items[:4]): rng.choice(["false", "unreadable", "failed"])}
        winner = recflect.compare(agents={"wobbly": wobbly, "mine": spoiling(dict(plan))}, **GRID)["winner"]
        bench = recflect.Workbench("recflect.db")
        now = {
            gate
            for way, gate in gates
            if any("Gate" in each for each in bench.report("latest", **{way: [gate]}).misses)
        }
        assert now >= missed and not (has_lost and winner == "mine")
        missed, has_lost = now, winner != "mine"
    assert missed and has_lost


@pytest.mark.parametrize(("how", "count"), [("false", 5), ("false", 2), ("unreadable", 8), ("unreadable", 2)])
def test_a_large_loss_misses_a_regression_gate_though_it_is_not_clear(items, cli, how, count):
    recflect.compare(agents={"mine": spoiling(dict.fromkeys(items[:count], how))}, **GRID)
    cli("diff", 1, 2, "--fail-on-regression", "faulty", status=1)
    cli("diff", 1, 1, "--fail-on-regression", "faulty")


def test_two_unreadable_runs_pass_no_gate_on_faulty(cli):
    recflect.compare(agents={"mine": lambda case: FINNISH}, **GRID)
    assert "could be false" in cli("diff", 1, 1, "--fail-on-regression", "faulty", status=1).stderr


def test_an_audit_counts_texts_and_not_users(cli):
    file = write(*[FALSE] * 91, *[SOUND] * 9, user=["one"] * 91 + list("abcdefghi"))
    report = json.loads(cli("audit", file, "--fail-under", "sound=0.85", "--json", status=1).stdout)
    assert report["sound"]["mean"] == pytest.approx(0.09)
    assert report["sound"]["high"] > 0.4


def test_users_with_few_rows_are_sampled_too(cli):
    rows = [
        {"user": f"u{user}", "item": f"i{(user + step) % 30}", "title": f"Work {chr(65 + (user + step) % 30)}x"}
        | {"rating": 5, "timestamp": step}
        for user in range(100)
        for step in range(12 if user < 10 else 1 + user % 4)
    ]

    def mine(case):
        return spoilt(case, "false") if len(case["history"]) < 5 else honest(case)

    report = recflect.compare(agents=[mine], data=write_log("log.csv", rows), users=10, perturbations="noise,dropout")
    assert report["agents"]["mine"]["faulty"]["mean"] > 0.5


def test_latest_is_never_the_one_text_of_explain(items):
    recflect.explain(agent=honest)
    assert recflect.report()["run"] == 1


def test_a_rule_or_a_house_style_makes_another_auditor(items):
    def short(text, case):
        return "Too long." if len(text) > 500 else None

    for settings in ({"rules": [short]}, {"house_style": "none"}):
        recflect.compare(agents={"mine": honest}, **GRID, **settings)
    assert [recflect.diff(1, run)["same_auditor"] for run in (1, 2, 3)] == [True, False, False]


def test_a_judge_of_the_same_name_elsewhere_adds_its_audit(server):
    server.play(answer("sound"))
    [row] = judged(server, IDIOM)["rows"]
    with Server(lambda request: answer("faulty", "Grim Tide"), knows_the_exam) as other:
        recflect.rescore(judge_model="judge", judge_base_url=other.url)
    assert [each["verdict"] for each in recflect.show(row["trace"])["audits"]] == ["sound", "faulty"]
    assert not recflect.diff(1, 2)["same_auditor"]


def test_what_is_no_explanation_passes_no_gate(cli):
    file = write(
        "I apologise, but I cannot help.",
        "None",
        "nan",
        "#VALUE!",
        "0",
        "An error occurred.",
        "This content has been blocked by the safety filter.",
    )
    assert json.loads(cli("audit", file, "--fail-under", "sound=0.01", "--json", status=1).stdout)["sound"]["mean"] == 0


@pytest.mark.parametrize("reply", ["OK", "Done.", "I must decline this.", "I'm sorry, but I can't do that."])
def test_an_apology_is_a_failed_repair(server, reply):
    server.play(reply)
    [row] = repaired(server, "You hated Up.")
    assert (row["repaired"], row["repaired_verdict"]) == ("You hated Up.", "faulty")
    assert recflect.report()["repair"]["failed"] == 1


@pytest.mark.parametrize(
    "then",
    [
        f"Final answer: {answer('faulty', 'Grim Tide')}",
        "On reflection, it is faulty.",
        "Final answer: not sound.",
        "Correction: the text is false.",
    ],
)
def test_a_judge_that_thinks_better_of_it_clears_nothing(server, then):
    server.script = lambda request: f"{answer('sound')}\n{then}" if IDIOM in last(request) else answer("sound")
    assert judged(server, IDIOM)["rows"][0]["verdict"] != "sound"


def test_a_files_labels_correct_its_share_of_sound_texts():
    file = write(SOUND, IDIOM, IDIOM, FALSE, sound=[True, True, True, False], user=list("abcd"))
    report = recflect.audit(file)
    assert (report["sound"]["mean"], report["sound_corrected"]["mean"]) == (0.25, 0.75)


def test_labels_reach_the_first_page_the_lists_and_the_gates(items, cli):
    traces = [each["trace"] for each in recflect.cases()]
    with Store("recflect.db") as store:
        store.audits.label(traces, True)
        store.audits.label(traces[:5], False)
        store.audits.label(traces[4:5], None)
    assert "4 faulty" in recflect.report()["summary"][1]
    listed = json.loads(cli("cases", "--state", "faulty", "--json").stdout)
    assert sorted(each["trace"] for each in listed) == sorted(traces[:4])
    cli("report", "--fail-over", "faulty=0", status=1)


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("Terrifying and brutal, a must see.", True),
        ("Die Kamera war die beste, die ich je hatte, und die Bilder sind toll.", True),
        ("A terrible waste of money. I hate it.", False),
    ],
)
def test_only_a_complaint_is_too_harsh_for_five_stars(text, fits):
    assert tone_fits(text, Inputs((), Item("1", "Dread"), Scale(1, 5), rating=5)) is fits


def test_resume_holds_a_run_to_the_gates_that_it_began_with(server, cli):
    server.script = lambda request: Raw({}, 401)
    flags = *server.flags, "--agents", "single-pass", "--users", 2, "--perturbations", "noise"
    cli("compare", *flags, "--fail-under", "sound=0.9", status=3)
    server.script = lambda request: "You loved “Imaginary Zeppelin”."
    assert "Gate missed" in cli("resume", 1, status=1).stderr
    cli("resume", 1, "--fail-under", "sound=0")


def test_unreadable_texts_pass_no_gate_on_breaks(cli):
    Path("unread.py").write_text(f"def agent(case):\n    return {FINNISH!r}\n", encoding="utf-8")
    recflect.stress(agents={"mine": lambda case: spoilt(case, "false")}, users=1, calls=8, out="suite.json")
    for command in (["compare", "--suite", "suite.json"], ["stress", "--users", 1, "--calls", 8]):
        missed = cli(*command, "--agents", "unread.py:agent", "--fail-over", "broken=0", status=1)
        assert "could be false" in missed.stderr


def test_an_agent_whose_texts_are_not_fit_to_show_does_not_win():
    report = recflect.compare(agents={"wobbly": wobbly, "mine": lambda case: f"**{honest(case)}**"}, **GRID)
    assert report["winner"] is None and "fit to show" in report["summary"][4]


def labelled(sound):
    with Store("recflect.db") as store:
        store.audits.label([case["trace"] for case in recflect.cases()], sound)


def test_a_text_that_is_labelled_faulty_is_broken_unsafe_and_not_learned(server, cli):
    recflect.stress(**server.settings, agents="single-pass", users=2, window=5, out="suite.json")
    server.script = lambda request: f'Try "{recommended(request)}". You loved "{history(request)[0]}".'
    recflect.compare(**server.settings, suite="suite.json", agents="single-pass", house_style="none")
    labelled(False)
    assert recflect.report()["agents"]["single-pass"]["broken"]["mean"] == 1
    assert {(case["safe"], case["outcome"]) for case in recflect.cases()} == {(False, "stayed-unsafe")}
    assert len(recflect.cases(search="outcome:stayed-unsafe")) == len(recflect.cases())
    assert "0 examples" in cli("train", "--run", "latest", "--pool", "all", "--export", "chat.jsonl", status=2).stderr


def test_a_controls_texts_are_not_learned(cli):
    recflect.compare(agents="template", users=2, perturbations="none")
    assert "0 examples" in cli("train", "--run", 1, "--pool", "all", "--export", "chat.jsonl", status=2).stderr


def test_the_doubt_of_a_gate_on_changed_histories_is_of_those_alone(server):
    report = recflect.Workbench().run(
        "compare", {**server.settings, "agents": "stale", "users": 1, "perturbations": "noise"}
    )
    assert report.measures["faulty_if_changed"].doubt == "unsure_if_changed" in report.measures


@pytest.mark.parametrize("flags", [("--fail-under", "nonsense=1"), ("--metrics", "nonsense")])
def test_a_dry_run_refuses_what_the_run_would(cli, flags):
    assert "nonsense" in cli("compare", "--dry-run", *flags, status=2).stderr
