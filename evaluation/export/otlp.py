"""A run's traces as OpenTelemetry spans, with OpenInference's attributes."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TextIO

from recflect.core.codec import plain
from recflect.core.runs import Run, TraceRecord
from recflect.core.seeds import digest
from recflect.core.trace import Step
from recflect.evaluation.export.json_shapes import result_json

_OK, _ERROR = 1, 2
_IDS = ("traceId", "spanId", "parentSpanId")

Json = dict[str, Any]


def write_json(run: Run, records: Iterable[TraceRecord], out: TextIO) -> None:
    """One export request on one line, written a trace at a time."""
    before, _, after = json.dumps(_request(run, ["SPANS"])).rpartition('"SPANS"')
    out.write(before)
    for number, span in enumerate(span for record in records for span in _spans(run, record)):
        out.write(", " * bool(number) + json.dumps(span))
    out.write(after + "\n")


def write_protobuf(run: Run, records: Iterable[TraceRecord], out: TextIO) -> None:
    """One export request, written a trace at a time: protobuf messages laid end to end read as one."""
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    for record in records:
        spans = [
            span | {key: base64.b64encode(bytes.fromhex(span[key])).decode() for key in _IDS if key in span}
            for span in _spans(run, record)
        ]
        out.buffer.write(ParseDict(_request(run, spans), TracesData()).SerializeToString())


def _request(run: Run, spans: list[Any]) -> Json:
    resource = _attributes({"service.name": "recflect", "openinference.project.name": f"recflect-run-{run.id}"})
    scope = {"scope": {"name": "recflect"}, "spans": spans}
    return {"resourceSpans": [{"resource": {"attributes": resource}, "scopeSpans": [scope]}]}


def _spans(run: Run, record: TraceRecord) -> Iterator[Json]:
    """The spans of one trace. The store keeps no call's start, so every trace starts when its run did."""
    result, began = record.result, int(datetime.fromisoformat(run.created).timestamp()) * 10**9
    trace_id = digest(run.created, run.id, result.id, result.text)
    root, now = digest(trace_id)[:16], began
    for number, step in enumerate(record.trace.steps):
        end = now + int((step.call.reply.seconds if step.call else 0) * 1e9) + 1000
        ids = {"traceId": trace_id, "spanId": digest(trace_id, number)[:16], "parentSpanId": root}
        yield ids | _span(step.node, now, end, step.status, _of_step(step))
        now = end
    inputs = plain(record.case.inputs)
    attributes = {
        "openinference.span.kind": "AGENT",
        "input.value": json.dumps({key: inputs[key] for key in ("item", "history")}),
        "input.mime_type": "application/json",
        "output.value": result.text,
        "user.id": result.user,
        "metadata": json.dumps({**result_json(result), "task": record.task, "generated": True}),
    }
    yield {"traceId": trace_id, "spanId": root} | _span(result.agent, began, now, result.status, attributes)


def _of_step(step: Step) -> Json:
    attributes: Json = {
        "openinference.span.kind": "LLM" if step.call else "GUARDRAIL",
        "output.value": step.text or step.verdict,
        "metadata": json.dumps({"verdict": step.verdict, "findings": [plain(each) for each in step.findings]}),
    }
    if call := step.call:
        reply = call.reply
        attributes |= {
            "input.value": call.messages[-1].content,
            # Every server is spoken to in OpenAI's protocol, whoever runs it.
            "llm.system": "openai",
            "llm.model_name": call.model,
            "llm.invocation_parameters": json.dumps(reply.parameters),
            "llm.token_count.prompt": reply.prompt_tokens,
            "llm.token_count.completion": reply.output_tokens,
        }
        turns = [(f"llm.input_messages.{at}", each.role, each.content) for at, each in enumerate(call.messages)]
        for prefix, role, content in (*turns, ("llm.output_messages.0", "assistant", reply.raw)):
            attributes |= {f"{prefix}.message.role": role, f"{prefix}.message.content": content}
    return attributes


def _span(name: str, start: int, end: int, status: str, attributes: Json) -> Json:
    return {
        "name": name,
        "kind": 1,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(end),
        "attributes": _attributes(attributes),
        "status": {"code": _OK} if status == "ok" else {"code": _ERROR, "message": status},
    }


def _attributes(values: Mapping[str, str | int | None]) -> list[Json]:
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in values.items()
        if value is not None
    ]
