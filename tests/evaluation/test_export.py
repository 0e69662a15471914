import csv
import io
import json

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

import recflect


def test_exports_hold_every_trace_and_formulas_stay_text(server, cli):
    text = '=SUM(A1), "quoted"\nand 森'
    server.play(text)
    recflect.compare(**server.settings, users=1, perturbations="noise", agents="single-pass", concurrency=1)
    traces = [json.loads(line) for line in cli("export", "latest", "--format", "jsonl").stdout.splitlines()]
    assert traces == [recflect.show(number) for number in range(1, 6)]
    rows = list(csv.DictReader(io.StringIO(cli("export", "--format", "csv").stdout)))
    assert [row["text"] for row in rows] == [f"'{text}"] * 5
    assert [row["robustness"] for row in rows[:2]] == ["", "1.0"]


def test_otlp_is_the_same_spans_as_json_and_as_protobuf(server, cli):
    recflect.compare(**server.settings, agents="reflective", users=1, perturbations="noise")
    [resource] = json.loads(cli("export", "--format", "otlp").stdout)["resourceSpans"]
    spans = resource["scopeSpans"][0]["spans"]
    binary = TracesData.FromString(cli("export", "--format", "otlp-proto").stdout_bytes)
    decoded = [span for each in binary.resource_spans for span in each.scope_spans[0].spans]
    assert [span["spanId"] for span in spans] == [span.span_id.hex() for span in decoded]
    attributes = [{each.key: each.value.string_value or each.value.int_value for each in s.attributes} for s in decoded]
    calls = [each for each in attributes if each["openinference.span.kind"] == "LLM"]
    assert len(calls) == len(server.requests)
    assert calls[0]["llm.token_count.prompt"] == 900
    assert calls[0]["llm.input_messages.0.message.role"] == "system"
    roots = {span.span_id for span in decoded if not span.parent_span_id}
    assert len(roots) == 5
    assert {span.parent_span_id for span in decoded} == roots | {b""}
