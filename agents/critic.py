"""The critic: the check, and a model's critique, on the agent's behalf."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from recflect.agents.prompting import SENT_BACK
from recflect.agents.state import Context
from recflect.agents.verdicts import VERDICT_SCHEMA, read_verdict
from recflect.checks.judge import Judge
from recflect.core.audit import Audit, Finding
from recflect.core.trace import Decision, Step

LANGUAGE_CHANGED = "language-changed"
REWORDED = 80  # least likeness, of 100


async def review(context: Context, steps: Sequence[Step], may_critique: bool) -> Step:
    """Review the last of the steps, a draft. In a pack with no critique template, the reflector acts as a judge."""
    spec, prompter, draft = context.spec, context.prompter, steps[-1]
    templated = prompter.has_template("reflect")
    judge = context.judge or Judge(context.reflector, context.caller)
    judging = draft.status == "ok" and spec.critique and (context.judge or not templated)
    audit = await prompter.task.audit(draft.text, prompter.inputs, judge if judging else None)
    findings = (*_carried_over(context, steps, audit), *prompter.objections(draft, audit))
    objected = any(finding.kind in SENT_BACK for finding in findings)
    # An author's own critique may ask for more than truth, so it is always heard.
    proved = spec.check and prompter.task.proves and audit.verdict == "sound" and not objected
    call, critique = None, ""
    said: Decision | None = None
    if templated and may_critique and not (proved and prompter.pack.inherits("critique")):
        messages = prompter.messages("reflect", steps)
        call = await context.caller.call(context.reflector, messages, context.options.temperature, VERDICT_SCHEMA)
        said, critique = read_verdict(call.reply)
    decision = said
    if objected or said == "reject":
        decision = "reject"
    elif spec.check and (said is None or prompter.task.proves):
        decision = "accept"
    return Step("reflect", critique, call, findings, audit.rows, decision, said, other_calls=audit.calls)


def _carried_over(context: Context, steps: Sequence[Step], audit: Audit) -> Iterator[Finding]:
    """Faults that came with the first draft and still stand in this one, and a change of language."""
    first, text = steps[0], steps[-1].text
    for finding in first.findings:
        # With no row to correct it by, a claim that is only reworded is still the same claim.
        match = fuzz.partial_ratio_alignment(finding.span, text, score_cutoff=100 if finding.rows else REWORDED)
        if match and not any(each.start < match.dest_end and match.dest_start < each.end for each in audit.faults):
            yield replace(finding, start=match.dest_start, span=text[match.dest_start : match.dest_end])
    if len(steps) > 1 and context.spec.refine and first.status == "ok":
        language = context.prompter.task.check(first.text, context.prompter.inputs).language
        if language and audit.language and language != audit.language:
            yield Finding(LANGUAGE_CHANGED, "It is not in the language of the first draft.", "style")
