"""Every answered call counts against the budget, once."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_openai import ChatOpenAI

import recflect
from recflect.core.errors import ModelError
from recflect.evaluation.auditing.exam import questions
from tests.app.test_explainer import FALSE, HISTORY, ITEM
from tests.data.samples import ROWS, write_log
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


def test_a_judges_calls_count_and_so_do_exams(server):
    recflect.compare(**server.settings, **SMALL, judge_model="judge")
    assert all("judge" in {request["model"] for request in each} for each in (server.requests, server.exams))
    assert recflect.runs()[0]["spent"] == pytest.approx(server.paid * A_CALL)


def test_a_dry_run_counts_the_judge_and_no_call_for_the_template_agent(server):
    estimate = recflect.compare(
        **server.settings, **SMALL, agents="template,single-pass", judge_model="judge", dry_run=True
    )
    assert estimate["agents"]["template"]["most"]["calls"] == 0
    assert [estimate[each]["most"]["calls"] for each in ("judge", "exams")] == [2 * estimate["cases"], len(questions())]
    assert estimate["calls"] == 3 * estimate["cases"] + len(questions())
    assert estimate["cost"] > estimate["agents"]["single-pass"]["most"]["cost"]


def test_a_dry_run_brackets_a_pack_with_no_critique_template(server):
    settings = {**server.settings, **SMALL, "agents": "reflective", "prompts": "natural"}
    estimate = recflect.compare(**settings, dry_run=True)["agents"]["reflective"]
    server.play('You loved "Nothing Like It".')
    calls = recflect.compare(**settings)["agents"]["reflective"]["calls"]
    assert estimate["least"]["calls"] <= calls <= estimate["most"]["calls"]


async def test_a_cancelled_explanation_pays_for_its_draft(server):
    asked_again, released = threading.Event(), threading.Event()

    def script(request):
        if len(server.requests) > 1:
            asked_again.set()
            released.wait(60)
        return FALSE

    server.script = script
    async with recflect.Explainer(**server.settings, agent="check-only", price="2,10", budget=A_CALL / 2) as explainer:
        call = asyncio.create_task(explainer.aexplain(HISTORY, ITEM))
        await asyncio.to_thread(asked_again.wait, 60)
        call.cancel()
        assert explainer.spent == pytest.approx(A_CALL)
        with pytest.raises(recflect.BudgetError):
            await explainer.aexplain(HISTORY, ITEM)
    released.set()


def test_an_own_agent_whose_calls_cannot_be_seen_is_warned_of(server):
    def agent(case):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(ChatOpenAI(**server.settings, api_key="none").invoke, "Why?").result().text

    server.play("Fine.")
    with pytest.warns(recflect.DataWarning, match="No call of your agent's was seen"):
        recflect.compare(**SMALL, agents=agent, budget=1)


@pytest.mark.filterwarnings("ignore::recflect.DataWarning")
def test_a_dry_run_counts_the_judges_prompt_with_long_reviews_and_descriptions(server):
    words = " ".join(f"word{number}" for number in range(300))
    log = write_log("log.csv", [row | {"review": words, "description": words} for row in ROWS])
    settings = {**server.settings, **SMALL, "data": log, "agents": "single-pass", "judge_model": "judge"}
    estimate = recflect.compare(**settings, dry_run=True)["judge"]["most"]["prompt_tokens"]
    server.script = lambda request: careless(request) if request["model"] == "judge" else "You adore twisty plots."
    recflect.compare(**settings)
    judged = [request["messages"] for request in server.requests if request["model"] == "judge"]
    sent = [sum(len(each["content"]) for each in messages) / 4 for messages in judged]
    assert sum(sent) <= estimate <= 1.25 * sum(sent)
