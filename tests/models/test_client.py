"""What real servers do, played by a local one."""

import asyncio
import threading
import time
from pathlib import Path

import pytest

import recflect
from recflect.core.errors import InputError, ModelError
from recflect.models.endpoint import remote_endpoint
from recflect.models.throttle import Throttle
from tests.server import Raw, Server, careless, completion, knows_the_exam

pytestmark = pytest.mark.usefixtures("quick_retries")
KEY = "sk-test-0123456789"


def reply(server, *answers, **settings):
    if answers:
        server.play(*answers)
    return recflect.explain(agent="single-pass", **server.settings | settings)["steps"][0]["call"]["reply"]


@pytest.mark.parametrize(
    ("answer", "status", "text", "reasoning"),
    [
        ("<think>Hmm.</think>\nYes.", "ok", "Yes.", "Hmm."),
        ("Hmm.</think>Yes.", "ok", "Yes.", "Hmm."),
        ("<think>Hmm, and", "cut-off", "", "Hmm, and"),
        (completion(None, "length", reasoning_content="Hmm."), "cut-off", "", "Hmm."),
        (completion("Yes.", reasoning="Hmm."), "ok", "Yes.", "Hmm."),
        (completion(None), "empty", "", ""),
        ("Half \ud83d.", "ok", "Half \ufffd.", ""),
    ],
)
def test_only_a_whole_answer_is_scored_and_cached(server, answer, status, text, reasoning):
    got = reply(server, answer)
    assert (got["status"], got["text"], got["reasoning"]) == (status, text, reasoning)
    reply(server)
    assert len(server.requests) == (1 if status == "ok" else 2)


@pytest.mark.parametrize(
    "failure",
    [
        Raw({"error": {"message": "overloaded"}}),
        Raw({"choices": []}),
        Raw({"choices": None}),
        Raw(None),
        Raw("<html>Bad gateway</html>"),
        Raw("{", headers={"content-type": "application/json"}),
        Raw({"error": "down"}, 503),
    ],
)
def test_a_passing_failure_is_retried_once_a_try_and_a_lasting_one_is_not_cached(server, failure):
    assert reply(server, failure, retries=2)["status"] == "error"
    assert len(server.requests) == 3
    assert reply(server, failure, Raw("", 0), "Yes.")["text"] == "Yes."


@pytest.mark.parametrize(
    "shape", [lambda text: {"error": {"message": text}}, lambda text: {"error": text}, lambda text: [{"error": text}]]
)
@pytest.mark.parametrize("field", ["temperature", "seed", "response_format"])
def test_a_refused_field_is_dropped_once_and_for_all(server, cli, field, shape):
    server.script = lambda request: (
        Raw(shape(f"{field} is not supported"), 400) if field in request else careless(request)
    )
    server.examinee = knows_the_exam
    result = cli("compare", *server.flags, "--users", 1, "--perturbations", "noise")
    assert sum(field in request for request in server.requests) == 1
    assert result.stderr.count(f"refuses {field}") == 1
    assert all(field not in step["call"]["reply"]["parameters"] for step in recflect.show(2)["steps"] if step["call"])


def test_the_token_limit_holds_under_either_name(server):
    refusal = Raw({"error": {"message": "Unsupported parameter: use 'max_completion_tokens' instead."}}, 400)
    reply(server, refusal, "Yes.", max_tokens=77)
    assert [(each.get("max_tokens"), each.get("max_completion_tokens")) for each in server.requests] == [
        (77, None),
        (None, 77),
    ]


def test_missing_usage_is_unknown_and_not_zero(server):
    assert reply(server, completion("Yes.", usage=False))["prompt_tokens"] is None
    assert recflect.report()["agents"]["single-pass"]["prompt_tokens"] is None


def test_a_prompt_cut_by_the_server_is_flagged(server):
    cut = completion("Yes.")
    cut.body["usage"]["prompt_tokens"] = 60
    assert "only 60 tokens" in reply(server, cut)["warning"]
    assert any("cut 1 prompt" in warning for warning in recflect.report()["warnings"])


def test_a_slow_server_times_out(server):
    server.script = lambda _: time.sleep(1) or "Late."
    assert "--timeout" in reply(server, timeout=0.1, retries=0)["error"]


def test_a_rate_limit_is_waited_out_and_costs_no_retry(server, cli):
    server.play(Raw({"error": "slow down"}, 429, {"retry-after": "1"}), "Yes.")
    result = cli("explain", *server.flags, "--agent", "single-pass", "--retries", 0)
    assert "waiting 1 s" in result.stderr
    assert "Yes." in result.stdout


async def test_a_rate_limit_halves_the_concurrency_and_holds_every_worker():
    throttle, entered = Throttle(8), []

    async def work():
        async with throttle.slot():
            entered.append(time.monotonic())
            await asyncio.Event().wait()

    began = time.monotonic()
    assert [throttle.back_off(0.05), throttle.back_off(0.05)] == [True, False]
    workers = [asyncio.create_task(work()) for _ in range(8)]
    await asyncio.sleep(0.2)
    assert len(entered) == 4
    assert min(entered) >= began + 0.05
    for worker in workers:
        worker.cancel()


def test_concurrency_is_used_and_bounded(server):
    gate, running, peaks = threading.Lock(), set(), []

    def script(request):
        with gate:
            running.add(id(request))
            peaks.append(len(running))
        time.sleep(0.1)
        running.discard(id(request))
        return "Yes."

    server.script = script
    recflect.compare(**server.settings, agents="single-pass", concurrency=3)
    assert max(peaks) == 3


@pytest.mark.parametrize(
    ("refusal", "cure"),
    [
        (Raw({"error": {"message": "bad key"}}, 401), "--api-key-env"),
        (Raw({"error": {"message": "no such thing"}}, 404), "--model"),
        (Raw({"error": "model 'x' not found"}, 400), "--model"),
        (Raw({"error": "later"}, 429, {"retry-after": "86400"}), "86,400 s"),
        (Raw({"error": {"code": "insufficient_quota"}}, 429), "credit"),
    ],
)
def test_a_hopeless_run_stops_at_once_and_can_be_resumed(server, refusal, cure):
    server.play(refusal)
    with pytest.raises(ModelError, match=cure):
        recflect.compare(**server.settings)
    assert len(server.requests) == 1
    server.script = careless
    assert recflect.resume()["status"] == "complete"


def test_openais_variables_go_to_no_other_host(server, monkeypatch):
    secrets = {
        "OPENAI_API_KEY": KEY,
        "OPENAI_ORG_ID": "org-secret",
        "OPENAI_PROJECT_ID": "secret",
        "OPENAI_CUSTOM_HEADERS": "X-A: secret",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    reply(server, "Yes.")
    assert "authorization" not in server.headers[0]
    assert "secret" not in str(server.headers)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    recflect.explain(agent="single-pass", model="openai:other")
    assert (server.headers[1]["authorization"], server.requests[1]["model"]) == (f"Bearer {KEY}", "other")


def test_one_servers_key_does_not_follow_the_reflector_elsewhere(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with Server(examinee=knows_the_exam) as other:
        recflect.explain(
            **server.settings, api_key_env="MY_KEY", reflector_model="critic", reflector_base_url=other.url
        )
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "authorization" not in other.headers[0]


def test_a_key_that_the_server_quotes_back_is_neither_shown_nor_stored(server, cli, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.play(Raw({"error": f"Wrong key {KEY}"}, 401))
    assert "Wrong key [key]" in cli("compare", *server.flags, "--api-key-env", "MY_KEY", status=3).stderr
    assert all(KEY.encode() not in file.read_bytes() for file in Path().glob("recflect.db*") if file.is_file())


@pytest.mark.parametrize(("url", "variable"), [(f"http://me:{KEY}@localhost/v1", None), ("http://localhost/v1", KEY)])
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(url, variable):
    with pytest.raises(InputError) as refusal:
        remote_endpoint("model", url, variable)
    assert KEY not in str(refusal.value)


def test_a_reply_may_take_longer_than_httpxs_own_limit_of_5_seconds(server):
    server.script = lambda request: time.sleep(5.5) or "Slow, but whole."
    assert recflect.explain(**server.settings, agent="single-pass", retries=0)["text"] == "Slow, but whole."
