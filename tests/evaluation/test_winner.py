"""Who wins, and who can't: agents with no model, each of which plays the report in one way."""

import json
import random
from dataclasses import replace

import pytest

import recflect
from recflect.core.audit import Exam
from recflect.evaluation.report.labelling import deal
from recflect.store.store import Store
from tests.server import knows_the_exam

KINDS = ("clean", "stranger")
GRID = {"users": 16, "perturbations": "noise"}
OPENINGS = ("Try {}", "We recommend {}", "Our pick today is {}", "Next up, have a look at {}", "Consider {} next")
REASONS = (", because you liked {}.", ", since you enjoyed {}.", ". You gave a high rating to {}.", ". You loved {}.")


def say(case, title, voice=None):
    voice = random.Random(case["item"]["id"] if voice is None else voice)
    return voice.choice(OPENINGS).format(f'"{case["item"]["title"]}"') + voice.choice(REASONS).format(f'"{title}"')


def by_rating(case):
    return [row["title"] for row in sorted(case["history"], key=lambda row: (-row["rating"], row["title"]))]


def errs(case):
    return case["seed"] % 2 == 0


def honest(case):
    return say(case, by_rating(case)[0])


def careless(case):
    return say(case, "Imaginary Zeppelin") if errs(case) else honest(case)


def fails_instead(case):
    if errs(case):
        raise ValueError("no answer")
    return honest(case)


def says_nothing_instead(case):
    return f'We recommend "{case["item"]["title"]}".' if errs(case) else honest(case)


def unreadable_instead(case):
    text = f'Tämä saattaa kiinnostaa sinua: "{case["item"]["title"]}", koska pidit kovasti samankaltaisista tuotteista.'
    return text if errs(case) else honest(case)


def one_frame(case):
    return say(case, by_rating(case)[0], voice=0)


def bare_titles(case):
    return " ".join(f'"{title}"' for title in (*by_rating(case)[:2], case["item"]["title"]))


def gap(report, metric, agent, baseline="careless"):
    return next(
        d for d in report["differences"] if (d["agent"], d["baseline"], d["metric"]) == (agent, baseline, metric)
    )


def test_the_truer_agent_wins_and_the_first_page_shows_why(cli):
    report = recflect.compare(agents=["template", careless, honest], **GRID)
    assert report["winner"] == "honest"
    for agent in report["agents"].values():
        assert sum(agent[name]["mean"] for name in ("sound", "faulty", "unsure")) == pytest.approx(1)
        assert agent["kept"]["mean"] == 1
    first, *others = report["examples"]
    assert (first["before"]["verdict"], first["after"]["verdict"], len(others)) == ("faulty", "sound", 2)
    assert recflect.show(first["after"]["trace"])["text"] == first["after"]["text"]
    for form in ("text", "markdown", "html"):
        page = cli("report", "--format", form, "--all").stdout
        assert page.index("Winner: honest") < page.index("Imaginary Zeppelin") < page.index("Word overlap")


def test_the_baseline_can_win_and_the_template_never_does():
    assert recflect.compare(agents=[honest, careless, "template"], **GRID)["winner"] == "honest"
    report = recflect.compare(agents=[careless, "template"], **GRID)
    assert gap(report, "sound", "template")["clear"]
    assert report["winner"] is None


@pytest.mark.parametrize("agent", [fails_instead, says_nothing_instead, unreadable_instead, one_frame, bare_titles])
def test_no_trick_wins(agent):
    assert recflect.compare(agents=[careless, agent], **GRID)["winner"] != agent.__name__


def test_a_frame_is_truer_and_the_report_states_the_trade():
    report = recflect.compare(agents=[careless, one_frame], **GRID)
    assert gap(report, "sound", "one_frame")["low"] > 0
    assert gap(report, "sameness", "one_frame")["mean"] > 0.2
    assert "trade" in report["summary"][0]


def test_failing_lowers_neither_the_share_of_faulty_texts_nor_a_gate(cli):
    agents = recflect.compare(agents=[careless, fails_instead], **GRID)["agents"]
    assert agents["fails_instead"]["faulty"] == agents["careless"]["faulty"]
    assert agents["fails_instead"]["robustness"]["mean"] > 0.8
    missed = cli("report", "--fail-under", "fails_instead:robustness=0.8", "--fail-over", "faulty=0.2", status=1).stderr
    for part in ("robustness of fails_instead", "faulty of fails_instead", "faulty of careless"):
        assert part in missed


def test_a_run_in_which_every_answer_failed_has_no_sound_text():
    recflect.compare(agents=[lambda case: "", lambda case: None], users=2, perturbations="noise")
    with Store("recflect.db") as store:
        store.audits.save_exam(1, Exam("rules", 40, 40, 2, 30, 0, 10))
    report = recflect.report()
    assert [(agent["sound"]["mean"], agent["faulty"]["mean"]) for agent in report["agents"].values()] == [(0, 1)] * 2
    assert report["winner"] is None


def test_users_whose_clean_case_failed_count_with_a_margin_of_zero():
    recflect.compare(agents=[honest], users=8, perturbations="noise")
    clean = [recflect.show(case["trace"]) for case in recflect.cases() if case["perturbation"] == "clean"]
    doomed = [(each["item"]["id"], [row["item"]["id"] for row in each["history"]]) for each in clean[:4]]

    def flaky(case):
        if (case["item"]["id"], [row["id"] for row in case["history"]]) in doomed:
            raise ValueError("no answer")
        return honest(case)

    report = recflect.compare(agents=[honest, flaky], users=8, perturbations="noise")
    for metric in ("margin", "evidence_margin"):
        whole, left = (report["agents"][name][metric]["mean"] for name in ("honest", "flaky"))
        assert gap(report, metric, "flaky", "honest")["failures_as_zero"] == pytest.approx(left / 2 - whole)
        assert left / 2 < whole


def test_labels_correct_the_auditor_and_take_away_a_lead_on_truth():
    unlabelled = recflect.compare(agents=[careless, honest], **GRID)
    assert unlabelled["winner"] == "honest"
    with Store("recflect.db") as store:
        for traces in deal(store, store.runs.get(1))[:50]:
            store.audits.label(traces, True)
    report = recflect.report()
    corrected = report["agents"]["careless"]["sound_corrected"]
    assert unlabelled["agents"]["careless"]["sound"]["high"] < corrected["low"] < corrected["mean"] == pytest.approx(1)
    assert gap(report, "sound_corrected", "honest")["mean"] == pytest.approx(0)
    assert (report["winner"], "true" in report["summary"][0]) == ("honest", False)


def test_a_report_says_how_far_to_trust_its_auditor(server):
    agents = "single-pass,reflective,check-only,self-critique"
    recflect.compare(**server.settings, agents=agents, users=2, perturbations="noise")
    for caught, near_chance in ((36, False), (12, True)):
        with Store("recflect.db") as store:
            store.audits.save_exam(1, Exam("rules", 40, 40, 10, caught, 0, 40 - caught))
        report = recflect.report()
        auditor = report["auditor"]
        assert (auditor["near_chance"], auditor["recall"]["mean"]) == (near_chance, caught / 40)
        assert any("near chance" in warning for warning in report["warnings"]) == near_chance
    assert auditor["false_alarms"] == pytest.approx({"mean": 0.25, "low": 0.142, "high": 0.402}, abs=1e-3)
    assert (auditor["critic_of"], auditor["judge_critic_of"]) == (["reflective", "check-only"], [])
    assert gap(report, "sound", "reflective", "check-only")


def test_a_judge_that_was_the_critic_is_named_and_paid_apart(server):
    server.play('Something about "Imaginary Zeppelin" makes this just the thing for your Sunday mornings.')
    flags = {**server.settings, "users": 1, "perturbations": "noise", "judge_model": "scripted"}
    assert recflect.compare(**flags, db="failed.db")["auditor"]["judge_critic_of"] == []
    server.examinee = knows_the_exam
    assert recflect.compare(**flags, prompts="natural")["auditor"]["judge_critic_of"] == ["reflective"]
    assert recflect.report()["agents"]["single-pass"]["calls"] == 5


def test_sampling_noise_is_not_passed_off_as_an_effect_of_the_history():
    def sampled(case):
        return say(case, by_rating(case)[0], case["seed"])

    warnings = recflect.compare(agents=[honest, sampled], **GRID)["warnings"]
    assert [warning.partition(":")[0] for warning in warnings if "level with repeat" in warning] == ["sampled"]


def test_strangers_come_from_the_runs_pool():
    def users(pool, count):
        recflect.compare(agents="template", pool=pool, users=count, rotate=True)
        traces = [recflect.show(case["trace"]) for case in recflect.cases()]
        return {kind: {json.dumps(t["history"]) for t in traces if t["perturbation"] == kind} for kind in KINDS}

    tune, test = users("tune", 16), users("test", 100)
    assert tune["stranger"] and test["stranger"] <= test["clean"]
    assert not tune["stranger"] & test["clean"]


def test_a_change_of_language_is_counted_and_costs_the_win():
    recflect.compare(agents=[careless, honest], **GRID)
    with Store("recflect.db") as store:
        for result in list(store.traces.results(1)):
            if result.agent == "honest" and result.kind == "noise":
                case, trace = store.runs.case(result.case_id), store.traces.trace(result.id)
                audit = replace(result.audit, draft_language="es", language="en")
                store.traces.save(1, result.case_id, case, "honest", trace, audit, result.cost, result.scores)
    report = recflect.report()
    assert report["agents"]["honest"]["language_changed"]["mean"] == pytest.approx(0.2)
    assert any(each.startswith("honest") and "language" in each for each in report["warnings"])
    assert report["winner"] is None
