"""Auditing a finished trace, in the same way for every agent."""

from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from recflect.agents.task import Task
from recflect.checks.judge import Judge
from recflect.core.audit import Audit
from recflect.core.cache import ReplyCache
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Case
from recflect.core.trace import Trace
from recflect.evaluation.auditing.against_case import against_case
from recflect.models.caller import Caller
from recflect.models.session import Models


def judge_of(models: Models, cache: ReplyCache | None, options: CheckOptions, case: str = "auditor") -> Judge | None:
    """The auditor's judge. Given a case's identity, it asks nothing that the case's critic has asked the same model."""
    return Judge(models.judge, Caller(case, cache), options.judge_method) if models.judge else None


async def audit(case: Case, trace: Trace, task: Task, judge: Judge | None = None) -> Audit:
    """Audit the final text, and set it against the first draft and its case."""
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
        final = against_case(final, trace.text, case)
    return replace(
        final,
        draft_grounded=first.grounded,
        draft_verdict=first.verdict,
        draft_language=first.language,
        kept=kept(draft.text, trace.text) if trace.status == "ok" else None,
    )


def kept(draft: str, final: str) -> float:
    """One minus the character edit distance over the draft's length, and at least 0 (RARR, arXiv 2210.08726)."""
    return max(0.0, 1 - Levenshtein.distance(draft, final) / len(draft)) if draft else 0.0
