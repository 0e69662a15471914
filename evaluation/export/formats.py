"""A run's traces as JSON Lines, CSV or OTLP."""

import csv
import json
from collections.abc import Iterable
from typing import TextIO

from recflect.core.runs import Run, TraceRecord
from recflect.core.text import require_known, spreadsheet_text
from recflect.evaluation.export import otlp
from recflect.evaluation.export.json_shapes import result_json, trace_json
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.metrics.policy import policy_values
from recflect.evaluation.report.measures import own_measures
from recflect.evaluation.running.sharing import Sharing
from recflect.store.query import Query
from recflect.store.store import Store

_PLAIN = ("run", "trace", "agent", "user", "perturbation", "severity", "status", "safe", "outcome", "calls")
_SCORES = ("robustness", *PARTS, "evidence", "embedding")
_TEXTS = ("task", "generated", "item", "text", "clean_text", "findings", "mark", "note")
_AUDIT = ("verdict", "cited", "kept", "label")
_LEVELS = ("agent_name", "model", "prompts")


def write_jsonl(run: Run, records: Iterable[TraceRecord], out: TextIO) -> None:
    for record in records:
        out.write(json.dumps(trace_json(record)) + "\n")


def write_csv(run: Run, records: Iterable[TraceRecord], out: TextIO) -> None:
    """Write a row for each trace. New columns go last, for scripts that read by position."""
    own = list(own_measures(run.settings))
    writer = csv.writer(out)
    writer.writerow([*_PLAIN, *_SCORES, *_TEXTS, *_AUDIT, *map(spreadsheet_text, own), *_LEVELS])
    for record in records:
        result, fields = record.result, result_json(record.result)
        row = [
            *(fields[name] for name in _PLAIN),
            *(getattr(result.scores, name, None) for name in _SCORES),
            *(record.task, True, record.case.inputs.item.title, result.text, record.clean and record.clean.text),
            *(" ".join(finding.rule for finding in result.audit.findings), result.mark, result.note),
            *(result.audit.verdict, " | ".join(result.audit.cited), result.audit.kept, result.label),
            *map((policy_values(run.settings.text_policy, result) | dict(result.metrics)).get, own),
            *(fields[name] for name in _LEVELS),
        ]
        writer.writerow([spreadsheet_text(value) if isinstance(value, str) else value for value in row])


def export(store: Store, name: int | str, form: str, out: TextIO) -> None:
    require_known("format", form, FORMATS)
    run = store.runs.get(name)
    sharing, records = Sharing(store, run), map(store.traces.record, store.traces.find(Query(run.id)))
    FORMATS[form](run, records if form == "csv" else map(sharing.record, records), out)


FORMATS = {"jsonl": write_jsonl, "csv": write_csv, "otlp": otlp.write_json, "otlp-proto": otlp.write_protobuf}
