"""A run's traces as OpenTelemetry spans, with OpenInference's attributes."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TextIO

from recflect.core.agent_names import is_own_agent
from recflect.core.calls import Call
from recflect.core.codec import plain
from recflect.core.runs import Run, TraceRecord, charge
from recflect.core.seeds import digest
from recflect.evaluation.export.json_shapes import result_json

_OK, _ERROR = 1, 2
_IDS = ("traceId", "spanId", "parentSpanId")

Json = dict[str, Any]


def write_json(run: Run, records: Iterable[TraceRecord], out: TextIO) -> None:
    """One export request on one line, written a trace at a time."""
    before, _, after = json.dumps(_request(run, ["SPANS"])).rpartition('"SPANS"')
    out.write(before)
    for number, span in enumerate(span for record in records for span in _spans(run, record)):
        out.write((", " if number else "") + json.dumps(span))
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
    for number, (name, call, attributes) in enumerate(_parts(run, record)):
        end = now + int((call.reply.seconds if call and not call.cached else 0) * 1e9) + 1000
        ids = {"traceId": trace_id, "spanId": digest(trace_id, number)[:16], "parentSpanId": root}
        yield ids | _span(name, now, end, _problem(call), attributes)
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
    problem = (
        "" if result.status == "ok" else next(filter(None, map(_problem, record.trace.calls[::-1])), result.status)
    )
    yield {"traceId": trace_id, "spanId": root} | _span(result.agent, began, now, problem, attributes)


def _parts(run: Run, record: TraceRecord) -> Iterator[tuple[str, Call | None, Json]]:
    """The name and the attributes of a span for each call, the judge's too, and for each step that made none."""
    is_own = any(arm.label == record.result.agent and is_own_agent(arm.agent) for arm in run.arms)
    for step in record.trace.steps:
        about = {"verdict": step.verdict, "findings": [plain(each) for each in step.findings]}
        # An own agent's answer may stand as a call, which no model got.
        calls = () if is_own and step.node == "reason" else step.calls
        for call in calls:
            yield step.name or step.node, call, _of_call(run, call, about)
        if not calls:
            kind = "CHAIN" if step.node in ("own", "reason") else "GUARDRAIL"
            attributes = {"openinference.span.kind": kind, "output.value": step.text or step.verdict}
            yield step.name or step.node, None, attributes | {"metadata": json.dumps(about)}
    for call in record.audits[0].calls:
        yield "judge", call, _of_call(run, call, {"verdict": record.result.audit.verdict})


def _of_call(run: Run, call: Call, about: Json) -> Json:
    """A cached call sent no token, and cost nothing."""
    reply = call.reply
    attributes: Json = {
        "openinference.span.kind": "LLM",
        "input.value": call.messages[-1].content,
        "output.value": reply.text,
        "metadata": json.dumps(about | {"cached": call.cached}),
        # Every server is spoken to in OpenAI's protocol, whoever runs it.
        "llm.system": "openai",
        "llm.model_name": call.model,
        "llm.invocation_parameters": json.dumps(reply.parameters),
    }
    if not call.cached:
        attributes |= {"llm.token_count.prompt": reply.prompt_tokens, "llm.token_count.completion": reply.output_tokens}
    if run.settings.prices.cost(call.model, 1, 1) is not None:
        attributes["llm.cost.total"] = 0.0 if call.cached else float(charge(call, run.settings.prices))
    turns = [(f"llm.input_messages.{at}", each.role, each.content) for at, each in enumerate(call.messages)]
    for prefix, role, content in (*turns, ("llm.output_messages.0", "assistant", reply.raw)):
        attributes |= {f"{prefix}.message.role": role, f"{prefix}.message.content": content}
    return attributes


def _problem(call: Call | None) -> str:
    return "" if not call or call.reply.status == "ok" else call.reply.error or call.reply.status


def _span(name: str, start: int, end: int, problem: str, attributes: Json) -> Json:
    return {
        "name": name,
        "kind": 1,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(end),
        "attributes": _attributes(attributes),
        "status": {"code": _ERROR, "message": problem} if problem else {"code": _OK},
    }


def _attributes(values: Mapping[str, str | float | None]) -> list[Json]:
    return [{"key": key, "value": _value(value)} for key, value in values.items() if value is not None]


def _value(value: str | float) -> Json:
    if isinstance(value, float):
        return {"doubleValue": value}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}
