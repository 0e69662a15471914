"""A run's traces as a data frame."""

from dataclasses import asdict, fields
from importlib import import_module
from typing import Any

from recflect.core.errors import InputError
from recflect.core.runs import Result, Run
from recflect.core.text import require_known
from recflect.core.trace import Scores
from recflect.evaluation.metrics.policy import policy_values
from recflect.store.query import Query
from recflect.store.store import Store

_NO_SCORES = dict.fromkeys(each.name for each in fields(Scores))


def frame_of(store: Store, run: Run, library: str) -> Any:
    require_known("library", library, ("polars", "pandas"))
    try:
        frame = import_module(library).DataFrame
    except ImportError:
        raise InputError(f"{library} is not installed. Install it, or take the default, a Polars frame.") from None
    rows = [_row(store, run, store.traces.result(trace)) for trace in store.traces.find(Query(run.id))]
    names = dict.fromkeys(name for row in rows for name in row)
    return frame({name: [row.get(name) for row in rows] for name in names})


def _row(store: Store, run: Run, result: Result) -> dict[str, object]:
    item, audit = store.runs.case(result.case_id).item, result.audit
    row = {
        "trace": result.id,
        "agent": result.agent,
        **result.levels.json(),
        "user": result.user,
        "item": item.id,
        "title": item.title,
        "perturbation": result.kind,
        "severity": result.severity,
        "status": result.status,
        "text": result.text,
        "verdict": audit.verdict,
        "label": result.label,
        "safe": result.settled.safe,
        "kept": audit.kept,
        "findings": " ".join(finding.rule for finding in audit.findings),
        **(asdict(result.scores) if result.scores else _NO_SCORES),
        "calls": result.cost.calls,
        "cost": result.cost.money,
    }
    own = policy_values(run.settings.text_policy, result) | dict(result.metrics)
    return row | {f"metric_{name}" if name in row else name: value for name, value in own.items()}
