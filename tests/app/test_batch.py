"""Batch files: each pass writes the next wave, and no result line can lose or poison anything."""

import json
import random
from pathlib import Path

import pytest

import recflect
from tests.checks.test_judge import IDIOM, write
from tests.data.samples import write_dense_log
from tests.server import EXAM, approves, careless, completion, knows_the_exam, node, under_review

GRID = "--users", 2, "--perturbations", "noise"
BATCH = "--model", "scripted", "--batch-file", "wave.jsonl"


def script(request):
    if "response_format" not in request:
        return careless(request)
    return knows_the_exam(request) if under_review(request) in EXAM else approves(request)


def requests(file="wave.jsonl"):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def result(request, answer=None, status=200):
    body = (answer or completion(script(request["body"]))).body if status == 200 else answer
    return {"custom_id": request["custom_id"], "response": {"status_code": status, "body": body}, "error": None}


def load(*lines):
    Path("results.jsonl").write_text("\n".join(each if isinstance(each, str) else json.dumps(each) for each in lines))
    return recflect.load_batch("results.jsonl")


def in_waves(job, **settings):
    """The report, and every request on the way to it."""
    asked = []
    while True:
        try:
            return job(model="scripted", batch_file="wave.jsonl", **settings), asked
        except recflect.BatchWaiting:
            asked += (wave := requests())
            load(*map(result, random.Random(0).sample(wave, len(wave))))


def test_waves_give_the_texts_of_a_live_run_in_one_run_and_each_answer_is_paid_once(server):
    settings = {"users": 2, "perturbations": "noise", "judge_model": "scripted", "price": "1,1"}
    report, asked = in_waves(recflect.compare, base_url=server.url, **settings)
    assert (server.requests, server.exams, requests()) == ([], [], [])
    assert len({each["custom_id"] for each in asked}) == len(asked)
    assert {(each["method"], each["url"], len(each["custom_id"]) <= 64) for each in asked} == {
        ("POST", "/v1/chat/completions", True)
    }
    [run] = recflect.runs()
    assert (report["status"], run["spent"]) == ("complete", pytest.approx(len(asked) * 920e-6))
    server.script, server.examinee = script, knows_the_exam
    recflect.compare(db="live.db", **server.settings, **settings)
    texts = ([(each["text"], each["safe"]) for each in recflect.cases(db=db)] for db in ("recflect.db", "live.db"))
    assert sorted(next(texts)) == sorted(next(texts))
    assert sorted(map(json.dumps, (each["body"]["messages"] for each in asked))) == sorted(
        json.dumps([{"role": m["role"], "content": m["content"]} for m in each["messages"]])
        for each in server.requests + server.exams
    )


def test_the_command_line_exits_with_4_and_resume_goes_on(cli):
    said = cli("compare", *GRID, *BATCH, "--agents", "single-pass", status=4).output
    assert "10 requests for scripted in wave.jsonl" in said and "Error" not in said
    Path("out.jsonl").write_text("\n".join(json.dumps(result(each)) for each in requests()[:5]))
    assert "Loaded 5 answers." in cli("batch", "load", "out.jsonl").output
    cli("resume", "--batch-file", "wave.jsonl", status=4)
    assert len(requests()) == 5
    load(*map(result, requests()))
    cli("resume", "--batch-file", "wave.jsonl")


def test_failed_missing_doubled_and_foreign_lines_lose_nothing_and_poison_nothing(cli):
    flags = *GRID, *BATCH, "--agents", "single-pass"
    cli("compare", *flags, status=4)
    wave = requests()
    good, *bad = wave[:7]
    counts = load(
        result(good),
        result(good, completion("Another answer.")),
        {"custom_id": good["custom_id"], "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": bad[0]["custom_id"], "response": None, "error": {"code": "batch_expired", "message": "Late."}},
        result(bad[1], {"error": {"message": "Overloaded."}}, 500),
        {"custom_id": bad[2]["custom_id"], "response": {"status_code": 400, "body": None}, "error": "vLLM says no"},
        result(bad[3], type(completion(""))({"choices": []})),
        result(bad[4], type(completion(""))({"error": {"message": "Oops."}})),
        result(good) | {"custom_id": "0" * 32},
        json.dumps(bad[5]),
        '{"custom_id": "cut sho',
        "[]",
    )
    assert [counts[name] for name in ("loaded", "doubled", "failed", "foreign", "unreadable")] == [1, 2, 5, 1, 3]
    cli("compare", *flags, status=4)
    assert requests() == wave[1:]
    load(*map(result, requests()))
    cli("compare", *flags)
    assert recflect.cases()[0]["text"] == careless(good["body"])


def test_a_cut_off_answer_or_a_refused_prompt_ends_its_case_and_a_live_run_asks_again(server, cli):
    flags = *GRID, *server.flags, "--agents", "single-pass"
    cli("compare", *flags, "--batch-file", "wave.jsonl", status=4)
    first, second, *rest = requests()
    too_long = result(second, {"error": {"message": "The prompt is too long."}}, 400)
    assert load(result(first, completion("Try th", "length")), too_long, *map(result, rest))["broken"] == 2
    recflect.resume(batch_file="wave.jsonl")
    assert [each["status"] for each in recflect.cases()][:3] == ["cut-off", "error", "ok"]
    cli("compare", *flags)
    assert len(server.requests) == 2


def test_a_field_that_the_model_refuses_is_left_out_of_later_waves(cli):
    cli("compare", *GRID, *BATCH, status=4)
    load(*(result(each, {"error": {"message": "Unsupported value: 'temperature'."}}, 400) for each in requests()))
    report, asked = in_waves(recflect.compare, users=2, perturbations="noise")
    assert report["status"] == "complete" and not any("temperature" in each["body"] for each in asked)


def test_each_model_and_each_full_file_has_a_file_of_its_own(cli, monkeypatch):
    monkeypatch.setattr("recflect.models.batch.requests.MOST_REQUESTS", 20)
    cli("compare", *GRID, *BATCH, "--agents", "single-pass", "--judge-model", "openai:big", status=4)
    files = [requests(path) for path in sorted(Path().glob("wave*.jsonl"))]
    assert sorted((len(each), *{line["body"]["model"] for line in each}) for each in files) == [
        (4, "big"),
        (10, "scripted"),
        (20, "big"),
    ]
    cli("compare", *GRID, *BATCH, "--agents", "single-pass", status=4)
    assert [path.name for path in Path().glob("wave*")] == ["wave.jsonl"]


def test_an_audit_and_generate_go_in_waves_too_and_keep_to_a_budget():
    report, asked = in_waves(lambda model, **more: recflect.audit(write(IDIOM), judge_model=model, **more))
    assert (report["rows"][0]["verdict"], {node(each["body"]) for each in asked}) == ("sound", {"judge"})
    write_dense_log("dense.csv")
    Path("recs.csv").write_text("user,item\nu1,003\nu2,004\n")
    files = {"data": "dense.csv", "recommendations": "recs.csv", "out": "out.jsonl", "price": "1,1"}
    summary, asked = in_waves(recflect.generate, **files)
    assert (summary["rows"], summary["failed"], summary["spent"]) == (2, 0, pytest.approx(len(asked) * 920e-6))
    with pytest.raises(recflect.BudgetError):
        in_waves(recflect.compare, users=2, perturbations="noise", price="1,1", budget=0.005)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--batch-file", "notes.txt"), "something other than requests"),
        (("--batch-file", "wave.jsonl", "--no-cache"), "through the cache"),
        (("--batch-file", "wave.jsonl", "--agents", "mine:agent"), "makes its own calls"),
        (("--batch-file", "no/folder.jsonl"), "no/folder.jsonl"),
    ],
)
def test_what_can_not_work_is_refused_with_nothing_lost(cli, flags, said):
    Path("notes.txt").write_text("Mine.")
    assert said in cli("compare", "--model", "scripted", *flags, status=2).output
    assert (Path("notes.txt").read_text(), recflect.runs()) == ("Mine.", [])


def test_a_file_that_holds_no_result_is_named(cli):
    cli("compare", *GRID, *BATCH, status=4)
    assert "Give the output file" in cli("batch", "load", "wave.jsonl", status=2).output
    assert "missing.jsonl" in cli("batch", "load", "missing.jsonl", status=2).output


def test_a_file_takes_no_more_requests_than_the_budget_is_likely_to_cover(cli):
    cli("compare", *GRID, *BATCH, "--agents", "single-pass", "--price", "0,1000", "--budget", 0.17, status=4)
    assert len(requests()) == 3


def generating():
    write_dense_log("dense.csv")
    Path("top.csv").write_text("user,item\nu1,003\nu2,004\nu3,005\n")
    return {"data": "dense.csv", "recommendations": "top.csv", "out": "texts.jsonl", "price": "1,1"}


def test_generate_pays_once_for_a_broken_answer():
    settings = {**generating(), "agents": "single-pass", "model": "scripted", "batch_file": "wave.jsonl"}
    with pytest.raises(recflect.BatchWaiting):
        recflect.generate(**settings)
    first, *others = requests()
    load(result(first, completion("Try", "length")), *map(result, others))
    assert [recflect.generate(**settings)["spent"] for _ in range(3)] == [pytest.approx(3 * 920e-6)] * 3


def test_generate_keeps_the_cost_of_an_exam_in_its_file(server):
    settings = {**generating(), **server.settings}
    spent = [recflect.generate(**settings)["spent"] for _ in range(2)]
    assert server.exams and spent == [pytest.approx(server.paid * 920e-6)] * 2


def test_an_answer_in_parts_is_loaded_and_its_words_refuse_nothing(cli):
    cli("compare", "--users", 1, "--perturbations", "none", "--agents", "single-pass", *BATCH, status=4)
    [request] = requests()
    assert load(result(request, completion({"odd": "It holds its temperature."})))["failed"] == 1
    cli("resume", "--batch-file", "wave.jsonl", status=4)
    assert "temperature" in requests()[0]["body"]
    assert load(result(request, completion([{"type": "text", "text": "It holds its temperature."}])))["loaded"] == 1


def test_each_stage_of_a_command_is_one_run_however_many_waves_it_takes(cli):
    for status in (4, 4, 4, 4, 4, 4, 0):
        cli("teach", "--users", 2, *BATCH, status=status)
        if status:
            knowledge = json.dumps({"knowledge": "They like opera.", "prediction": "like", "verdict": "reject"})
            load(*(result(each, completion(knowledge)) for each in requests()))
    assert len(recflect.runs()) == 2


def test_resume_calls_no_own_agent_under_a_batch_file(cli):
    Path("mine.py").write_text("def agent(case):\n    raise ValueError\n")
    cli("compare", *GRID, "--agents", "mine.py:agent", status=1)
    assert "makes its own calls" in cli("resume", "--batch-file", "wave.jsonl", status=2).stderr
