"""The checker with a judge: the rules go first, and the judge settles a text of which they are unsure."""

from dataclasses import replace

from recflect.checks.checker import Checker, tidied
from recflect.checks.judge import Judge
from recflect.checks.judging.questions import ask_questions
from recflect.checks.judging.whole import ask_whole
from recflect.core.audit import Audit
from recflect.core.records import Inputs


async def settle(checker: Checker, judge: Judge, text: str, inputs: Inputs) -> Audit:
    audit = checker.check(text, inputs)
    name = f"{audit.checker} + {judge.name}"
    doubts = [each for each in audit.findings if each.kind == "unsure" and checker.judge_may_settle(each)]
    if audit.verdict != "unsure" or not doubts:
        return replace(audit, checker=name)
    if judge.method == "whole":
        ruling = await ask_whole(judge, text, inputs, doubts)
    else:
        ruling = await ask_questions(judge, checker, text, inputs, doubts)
    rows = tuple(sorted({*audit.rows, *ruling.rows}))
    kept = (each for each in audit.findings if each not in doubts and not (rows and each.rule == "no-evidence"))
    return Audit.of(
        tidied([*ruling.findings, *kept], text),
        rows=rows,
        cited=tuple(inputs.history[row].item.title for row in rows),
        cited_titles=tuple(sorted({*audit.cited_titles, *(inputs.history[row].item.name for row in rows)})),
        frame=audit.frame,
        language=audit.language,
        checker=name,
        calls=tuple(ruling.calls),
    )
