import json

from openinference.semconv.resource import ResourceAttributes
from openinference.semconv.trace import MessageAttributes, SpanAttributes

import recflect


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
