"""A server's errors and odd replies: each fails as little as it must."""

import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recflect
from recflect.core.calls import Message
from recflect.core.codec import dump
from recflect.core.errors import InputError, ModelError
from recflect.models.answers import read_answer
from recflect.models.refusals import Refusal
from tests.models.test_client import reply
from tests.server import Raw, careless, completion

pytestmark = pytest.mark.usefixtures("quick_retries")
SMALL = {"users": 2, "perturbations": "noise", "agents": "single-pass"}
FLAGS = ("--users", 2, "--perturbations", "noise", "--agents", "single-pass")


def error(message, status=400, **more):
    return Raw({"error": {"message": message, **more}}, status)


def for_the_first_prompt(server, answer):
    server.script = lambda request: (
        answer(request) if request.get("seed") == server.requests[0]["seed"] else careless(request)
    )


def statuses():
    return [case["status"] for case in recflect.cases()]


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: error("Prompt is too long", request=request),
        lambda request: error(f"Too long: {json.dumps(request)}"),
        lambda request: error(f"Can't process {dict(reversed(request.items()))}"),
        lambda request: Raw({"error": "Bad input", **request}, 422),
        lambda request: error("Your input was flagged", 403),
        lambda request: error("This model's maximum context length is 2048; lower max_completion_tokens"),
        lambda request: Raw("not gzip", headers={"content-encoding": "gzip"}),
    ],
)
def test_one_refused_prompt_fails_its_case_and_changes_no_other(server, answer):
    for_the_first_prompt(server, answer)
    recflect.compare(**server.settings, **SMALL)
    recflect.resume()
    assert statuses().count("error") == 1
    assert all({"temperature", "seed", "max_tokens"} <= set(request) for request in server.requests)


def test_a_field_is_kept_if_leaving_it_out_does_not_help(server):
    server.play(error("Can't do that at temperature 0"), error("Still no"), "Yes.")
    recflect.compare(**server.settings, **SMALL)
    assert ["temperature" in request for request in server.requests[:4]] == [True, False, True, True]


def test_any_number_of_refused_prompts_does_not_stop_a_run(server):
    server.play(error("Your input was flagged", 403))
    assert recflect.compare(**server.settings, **SMALL | {"users": 3})["status"] == "complete"
    assert len(server.requests) > 12


@pytest.mark.parametrize("message", ["Forbidden", "This API key is not valid"])
def test_a_403_for_the_key_stops_the_run(server, message):
    server.play(error(message, 403))
    with pytest.raises(ModelError, match="--api-key-env"):
        recflect.compare(**server.settings, **SMALL)


def test_replies_without_a_refused_field_are_cached_apart_and_reported(server):
    server.script = lambda request: error("temperature is not supported") if "temperature" in request else "Loose."
    for _ in range(2):
        server.requests.clear()
        assert "temperature 0" not in recflect.compare(**server.settings, **SMALL)["description"]
    assert len(server.requests) == 1
    server.play("Cold.")
    assert "temperature 0" in recflect.compare(**server.settings, **SMALL)["description"]
    assert {case["text"] for case in recflect.cases()} == {"Cold."}


@pytest.mark.parametrize(
    "refusal", [error("System role not supported"), error("Conversation roles must alternate", 500)]
)
def test_without_a_system_role_the_instruction_joins_the_first_user_message(server, cli, refusal):
    server.script = lambda request: refusal if request["messages"][0]["role"] == "system" else "Yes."
    assert cli("compare", *server.flags, *FLAGS).stderr.count("system role") == 1
    (system, first, *rest), sent = (request["messages"] for request in server.requests[:2])
    assert sent == [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
    assert recflect.show(1)["steps"][0]["call"]["messages"] == sent
    assert set(statuses()) == {"ok"}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (completion("Half a", "abort"), "error"),
        (completion("Half a", "error"), "error"),
        (completion("Half a", "insufficient_system_resource"), "error"),
        (completion("Half a", "content_filter"), "filtered"),
        (completion(None, refusal="I can't help."), "filtered"),
        (completion("Half a", "MAX_TOKENS"), "cut-off"),
        (completion("word " * 20_000), "cut-off"),
        (Raw(b" " * 9_000_000), "cut-off"),
        (completion("", reasoning_content='{"text": "Hmm."}'), "empty"),
        (completion("Whole.", "eos"), "ok"),
        (completion("Whole.", None), "ok"),
    ],
)
def test_an_answer_is_whole_only_if_it_ended_well(server, answer, status):
    assert reply(server, answer)["status"] == status
    reply(server)
    assert len(server.requests) == (1 if status == "ok" else 2)


def verdict(server, answer):
    server.script = lambda request: answer if "response_format" in request else careless(request)
    return recflect.explain(**server.settings, agent="self-critique")["steps"][1]["model_verdict"]


def test_a_verdict_that_ends_the_reasoning_is_read(server):
    thought = 'Not {"verdict": "reject"}, so:\n```json\n{"critique": "Fine {so far}.", "verdict": "accept"}\n```'
    assert verdict(server, completion("", reasoning_content=f"{thought} Or is it?")) == "unreadable"
    assert verdict(server, completion("", reasoning_content=thought)) == "accept"


def test_json_that_the_server_rejects_is_one_unreadable_verdict(server):
    failed = error("Failed to generate JSON for response_format.", code="json_validate_failed", failed_generation="{")
    assert verdict(server, failed) == "unreadable"
    assert ["response_format" in request for request in server.requests] == [False, True, False, True]


def test_the_servers_words_are_shown_at_the_first_wait(server, cli):
    server.play(error("Daily quota used up", 429), error("Daily quota used up", 429), "Yes.")
    assert cli("explain", *server.flags, "--agent", "single-pass").stderr.count("Daily quota used up") == 1


def test_extra_fields_are_sent_stored_and_part_of_the_cache_key(server, cli):
    for effort in ("low", "high", "high"):
        reply(server, "Yes.", extra_body={"reasoning_effort": effort})
    assert [request["reasoning_effort"] for request in server.requests] == ["low", "high"]
    assert recflect.show(1)["steps"][0]["call"]["reply"]["parameters"]["reasoning_effort"] == "low"
    server.script = careless
    flags = "--agent", "self-critique", "--reflector-model", "critic", "--extra-body", 'critic={"top_k": 1}'
    cli("explain", *server.flags, *flags)
    assert {(each["model"], each.get("top_k")) for each in server.requests[2:]} == {("scripted", None), ("critic", 1)}


@pytest.mark.parametrize("given", ["low", "[1]", '{"messages": []}', '{"a": NaN}'])
def test_bad_extra_fields_are_refused(server, given):
    with pytest.raises(InputError, match="--extra-body"):
        reply(server, extra_body=given)


def test_an_extra_field_that_the_server_refuses_stops_the_run(server):
    with pytest.raises(ModelError, match="--extra-body"):
        reply(server, error("Unknown parameter: top_k"), extra_body={"top_k": 1})


def test_thinking_that_shows_only_in_the_total_is_counted(server):
    answer = completion("Yes.")
    answer.body["usage"]["total_tokens"] = 1420
    assert reply(server, answer)["output_tokens"] == 520


def test_a_reasoning_model_with_no_room_stops_after_one_case_and_resumes_with_more(server, cli):
    thinking = completion(None, "length", reasoning_content="Hmm.")
    server.script = lambda request: careless(request) if request["max_tokens"] > 1024 else thinking
    assert "recflect resume 1 --max-tokens 8192" in cli("compare", *server.flags, *FLAGS, status=3).stderr
    assert len(server.requests) == 1
    cli("resume", "--max-tokens", 8192)
    assert set(statuses()) == {"ok"}


def test_a_larger_limit_asks_again_for_the_cut_off_answers_alone(server):
    settings = {**server.settings, **SMALL, "agents": "self-critique", "cache": False}
    expected = recflect.compare(**settings)["agents"]["self-critique"]
    server.requests.clear()

    def first_draft_runs_on(request):
        short = request["max_tokens"] == 50 and request["messages"] == server.requests[0]["messages"]
        return (
            completion("Try", "length")
            if short and request["seed"] == server.requests[0]["seed"]
            else careless(request)
        )

    server.script = first_draft_runs_on
    recflect.compare(**settings, max_tokens=50)
    before = len(server.requests)
    found = recflect.resume(max_tokens=2000)["agents"]["self-critique"]
    assert {(each["seed"], each["max_tokens"]) for each in server.requests[before:]} == {
        (server.requests[0]["seed"], 2000)
    }
    assert (found["robustness"], found["margin"]) == (expected["robustness"], expected["margin"])
    with pytest.raises(InputError, match="2000"):
        recflect.resume(max_tokens=100)


def test_waiting_in_the_servers_queue_is_no_timeout(server):
    turn = threading.Lock()

    def one_at_a_time(request):
        with turn:
            time.sleep(0.25)
        return "Yes."

    server.script = one_at_a_time
    recflect.compare(**server.settings, **SMALL | {"rotate": True}, timeout=1.2, retries=0)
    assert statuses() == ["ok"] * 8


ANY_TEXT = st.text(st.characters() | st.sampled_from("\ud83d\x00{}"))
ANY_JSON = st.recursive(
    st.none() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["error", "message", "seed"]), inner),
    max_leaves=8,
)


@given(st.lists(ANY_TEXT | st.sampled_from(["<think>", "</think>"])).map("".join), ANY_TEXT, ANY_JSON)
def test_any_completion_can_be_stored(content, reasoning, finish_reason):
    stored = json.loads(dump(read_answer(content, reasoning, finish_reason, {"type": "object"})))
    assert stored["text"] or stored["status"] != "ok"


@given(ANY_TEXT | ANY_JSON.map(json.dumps))
def test_any_body_of_a_503_is_a_passing_failure(body):
    assert Refusal.read(503, body, [Message("user", "Why?")], {"seed": 1}).cause(True) == "passing"
