"""The reflect step: the program checks a draft, the reflector critiques it, and the two are weighed."""

import re
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from rapidfuzz import fuzz

from recflect.agents.critique import Critique, ask_reflector, typed_critique
from recflect.agents.prompting import SENT_BACK
from recflect.agents.refreshing import first_look
from recflect.agents.state import Context
from recflect.agents.task import Advice
from recflect.checks import not_explanations
from recflect.core.audit import Audit, Finding, Trust
from recflect.core.policy import PRIVATE
from recflect.core.records import Inputs
from recflect.core.text import words
from recflect.core.trace import Decision, Step
from recflect.models.caller import each_of

# A revision with one of these findings never takes its draft's place.
LANGUAGE_CHANGED, NEW_CLAIM = "language-changed", "new-claim"
HARMS = LANGUAGE_CHANGED, NEW_CLAIM, PRIVATE
REWORDED, SAME_CLAIM = 80, 90  # least likeness, of 100


async def review(context: Context, steps: Sequence[Step], may_critique: bool) -> Step:
    """Review the last of the steps, a draft."""
    prompter, draft = context.prompter, steps[-1]
    task, inputs = prompter.task, prompter.inputs

    if draft.node == "previous" and (look := first_look(draft, inputs, task)):
        return look

    if (audit := task.check(draft.text, inputs)).names_private_row:  # it goes to no model, and the words are cut
        return Step("reflect", findings=audit.findings, cited=audit.rows, verdict="reject")

    asked: Awaitable[Any] = _critique(context, steps, may_critique)
    if context.judge and draft.status == "ok":
        audit, (critique, trust) = await each_of([task.audit(draft.text, inputs, context.judge), asked])
    else:
        critique, trust = await asked
    advice = prompter.advice(draft)
    if critique.judgement and not context.judge:
        audit = task.judged(draft.text, inputs, critique.judgement, trust)
    # Which rows drove the recommendation is for the program to know.
    if critique.advice is not None and prompter.choice.evidence != "drivers":
        advice = Advice(critique.advice.findings, critique.advice.instead or advice.instead)
    # A text that people have seen is not changed for a better reason.
    if steps[0].node == "previous" and prompter.choice.evidence != "drivers" and advice.findings:
        advice, critique = Advice(instead=advice.instead), critique.if_only_truth_counts()

    findings = (*_carried_over(context, steps, audit), *prompter.objections(steps, audit, advice))
    findings += tuple(_harms(context, steps, audit, findings))
    decision: Decision | None = critique.verdict
    if critique.verdict == "reject" or any(finding.kind in SENT_BACK for finding in findings):
        decision = "reject"
    elif context.spec.check and (critique.verdict is None or task.proves):
        decision = "accept"
    return Step(
        *("reflect", critique.text, critique.call, findings, audit.rows, decision, critique.verdict),
        other_calls=audit.calls,
        instead=advice.instead if decision == "reject" else (),
        settled=bool(critique.judgement and critique.judgement.verdict != "unsure"),
    )


async def _critique(context: Context, steps: Sequence[Step], may_critique: bool) -> tuple[Critique, Trust]:
    """A reflector that fails its exam is not asked. A template that asks only for a verdict has no exam."""
    prompter, reflector, trust = context.prompter, context.reflector, Trust()
    if not (may_critique and reflector and prompter.has_template("reflect")):
        return Critique(), trust
    if template := typed_critique(prompter.task, prompter.spec, prompter.pack):
        trust = await context.trust(reflector, template)
        if not trust.passed or steps[-1].status != "ok":
            return Critique(), trust
    return await ask_reflector(prompter, steps, reflector, context.caller, context.options.temperature), trust


def _carried_over(context: Context, steps: Sequence[Step], audit: Audit) -> Iterator[Finding]:
    """Faults that came marked in the first draft, and still stand in this one."""
    text = steps[-1].text
    for finding in steps[0].findings:
        there = finding if text == steps[0].text else _found_again(finding, text, context)
        if there and not any(each.overlaps(there) for each in audit.faults):
            yield there


def _found_again(finding: Finding, text: str, context: Context) -> Finding | None:
    """Where its words stand in a revision. "Alien" does not stand in "Aliens", which is another title."""
    masked, said = text, " ".join(words(finding.span))
    for each in context.prompter.task.mentions(text, context.prompter.inputs):
        title = " ".join(words(text[each.start : each.end]))
        if each.kind in ("row", "item") and said in title and said != title:
            masked = masked[: each.start] + " " * (each.end - each.start) + masked[each.end :]
    # With no row to correct it by, a claim that is only reworded is still the same claim.
    match = fuzz.partial_ratio_alignment(finding.span, masked, score_cutoff=100 if finding.rows else REWORDED)
    return replace(finding, start=match.dest_start, span=text[match.dest_start : match.dest_end]) if match else None


def _harms(context: Context, steps: Sequence[Step], audit: Audit, findings: Sequence[Finding]) -> Iterator[Finding]:
    """What a revision has made worse than the first draft: its language, or a claim that is false or unread."""
    first, task, inputs = steps[0], context.prompter.task, context.prompter.inputs
    if len(steps) == 1 or not context.spec.refine or first.status != "ok":
        return
    if (of_first := task.check(first.text, inputs)).names_private_row:  # it was not revised, but replaced
        return
    language = of_first.language
    if language and audit.language and language != audit.language and not task.policy.language:
        yield Finding(LANGUAGE_CHANGED, "It is not in the language of the first draft.", "style")
    if task.proves and context.spec.check:
        for finding in filter(_is_claim, findings):
            if not any(_is_same(finding, each, inputs) for each in filter(_is_claim, steps[1].findings)):
                message = "The revision adds words that the data is not known to bear out."
                yield Finding(NEW_CLAIM, message, "style", finding.span, finding.start)


def _is_claim(finding: Finding) -> bool:
    return finding.kind in ("fault", "unsure") or finding.rule == not_explanations.RULE


def _is_same(new: Finding, old: Finding, inputs: Inputs) -> bool:
    """A doubt is the same if only its titles differ. A fault that is reworded until it can't be read is a new claim."""
    if new.kind != old.kind or new.rule != old.rule:
        return False
    spans = new.span, old.span
    if new.kind == "unsure":
        names = sorted({row.item.name for row in inputs.history}, key=len, reverse=True)
        titles = re.compile("|".join(map(re.escape, names)) or "$^")
        spans = titles.sub("_", new.span), titles.sub("_", old.span)
    return fuzz.ratio(*spans) >= SAME_CLAIM and set(words(spans[0])) <= set(words(spans[1]))
