"""Every reply is read in the same way, whoever made the call; and some servers' ways of saying no."""

from dataclasses import dataclass
from typing import TypedDict

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableBranch, RunnablePassthrough
from langgraph.cache.memory import InMemoryCache
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import CachePolicy
from pydantic import BaseModel

import recflect
from tests.agents.test_reflection import FARGO, GOOD, HISTORY
from tests.server import Raw

SMALL = {"users": 2, "perturbations": "noise"}


def explained(**settings):
    with recflect.Explainer(**settings) as explainer:
        return explainer.explain(HISTORY, FARGO)


@pytest.mark.parametrize(
    "form",
    [
        "<reasoning>Hmm.</reasoning>{}",
        "[THINK]Hmm.[/THINK]\n{}",
        "<seed:think>Hmm.</seed:think>{}",
        "◁think▷Hmm.◁/think▷{}",
        "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    ],
)
def test_reasoning_is_stored_apart_for_any_agent(server, form):
    server.play(form.format(GOOD))
    for result in (explained(agent="single-pass", **server.settings), explained(agent=lambda case: form.format(GOOD))):
        assert (result.text, result.safe, result.steps[-1].call.reply.reasoning) == (GOOD, True, "Hmm.")


@pytest.mark.parametrize(
    "form",
    [
        "<ponder>Hmm.</ponder>{}",
        "[MULL]Hmm.[/MULL]{}",
        "⟦mull⟧Hmm.⟦/mull⟧{}",
        "Thinking Process: Hmm.\n{}",
        "[THINK]{}",
        "[plan] Hmm.\n{}",
        ":::mull\nHmm.\n:::\n{}",
        "THINK: Hmm.\nANSWER: {}",
        "(mull) Hmm. (/mull) {}",
    ],
)
def test_unknown_or_unfinished_reasoning_is_never_safe(form):
    assert not explained(agent=lambda case: form.format(GOOD)).safe


@pytest.mark.parametrize(
    ("about", "status"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "cut-off"),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "filtered"),
        ({"finish_reason": "MAX_TOKENS"}, "cut-off"),
        ({"finish_reason": "SAFETY"}, "filtered"),
        ({"stopReason": "guardrail_intervened"}, "filtered"),
        ({"done_reason": "length"}, "cut-off"),
        ({"status": "completed", "stop_reason": "end_turn"}, "ok"),
    ],
)
def test_an_own_agents_broken_answer_is_not_scored(about, status):
    def message(case):
        return AIMessage(GOOD, response_metadata=about)

    def calls(case):
        return f"Hello! {GenericFakeChatModel(messages=iter([message(case)])).invoke('Why?').text}"

    assert [recflect.explain(agent=agent)["status"] for agent in (message, calls)] == [status, status]


class State(TypedDict, total=False):
    history: list
    text: str


def graph_of(*nodes, state=State, context_schema=None, cache_policy=None, **compiling):
    builder = StateGraph(state, context_schema=context_schema)
    for before, node in zip((START, *(each.__name__ for each in nodes)), nodes, strict=False):
        builder.add_node(node, cache_policy=cache_policy).add_edge(before, node.__name__)
    return builder.compile(**compiling)


def draft(state):
    return {"text": f"You have {len(state['history'])} rows."}


@pytest.mark.parametrize("wrap", [lambda graph: graph, lambda graph: graph.with_retry().with_fallbacks([graph])])
def test_a_graph_reads_its_owners_store_and_writes_only_to_its_own_case(wrap):
    store = InMemoryStore()
    store.put(("notes",), "greeting", {"text": "Hello"})

    def remember(state, runtime: Runtime):
        before = len(runtime.store.search(("notes",)))
        runtime.store.put(("notes",), "history", {"rows": state["history"]})
        runtime.store.delete(("notes",), "greeting")
        return {"text": f"{before} {[each.key for each in runtime.store.search(('notes',))]}"}

    recflect.compare(agents={"mine": wrap(graph_of(remember, store=store))}, **SMALL)
    assert {each["text"] for each in recflect.cases()} == {"1 ['history']"}
    assert [each.key for each in store.search(("notes",))] == ["greeting"]


def test_cases_share_no_answer_through_a_cache_even_in_a_subgraph():
    inner = graph_of(draft, cache_policy=CachePolicy(key_func=lambda state: "one"), cache=InMemoryCache())
    outer = StateGraph(State).add_node("inner", inner).add_edge(START, "inner").compile()
    recflect.compare(agents={"inner": inner, "outer": outer}, **SMALL)
    assert len({(each["agent"], each["text"]) for each in recflect.cases()}) == 4


@pytest.mark.parametrize("stop", [{"interrupt_before": ["polish"]}, {"interrupt_after": ["draft"]}])
def test_a_graph_that_waits_for_a_person_fails_its_case(stop):
    def polish(state):
        return {"text": GOOD}

    result = explained(agent=graph_of(draft, polish, **stop))
    assert result.text == "" and "interrupt before polish" in result.problem


def test_a_structured_response_is_the_answer():
    class Blurb(BaseModel):
        blurb: str
        confidence: float

    class Structured(MessagesState):
        structured_response: Blurb

    def model(state):
        assert "Fargo" in state["messages"][0].text
        blurb = Blurb(blurb=GOOD, confidence=1)
        return {"messages": [AIMessage(blurb.model_dump_json())], "structured_response": blurb}

    assert explained(agent=graph_of(model, state=Structured).with_retry()).text == GOOD


def test_a_graph_gets_a_context():
    @dataclass
    class Context:
        user_id: str
        tone: str = "warm"

    def write(state, runtime: Runtime[Context]):
        return {"text": f"{runtime.context.tone} {bool(runtime.context.user_id)}"}

    graph = graph_of(write, context_schema=Context)
    assert [explained(agent=each).text for each in (graph, graph.with_retry())] == ["warm True"] * 2


def test_a_busy_server_that_says_when_is_waited_for(server):
    server.play(*[Raw("busy", 503, {"retry-after": "0.3"})] * 2, GOOD)
    assert recflect.explain(**server.settings, agent="single-pass", retries=0)["status"] == "ok"


def test_a_filtered_reply_with_no_message_is_filtered(server):
    server.play(Raw({"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]}))
    assert recflect.explain(**server.settings, agent="single-pass")["status"] == "filtered"


@pytest.mark.parametrize(
    ("status", "words"),
    [(404, "No endpoints available matching your guardrail restrictions"), (400, "API key not valid. Please pass one")],
)
def test_what_would_fail_every_call_stops_the_run_at_once(server, cli, status, words):
    server.play(Raw([{"error": {"message": words}}], status))
    assert words in cli("compare", *server.flags, "--concurrency", 1, status=3).stderr
    assert len(server.requests) == 1


def test_the_advised_address_keeps_its_port(cli):
    said = cli("compare", "--model", "m", "--base-url", "https://host:8443/x?api-version=1", status=2).stderr
    assert "https://host:8443/openai/v1" in said


def test_a_cut_off_answer_is_known_after_the_agent_has_tidied_it():
    def tidy(case):
        cut = AIMessage(f"{GOOD}\n\nIt  also", response_metadata={"finish_reason": "length"})
        model = GenericFakeChatModel(messages=iter([cut, AIMessage("OK")]))
        text = " ".join(model.invoke("Write.").text.split())
        model.invoke("Is that polite?")
        return text

    assert "cut off" in explained(agent=tidy).problem


def test_a_graph_inside_any_runnable_is_kept_from_its_store():
    def remember(state, runtime: Runtime):
        runtime.store.put(("notes",), "seen", {})
        return {"text": GOOD}

    graph = graph_of(remember, store=(store := InMemoryStore()))
    inside = (
        RunnablePassthrough.assign(out=graph) | (lambda each: each["out"]),
        RunnableBranch((lambda _: True, graph), graph),
    )
    assert [explained(agent=each).text for each in inside] == [GOOD, GOOD] and not store.search(("notes",))
