"""The exam: each reader's floor, the answers that ship, and how much of it a model sits."""

from collections import Counter
from pathlib import Path

import pytest

import recflect
from recflect.checks.judge import judge_pack
from recflect.evaluation.auditing import exam
from recflect.prompts.pack import built_in_pack
from tests.checks.test_judge import IDIOM, judged
from tests.server import EXAM, Raw, approves, knows_the_exam, reading, under_review


def test_the_reader_keeps_its_floor_and_its_shipped_answers_are_todays():
    checker = exam.exam_checker("patterns")
    assert exam.sit(checker) == exam.shipped_answers()[checker.reader.name], "run benchmarks/exam.py"
    marks = exam.auditors_exam("patterns")
    assert (marks.sound, marks.faulty) == (64, 64)
    assert marks.caught >= 28 and marks.false_alarms <= 5 and marks.missed == 0


@pytest.mark.parametrize("model", ["SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct", "SmolLM3-3B"])
def test_the_embedded_models_answers_ship_for_todays_prompts(model):
    for role, prompt in (
        ("judge", judge_pack().templates["judge"]),
        ("reflector", built_in_pack().templates["critique"]),
    ):
        assert exam.shipped(f"HuggingFaceTB/{model}", role, prompt), "run benchmarks/exam.py"


def wrong_on(*places):
    texts = [list(EXAM)[place] for place in places]
    return lambda request: "Hm." if under_review(request) in texts else knows_the_exam(request)


@pytest.mark.parametrize(
    ("examinee", "asked", "passed"),
    [(knows_the_exam, 24, True), (approves, 24, False), (wrong_on(0), 48, True), (wrong_on(0, 2, 4), 24, False)],
)
def test_a_model_sits_no_more_than_it_takes_to_decide_and_only_once(server, examinee, asked, passed):
    server.script = approves
    for _ in range(2):
        trust = judged(server, IDIOM, examinee=examinee)["auditor"]["judge_trust"]
    assert (len(server.exams), trust["overrules"]) == (asked, passed)


def test_a_reflector_sits_again_with_another_prompt_and_the_dry_run_counts_that(server, cli):
    flags = {"users": 1, "perturbations": "noise", "agents": "reflective", **server.settings}
    assert recflect.compare(dry_run=True, **flags)["exams"]["least"]["calls"] == 24
    assert recflect.compare(dry_run=True)["exams"]["most"]["calls"] == 0
    recflect.compare(**flags)
    cli("prompts", "init", "mine", "--from", "natural")
    recflect.compare(prompts="mine", **flags)
    assert len(server.exams) == 24
    Path("mine/critique.txt").write_text(Path("mine/critique.txt").read_text().replace("You review", "Review"))
    report = recflect.compare(prompts="mine", **flags)
    assert len(server.exams) == 48
    assert any("failed its exam with 12 of 24 texts wrong" in each for each in report["warnings"])


def test_a_server_that_fails_the_exams_calls_stops_the_run_and_nothing_is_held_against_it(server):
    calls = Counter()

    def flaky(request):
        calls["all"] += 1
        return Raw({"error": "down"}, 500) if calls["all"] % 4 else knows_the_exam(request)

    server.script = reading
    with pytest.raises(recflect.ModelError, match="could not sit its exam"):
        judged(server, IDIOM, examinee=flaky, retries=0)
    server.examinee = knows_the_exam
    assert recflect.resume()["rows"][0]["verdict"] == "sound"
