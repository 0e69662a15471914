"""The rewriting of stored records that the migration `m006_safe` does. It was released with it: never edit it."""

import json
from typing import Any

from sqlite_utils import Database

Json = dict[str, Any]

_HOUSE_RULES = ("item-not-named", "no-evidence", "copies-history", "repeats")
_BATCH = 1000


def give_verdicts(db: Database) -> None:
    """Put the audits and findings of release 0.1.0 in today's form."""
    sql = (
        "SELECT traces.id, status, audit, steps.body, cases.body, json_extract(settings, '$.task') FROM traces "
        "JOIN details ON details.trace = traces.id JOIN steps ON steps.trace = traces.id "
        "JOIN cases ON cases.id = case_id JOIN runs ON runs.id = traces.run "
        "WHERE verdict IS NULL AND traces.id > ? ORDER BY traces.id LIMIT ?"
    )
    last = 0
    while rows := db.execute(sql, [last, _BATCH]).fetchall():
        for last, status, *documents, task in rows:
            audit, trace, case = map(json.loads, documents)
            for holder in (audit, *trace["steps"]):
                holder["findings"] = [_finding(each, task) for each in holder.get("findings", ())]
            if status == "ok":
                audit |= _verdict(audit, trace, case, task)
            db.execute("UPDATE details SET audit = ? WHERE trace = ?", [_dumped(audit), last])
            db.execute("UPDATE steps SET body = ? WHERE trace = ?", [_dumped(trace), last])
            db.execute("UPDATE traces SET verdict = ? WHERE id = ?", [audit.get("verdict"), last])


def _finding(old: Json, task: str) -> Json:
    if "rule" in old:
        return old
    kind = "style" if task == "explanation" and old["code"] in _HOUSE_RULES else "fault"
    return {"rule": old["code"], "message": old["message"], "kind": kind if old.get("hard", True) else "unsteady"}


def _verdict(audit: Json, trace: Json, case: Json, task: str) -> Json:
    """That release's check of an explanation looked for faults and proved nothing, so a text that passed is unsure."""
    passed = "unsure" if task == "explanation" else "sound"
    rows = trace["steps"][trace.get("kept", 0)].get("cited", [])
    return {
        "verdict": "faulty" if any(each["kind"] == "fault" for each in audit["findings"]) else passed,
        "draft_verdict": passed if audit.get("draft_grounded") else None,
        "checker": "rules 1",
        "rows": rows,
        "cited": [case["brief"]["history"][row]["item"]["title"] for row in rows],
    }


def _dumped(document: Json) -> str:
    return json.dumps(document, separators=(",", ":"))
