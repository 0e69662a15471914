"""A policy's criteria in a judge's call: how they are asked, and the grades that come back."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from recflect.checks.judgement import TEXT, quoted
from recflect.core.audit import Audit, Finding, Trust
from recflect.core.policy import PRESENTABLE, criterion_rule
from recflect.core.records import Inputs
from recflect.core.text import one_line, whole_characters
from recflect.models.json_answers import schema
from recflect.prompts.files import read_templates
from recflect.prompts.pack import BUILT_IN, Pack

TOKENS_A_CRITERION = 80
_GRADE = schema(why=TEXT, span=TEXT, met={"type": "boolean"})


def criteria_schema(criteria: Mapping[str, str]) -> dict[str, object]:
    return {"criteria": schema(**dict.fromkeys(criteria, _GRADE))} if criteria else {}


def criteria_prompt(criteria: Mapping[str, str]) -> str:
    return _pack().render("criteria", {"criteria": dict(criteria)})[0].content


def graded(audit: Audit, grades: Any, criteria: Mapping[str, str], trust: Trust, text: str, inputs: Inputs) -> Audit:
    """The audit with each grade that the judge's exam lets it give. A text that gives the judge orders gets none."""
    if not isinstance(grades, dict) or any(each.rule == "addresses-judge" for each in audit.findings):
        return audit
    findings = list(audit.findings)
    for name, words in criteria.items():
        met = grade.get("met") if isinstance(grade := grades.get(name), dict) else None
        if (met is True and trust.clears) or (met is False and trust.condemns):
            findings = [each for each in findings if each.rule != criterion_rule(name)]
            if not met:
                findings.append(_shortfall(name, words, grades[name], text, inputs))
    return replace(audit, findings=tuple(findings))


def _shortfall(name: str, words: str, grade: dict[str, Any], text: str, inputs: Inputs) -> Finding:
    why = one_line(whole_characters(str(grade.get("why") or "")), 300)
    asked = "" if why and name == PRESENTABLE else f"It falls short of “{one_line(words, 400)}”"
    whole = Finding(criterion_rule(name), f"{asked} {why}".strip(), "style")
    place = next(quoted(grade, "why", whole.rule, "style", text, inputs), whole)
    return replace(whole, span=place.span, start=place.start)


@cache
def _pack() -> Pack:
    return Pack("criteria", read_templates(BUILT_IN / "criteria"))
