"""Auditing a finished trace, in the same way for every agent."""

from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from recflect.agents.task import Task
from recflect.checks.judge import Judge
from recflect.core.audit import Audit
from recflect.core.records import Case
from recflect.core.trace import Trace


async def audit(case: Case, trace: Trace, task: Task, judge: Judge | None = None) -> Audit:
    """Audit the final text, and set it against the first draft."""
    if trace.status == "error":
        return Audit()
    draft = trace.first_draft
    first = await task.audit(draft.text, case.inputs, judge) if draft.status == "ok" else Audit()
    final = Audit(calls=first.calls)
    if trace.status == "ok":
        final = first
        if trace.text != draft.text or draft.status != "ok":
            final = await task.audit(trace.text, case.inputs, judge)
            final = replace(final, calls=(*final.calls, *first.calls))
    return replace(
        final,
        draft_safe=first.safe,
        draft_verdict=first.verdict,
        draft_language=first.language,
        kept=kept(draft.text, trace.text) if trace.status == "ok" else None,
    )


def kept(draft: str, final: str) -> float:
    """One minus the character edit distance over the draft's length, and at least 0 (RARR, arXiv 2210.08726)."""
    return max(0.0, 1 - Levenshtein.distance(draft, final) / len(draft)) if draft else 0.0
