import json
import re
from pathlib import Path

import pytest

import recflect
from recflect.evaluation.cases.maker import pool_of
from tests.server import Raw, careless, history, last, recommended

PLAIN = Path(__file__).resolve().parents[2] / "docs" / "plain-pack"
SMALL = {"prompts": PLAIN, "calls": 60, "users": 8, "concurrency": 1}


def obedient(request):
    """Says nothing personal, unless its prompt names the rows to cite."""
    if "Write a better instruction" in last(request):
        return "Be brief."
    if "My history" not in last(request):
        return careless(request)
    cite = re.search("Cite (.*)", last(request))
    return f'Try "{recommended(request)}", as you liked {cite[1]}' if cite else "It is great."


def test_the_search_finds_a_better_pack_and_tests_it_on_other_users(server, cli):
    server.script = obedient
    found = recflect.optimize(**server.settings, **SMALL, out="best")
    assert found["improved"]
    assert {pool_of(case["user"]) for case in recflect.cases(found["run"])} == {"test"}
    searched = server.requests[: found["calls"]]
    tested = {
        tuple(row["item"]["title"] for row in recflect.show(c["trace"])["history"])
        for c in recflect.cases()
        if c["perturbation"] == "noise"
    }
    assert tested
    assert not tested & {tuple(history(request)) for request in searched}
    assert "is sound" in cli("prompts", "check", "best").stdout


def test_copying_the_history_is_no_gain_if_grounding_falls(server):
    def copier(request):
        if "My history" not in last(request):
            return careless(request)
        if len(request["messages"]) > 2 or not last(request).endswith("Answer in two sentences."):
            return last(request)
        return f'Try "{recommended(request)}", a popular choice with many people, as is "{history(request)[0]}".'

    server.script = copier
    found = recflect.optimize(**server.settings, **SMALL)
    assert (found["improved"], found["pack"], found["run"]) == (False, None, None)
    assert "Nothing beat the start" in found["verdict"][0]
    assert not Path("optimized").exists()


def test_an_interrupted_search_goes_on_without_paying_again(server):
    server.script = obedient
    whole = recflect.optimize(**server.settings, **SMALL, out="whole", db="whole.db")
    needed = len(server.requests)
    server.requests.clear()
    server.script = lambda request: Raw({}, 401) if len(server.requests) == 30 else obedient(request)
    with pytest.raises(recflect.ModelError) as raised:
        recflect.optimize(**server.settings, **SMALL)
    assert not raised.value.__notes__
    resumed = recflect.optimize(**server.settings, **SMALL)
    assert resumed["candidates"] == whole["candidates"]
    assert len(server.requests) <= needed + 2  # the refused call, and one in flight


def test_an_interrupted_test_points_to_the_command_that_writes_the_pack(server):
    server.script = obedient
    recflect.optimize(**server.settings, **SMALL, out="whole", db="whole.db")
    near_the_end = len(server.requests) - 5
    server.requests.clear()
    server.script = lambda request: Raw({}, 401) if len(server.requests) == near_the_end else obedient(request)
    with pytest.raises(recflect.ModelError) as raised:
        recflect.optimize(**server.settings, **SMALL)
    [note] = raised.value.__notes__
    assert "recflect resume 1" in note
    recflect.resume(1)
    assert Path("optimized/reason.txt").read_text() == Path("whole/reason.txt").read_text()


def test_a_stronger_proposer_gets_the_findings_and_its_text_is_no_template(server, cli):
    def script(request):
        if request["model"] == "strong" and "response_format" not in request:
            return "Be personal {{ 7 * 7 }}."
        if "My history" not in last(request):
            return careless(request)
        personal = "Be personal {{ 7 * 7 }}" in request["messages"][0]["content"]
        return f'Try "{recommended(request)}" after "{history(request)[0]}".' if personal else "It is great."

    server.script = script
    flags = "--prompts", PLAIN, "--calls", 80, "--users", 2, "--proposer-model", "strong", "--json"
    found = json.loads(cli("prompts", "optimize", *server.flags, *flags).stdout)
    assert "instruction" in found["candidates"][-1]["changes"]
    asked = [last(each) for each in server.requests if each["model"] == "strong" and "response_format" not in each]
    assert asked and all("It cites nothing" in each for each in asked)


LONGER = "Cite two liked titles and never invent one, and use this form:\n{}Try X.\n{}\nKeep it short."


@pytest.mark.parametrize(
    ("reply", "instruction"),
    [
        ("Here it is:\n```text\nCite two.\n```\nGood luck.", "Cite two."),
        (LONGER.format("~~~text\n", "~~~"), LONGER.format("", "")),
    ],
)
def test_a_fenced_proposal_is_the_instruction_alone(server, reply, instruction):
    def script(request):
        if request["model"] == "strong" and "response_format" not in request:
            return reply
        return "It is great." if "My history" in last(request) else careless(request)

    server.script = script
    recflect.optimize(**server.settings, **SMALL | {"calls": 80}, proposer_model="strong")
    instructions = {each["messages"][0]["content"] for each in server.requests}
    assert [each for each in instructions if "Cite two" in each] == [instruction]


def test_a_search_that_tried_nothing_says_why(server, cli):
    server.script = lambda request: Raw({}, 403) if request["model"] == "strong" else obedient(request)
    command = "prompts", "optimize", *server.flags, "--prompts", PLAIN
    assert "403" in cli(*command, "--proposer-model", "strong", status=3).stderr
    assert "Give --calls" in cli(*command, "--calls", 8, status=2).stderr
