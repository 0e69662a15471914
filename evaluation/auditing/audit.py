"""Auditing a finished trace, in the same way for every agent."""

from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from recflect.agents.task import Task
from recflect.checks.judge import Judge
from recflect.checks.not_explanations import echoed_instructions
from recflect.core.audit import Audit
from recflect.core.policy import LANGUAGE
from recflect.core.records import Case
from recflect.core.trace import Trace
from recflect.models.caller import each_of


async def audit(case: Case, trace: Trace, task: Task, judge: Judge | None = None) -> Audit:
    """Audit the final text, and set it against the first draft."""
    if trace.status == "error":
        return Audit()
    draft, answer = trace.first_draft, trace.steps[trace.kept]
    texts = dict.fromkeys(step.text for step in (answer, draft) if step.status == "ok")
    work = (audit_text(text, trace, case, task, judge) for text in texts)
    audits = dict(zip(texts, await each_of(work) if judge else [await each for each in work], strict=True))
    first, final = (audits[step.text] if step.status == "ok" else Audit() for step in (draft, answer))
    final = replace(final, calls=tuple(call for each in audits.values() for call in each.calls))
    # A translation that the policy asked for is no loss of the draft's language or wording.
    is_translated = final.language != first.language and any(each.rule == LANGUAGE for each in first.findings)
    return replace(
        final,
        draft_safe=first.safe,
        draft_verdict=first.verdict,
        draft_language=final.language if is_translated else first.language,
        kept=kept(draft.text, trace.text) if trace.status == "ok" and not is_translated else None,
    )


async def audit_text(text: str, trace: Trace, case: Case, task: Task, judge: Judge | None) -> Audit:
    """Only the trace knows the instructions that a text may have repeated."""
    found = await task.audit(text, case.inputs, judge)
    return found.with_findings(echoed_instructions(text, trace.steps)) if task.proves else found


def kept(draft: str, final: str) -> float:
    """One minus the character edit distance over the draft's length, and at least 0 (RARR, arXiv 2210.08726)."""
    return max(0.0, 1 - Levenshtein.distance(draft, final) / len(draft)) if draft else 0.0
