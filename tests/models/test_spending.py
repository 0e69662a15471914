"""Every answered call counts against the budget, once."""

import pytest

import recflect
from recflect.core.errors import ModelError
from recflect.evaluation.auditing.exam import questions
from tests.server import Raw, careless, completion

A_CALL = (900 * 2 + 20 * 10) / 1e6  # the server's counts at the price below
SMALL = {"users": 2, "perturbations": "noise", "price": "2,10"}


@pytest.mark.parametrize("cache", [True, False])
def test_drafts_count_when_the_run_stops_before_their_critiques(server, cache):
    answered = []

    def script(request):
        if stopping and "response_format" in request and len(answered) > 5:
            return Raw({"error": "bad key"}, 401)
        answered.append(request)
        return careless(request)

    server.script, stopping = script, True
    with pytest.raises(ModelError):
        recflect.compare(**server.settings, **SMALL, agents="self-critique", cache=cache, concurrency=1)
    assert recflect.runs()[0]["spent"] == pytest.approx(len(answered) * A_CALL)
    stopping = False
    recflect.resume(concurrency=8)
    assert recflect.runs()[0]["spent"] == pytest.approx(len(answered) * A_CALL)


def test_an_aborted_answer_is_paid_for(server):
    server.play(completion("Half a", "abort"), "Yes.")
    recflect.compare(**server.settings, **SMALL, agents="single-pass")
    recflect.resume()
    assert recflect.runs()[0]["spent"] == pytest.approx(len(server.requests) * A_CALL)


def test_a_judges_calls_count(server):
    recflect.compare(**server.settings, **SMALL, judge_model="judge")
    assert "judge" in {request["model"] for request in server.requests}
    assert recflect.runs()[0]["spent"] == pytest.approx(len(server.requests) * A_CALL)


def test_a_dry_run_counts_the_judge_and_no_call_for_the_template_agent(server):
    estimate = recflect.compare(
        **server.settings, **SMALL, agents="template,single-pass", judge_model="judge", dry_run=True
    )
    assert estimate["agents"]["template"]["most"]["calls"] == 0
    judged = 2 * estimate["cases"] + len(questions())
    assert (estimate["judge"]["most"]["calls"], estimate["calls"]) == (judged, judged + estimate["cases"])
    assert estimate["cost"] > estimate["agents"]["single-pass"]["most"]["cost"]


def test_a_dry_run_brackets_a_pack_with_no_critique_template(server):
    settings = {**server.settings, **SMALL, "agents": "reflective", "prompts": "natural"}
    estimate = recflect.compare(**settings, dry_run=True)["agents"]["reflective"]
    server.play('You loved "Nothing Like It".')
    calls = recflect.compare(**settings)["agents"]["reflective"]["calls"]
    assert estimate["least"]["calls"] <= calls <= estimate["most"]["calls"]
