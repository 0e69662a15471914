"""The user's own functions and graphs as agents."""

import asyncio
import json
import operator
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Annotated, TypedDict

import httpx2
import pytest
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command

import recflect
from recflect.core.progress import Progress
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.fork.write import Watcher, write_fork
from recflect.models.session import start_servers
from recflect.prompts.pack import open_pack
from recflect.store.store import Store
from tests.server import completion

SMALL = {"users": 2, "rotate": True}  # 8 cases


def praise(case):
    best = max(case["history"], key=lambda row: row["rating"] or 0)
    return f'Try "{case["item"]["title"]}", because you liked "{best["title"]}".'


def errors():
    return [recflect.show(each["trace"])["steps"][-1]["call"]["reply"]["error"] for each in recflect.cases()]


class State(TypedDict, total=False):
    history: list
    item: dict
    notes: Annotated[list, operator.add]
    text: str


def two_calls(server, ran=None):
    """A graph that plans, loops once more through `plan` by a Command, and writes."""
    chat = ChatOpenAI(model="theirs", base_url=server.url, api_key="none", use_responses_api=False)
    ran = [] if ran is None else ran

    @tool(description="Ask the model.")
    def ask(question: str):
        return chat.invoke(question).text

    def plan(state):
        ran.append("plan")
        note = "again" if state["notes"] else ask.invoke({"question": "Plan."})
        return Command(update={"notes": [note]}, goto="write" if state["notes"] else "plan")

    async def write(state):
        ran.append("write")
        await chat.ainvoke("Write.")
        return {"text": f"{state['history'][0]['title']}: {' '.join(state['notes'])}"}

    return StateGraph(State).add_node(plan).add_node(write).add_edge(START, "plan").compile(name="planner")


def test_an_exception_fails_its_cases_with_its_line_and_cause(server, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789")
    Path("faulty.py").write_text(
        "async def agent(case):\n    try:\n        case['nothing']\n    except KeyError as error:\n"
        "        raise ValueError('refused sk-0123456789') from error"
    )
    report = recflect.compare(**server.settings, **SMALL, agents="single-pass,faulty:agent")
    assert [agent["failed"] for agent in report["agents"].values()] == [0, 2]
    error = recflect.show(2)["steps"][0]["call"]["reply"]["error"]
    assert error == "ValueError: refused [key] (faulty.py, line 5), caused by KeyError: 'nothing'"


@pytest.mark.parametrize(("source", "sign"), [(None, "No module named"), ("raise SystemExit(0)", "line 1")])
def test_an_agent_that_cannot_be_loaded_is_named(cli, source, sign):
    if source:
        Path("absent.py").write_text(source)
    assert sign in cli("compare", "--agents", "absent:agent", status=2).stderr


@pytest.mark.parametrize("how", ["leave", "async_leave", "graph"])
def test_an_exit_fails_its_case_and_the_gate_is_judged(cli, how):
    Path("quitter.py").write_text(
        "import sys\nfrom langgraph.graph import StateGraph\n"
        "def leave(case): sys.exit(0)\nasync def async_leave(case): sys.exit(0)\n"
        "graph = StateGraph(dict).add_node(leave).set_entry_point('leave').compile()"
    )
    flags = "--users", 2, "--rotate", "--fail-under", "margin=0.99", "--json"
    report = json.loads(cli("compare", "--agents", f"quitter:{how}", *flags, status=1).stdout)
    assert report["agents"][f"quitter:{how}"]["failed"] == 2
    assert all(error.startswith("SystemExit") for error in errors())


def test_prints_stay_out_of_the_json_and_a_repeated_flag_adds_an_agent_from_test_py(cli):
    Path("test.py").write_text(
        "print('loading')\ndef a(case): print('thinking'); return 'A.'\nasync def b(case): print('so'); return 'B.'"
    )
    result = cli("compare", "--agents", "test:a", "--agents", "./test.py:b", "--users", 1, "--rotate", "--json")
    assert list(json.loads(result.stdout)["agents"]) == ["test:a", "./test.py:b"]
    assert "thinking" in result.stderr


def test_an_async_client_outlives_a_run(server):
    client = httpx2.AsyncClient()
    server.play("Fine.")

    async def agent(case):
        return (await client.post(server.url, json={})).text

    reports = [recflect.compare(agents=agent, **SMALL) for _ in range(2)]
    assert [report["agents"]["agent"]["scored"] for report in reports] == [2, 2]


@pytest.mark.parametrize("as_graph", [False, True])
def test_sync_calls_do_not_queue_for_threads(as_graph):
    first, together = iter([True]), threading.Barrier(39)

    def agent(case):
        next(first, False) or together.wait(20)
        return {"text": "Fine."}

    chosen = StateGraph(State).add_node(agent).add_edge(START, "agent").compile() if as_graph else agent
    recflect.compare(agents=[chosen], users=10, rotate=True, concurrency=40)
    assert [each["status"] for each in recflect.cases()] == ["ok"] * 40


def test_a_call_that_hangs_fails_its_case_and_the_command_ends():
    Path("slow.py").write_text(
        "import time\nnaps = [600]\ndef agent(case):\n    time.sleep(sum(naps[:1]) and naps.pop())\n    return 'A.'"
    )
    command = [sys.executable, "-m", "recflect", "compare", "--agents", "slow:agent", "--users", "1", "--timeout", "2"]
    assert subprocess.run([*command, "--rotate"], capture_output=True, timeout=120).returncode == 1
    assert [each["status"] for each in recflect.cases()] == ["error", "ok", "ok", "ok"]
    assert "--timeout" in errors()[0]


def test_each_case_gets_a_fresh_thread_of_a_checkpointed_graph():
    def note(state):
        return {"notes": ["x"], "text": f"{len(state['notes'])} earlier."}

    saver = InMemorySaver()
    recflect.compare(agents=StateGraph(State).add_node(note).add_edge(START, "note").compile(saver), **SMALL)
    assert {each["text"] for each in recflect.cases()} == {"0 earlier."}
    assert not list(saver.list(None))


async def test_ctrl_c_in_a_notebook_stops_the_run_resumably():
    calls, main = [], threading.main_thread()

    async def agent(case):
        calls.append(case)
        if len(calls) == 5:
            signal.pthread_kill(main.ident, signal.SIGINT)
            await asyncio.sleep(30)
        return "Fine."

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            recflect.compare(agents=agent, users=5, concurrency=1)
    finally:
        signal.signal(signal.SIGINT, before)
    while recflect.runs()[0]["running"]:
        time.sleep(0.05)
    assert (len(calls), recflect.runs()[0]["done"]) == (5, 4)
    assert recflect.resume(concurrency=8)["status"] == "complete"


def test_python_objects_are_labelled_by_name_and_get_no_user_id_in_a_comparison():
    agents = [praise, lambda case: f"{case['user']['id']}.", lambda case: "B.", "template"]
    assert list(recflect.compare(agents=agents, **SMALL)["agents"]) == ["praise", "lambda", "lambda-2", "template"]
    assert {each["text"] for each in recflect.cases() if each["agent"] == "lambda"} == {"None."}
    trace = recflect.explain(agent=agents[1])
    assert trace["text"] == f"{trace['user']}."
    assert list(recflect.compare(agents={"mine": praise}, **SMALL)["agents"]) == ["mine"]


def test_a_graphs_nodes_are_steps_and_its_calls_are_counted_and_priced(server):
    server.play("Noted.")
    report = recflect.compare(agents=two_calls(server), price="theirs=1,10", **SMALL)
    figures = report["agents"]["planner"]
    assert (figures["calls"], figures["prompt_tokens"], len(server.requests)) == (16, 16 * 900, 16)
    assert figures["cost"] == recflect.runs()[0]["spent"] == pytest.approx(16 * 1100 / 1e6)
    steps = recflect.show(1)["steps"]
    assert [step["name"] or step["node"] for step in steps] == ["plan", "plan", "write", "reason"]
    assert steps[0]["call"]["messages"] == [{"role": "user", "content": "Plan."}]
    assert json.loads(steps[0]["text"]) == {"notes": ["Noted."]}


def test_a_graph_is_held_to_the_budget(server):
    server.play("Noted.")
    with pytest.raises(recflect.BudgetError):
        recflect.compare(agents=two_calls(server), price="1,10", budget=0.004, concurrency=1)
    assert len(server.requests) == 4
    with pytest.raises(recflect.InputError, match="price of theirs"):
        recflect.compare(agents=two_calls(server), price="other=1,10", budget=0.004)
    assert len(server.requests) <= 6


def test_a_graph_that_loops_for_ever_is_stopped_by_the_budget(server):
    chat = ChatOpenAI(model="theirs", base_url=server.url, api_key="none", use_responses_api=False)
    graph = StateGraph(State).add_node("again", lambda state: {"text": chat.invoke("More.").text})
    server.play("More.")
    with pytest.raises(recflect.BudgetError):
        recflect.compare(
            agents=graph.add_edge(START, "again").add_edge("again", "again").compile(), price="1,10", budget=0.004
        )
    assert len(server.requests) < 10


def test_a_graph_of_messages_is_given_the_case_and_a_cut_off_answer_is_not_scored(server):
    chat = ChatOpenAI(model="theirs", base_url=server.url, api_key="none", use_responses_api=False)
    graph = StateGraph(MessagesState).add_node("talk", lambda state: {"messages": chat.invoke(state["messages"])})
    server.play(completion("Half a", "length"), "Whole.")
    recflect.compare(agents=graph.add_edge(START, "talk").add_edge("talk", END).compile(), users=1, rotate=True)
    assert [each["status"] for each in recflect.cases()] == ["cut-off", "ok", "ok", "ok"]
    assert json.loads(server.requests[0]["messages"][0]["content"])["history"]


def test_reflection_revises_an_own_draft_in_its_own_voice_and_is_set_against_it(server):
    drafts = []

    def boast(case):
        drafts.append(case)
        return f'"{case["item"]["title"]}" is a treat. You loved "Nowhere Land".'

    server.play("Enjoy it.")
    report = recflect.compare(**server.settings, **SMALL, agents=[praise, boast, recflect.with_reflection(boast)])
    assert len(drafts) == 8
    assert ("reflective+boast", "boast") in {(each["agent"], each["baseline"]) for each in report["differences"]}
    trace = recflect.show(3)
    assert [step["node"] for step in trace["steps"]][:3] == ["reason", "reflect", "refine"]
    assert "Nowhere Land" not in trace["steps"][2]["text"]
    asked = [message["content"] for message in trace["steps"][2]["call"]["messages"]]
    assert asked[0] in open_pack("natural").templates["reason"]
    assert trace["steps"][0]["text"] in asked


def test_only_a_loop_that_revises_can_take_an_own_agent():
    with pytest.raises(recflect.InputError, match="reflective"):
        recflect.compare(agents=recflect.with_reflection(praise, "best-of-n"))


def forked(index, edit):
    with Store("recflect.db") as store:
        fork = edit(Fork.at(store, store.traces.record(1), index))
        catalogue, watcher = store.runs.catalogue(1), Watcher(print, print, print)
        with start_servers(fork.settings, Progress()) as servers:
            return store.traces.record(asyncio.run(write_fork(store, fork, catalogue, servers, watcher)))


def test_a_graph_is_forked_from_a_node_without_running_those_before(server):
    server.play("Noted.")
    recflect.explain(agent=two_calls(server, ran := []))
    ran.clear()
    record = forked(2, lambda fork: fork.with_row(0, "Edited", "", ""))
    assert (record.result.text, ran, record.result.cost.sent) == ("Edited: Noted. again", ["write"], 1)
    ran.clear()
    record = forked(0, lambda fork: fork.with_update('{"notes": ["Mine."]}'))
    assert (record.result.text.partition(": ")[2], ran) == ("Mine. again", ["plan", "write"])


def test_the_loop_around_a_graph_is_forked_with_a_critique(server):
    server.play("Noted.")
    recflect.explain(**server.settings, agent=recflect.with_reflection(two_calls(server, ran := [])))
    ran.clear()
    record = forked(4, lambda fork: fork.with_critique("Be brief."))
    assert [step.node for step in record.trace.steps][:6] == ["own", "own", "own", "reason", "reflect", "refine"]
    assert record.trace.steps[record.trace.kept].is_draft
    assert not ran
