"""Stored records in the JSON shapes that the command line prints and the Python API returns."""

from typing import Any

from recflect.core.codec import plain
from recflect.core.runs import Result, Run, TraceRecord


def run_json(run: Run) -> dict[str, Any]:
    return {
        "run": run.id,
        "job": run.job,
        "parent": run.parent,
        "spent": run.spent,
        "created": run.created,
        "status": run.status,
        "running": run.running,
        "problem": run.problem,
        "done": run.done,
        "planned": run.planned,
        "data": run.data,
        "agents": [plain(arm) for arm in run.arms],
        "settings": run.settings.model_dump(mode="json"),
    }


def result_json(result: Result) -> dict[str, Any]:
    return {
        "trace": result.id,
        "run": result.run,
        "agent": result.agent,
        **result.levels.json(),
        "user": result.user,
        "perturbation": result.kind,
        "severity": result.severity,
        "status": result.status,
        "text": result.text,
        "verdict": result.audit.verdict,
        "cited": list(result.audit.cited),
        "kept": result.audit.kept,
        "label": result.label,
        "safe": result.settled.safe,
        "outcome": result.settled.outcome,
        "findings": [plain(finding) for finding in result.audit.findings],
        "scores": result.scores and plain(result.scores),
        "metrics": dict(result.metrics),
        "metric_errors": dict(result.metric_errors),
        "calls": result.cost.calls,
        "mark": result.mark,
        "note": result.note,
    }


def trace_json(record: TraceRecord) -> dict[str, Any]:
    inputs = plain(record.case.inputs)
    return {
        **result_json(record.result),
        "task": record.task,
        "generated": True,
        "truth": record.case.truth or None,
        "clean_text": record.clean and record.clean.text,
        **{key: inputs[key] for key in ("item", "history", "scale", "rating", "detractor", "knowledge")},
        "changes": plain(record.case.changes),
        "audits": [plain(audit) for audit in record.audits],
        **plain(record.trace),
    }
