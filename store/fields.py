"""The stored facts of a trace that a search can compare, by the names that users type."""

from dataclasses import dataclass
from typing import Literal, get_args

from recflect.core.audit import OUTCOMES, Verdict
from recflect.core.calls import Status
from recflect.store.query import GAP


@dataclass(frozen=True)
class Field:
    """A `name` is matched whole, and a `text` by any part. With `values`, no other is possible."""

    sql: str
    kind: Literal["number", "name", "text"]
    values: tuple[str, ...] = ()


def _detail(sql: str) -> str:
    return f"(SELECT {sql} FROM details WHERE trace = traces.id)"


def _joined(value: str, path: str) -> str:
    return f"(SELECT group_concat({value}, char(10)) FROM details, json_each(audit, '{path}') WHERE trace = traces.id)"


FIELDS = {
    "user": Field("user", "name"),
    "perturbation": Field("kind", "name"),
    "severity": Field("level", "number"),
    "verdict": Field("verdict", "name", get_args(Verdict)),
    "status": Field("status", "name", get_args(Status)),
    "outcome": Field("outcome", "name", OUTCOMES),
    "mark": Field("mark", "name", ("good", "bad")),
    "label": Field("(CASE label WHEN 1 THEN 'sound' WHEN 0 THEN 'faulty' END)", "name", ("sound", "faulty")),
    "trace": Field("id", "number"),
    "score": Field("robustness", "number"),
    "gap": Field(GAP, "number"),
    "calls": Field(_detail("json_extract(cost, '$.calls')"), "number"),
    "seconds": Field(_detail("json_extract(cost, '$.seconds')"), "number"),
    "cost": Field(_detail("json_extract(cost, '$.money')"), "number"),
    "item": Field("(SELECT json_extract(body, '$.brief.item.title') FROM cases WHERE cases.id = case_id)", "text"),
    "text": Field(_detail("text"), "text"),
    "cited": Field(_joined("value", "$.cited"), "text"),
    "finding": Field(_joined("json_extract(value, '$.rule')", "$.findings"), "text"),
    "note": Field("traces.note", "text"),
}
