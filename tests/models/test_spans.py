import json

import pytest
from langchain_openai import ChatOpenAI
from langgraph.graph import StateGraph
from openinference.semconv.resource import ResourceAttributes
from openinference.semconv.trace import MessageAttributes, SpanAttributes

import recflect
from tests.server import Raw, knows_the_exam


def test_spans_have_openinferences_attributes_and_no_others(server, cli):
    recflect.explain(**server.settings, agent="single-pass")
    [resource] = json.loads(cli("export", "--format", "otlp").stdout)["resourceSpans"]
    assert ResourceAttributes.PROJECT_NAME in {each["key"] for each in resource["resource"]["attributes"]}
    call, root = ({each["key"] for each in span["attributes"]} for span in resource["scopeSpans"][0]["spans"])
    assert {SpanAttributes.OPENINFERENCE_SPAN_KIND, SpanAttributes.LLM_SYSTEM} <= call
    for key in call | root:
        lists = (SpanAttributes.LLM_INPUT_MESSAGES, SpanAttributes.LLM_OUTPUT_MESSAGES)
        name, known = (key.split(".", 3)[3], MessageAttributes) if key.startswith(lists) else (key, SpanAttributes)
        assert name in vars(known).values()


def spans(cli):
    [resource] = json.loads(cli("export", "--format", "otlp").stdout)["resourceSpans"]
    return [
        span | {each["key"]: next(iter(each["value"].values())) for each in span["attributes"]}
        for span in resource["scopeSpans"][0]["spans"]
    ]


def test_each_call_of_a_graph_is_a_span_under_its_nodes_name(server, cli):
    model = ChatOpenAI(base_url=server.url, api_key="none", model="mine", max_retries=0)
    graph = StateGraph(dict).add_node("muse", lambda _: {"text": [model.invoke("Go.").text for _ in range(3)][-1]})
    server.script = lambda request: "It is great."
    recflect.compare(agents={"mine": graph.set_entry_point("muse").compile()}, users=1, perturbations="noise")
    assert [each["name"] for each in spans(cli)[:5]] == ["muse", "muse", "muse", "reason", "mine"]


def test_a_judge_has_a_span_and_a_cached_call_sent_no_tokens(server, cli):
    server.examinee = knows_the_exam
    settings = {"agents": "single-pass", "users": 1, "perturbations": "noise", "price": "1,2"}
    recflect.compare(**server.settings, **settings, judge_model="judge")
    draft, judge, _ = spans(cli)[:3]
    assert (judge["name"], draft["llm.cost.total"]) == ("judge", pytest.approx(940e-6))
    recflect.compare(**server.settings, **settings)
    again = spans(cli)[0]
    assert json.loads(again["metadata"])["cached"] and again["llm.cost.total"] == 0
    assert "llm.token_count.prompt" in draft.keys() - again.keys()


def test_a_failed_call_has_its_cause(server, cli):
    server.script = lambda request: Raw({"error": {"message": "The disk is on fire."}}, 500)
    recflect.compare(**server.settings, agents="single-pass", users=1, perturbations="noise", retries=0)
    assert all("on fire" in each["status"]["message"] for each in spans(cli))
