"""What a judge or a reflector says is false in a text, and how far that counts against the check."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from recflect.checks import not_explanations
from recflect.checks.checker import MOST_FINDINGS, Checker, tidied
from recflect.core.audit import Audit, Finding, FindingKind, Trust, Verdict
from recflect.core.records import Inputs
from recflect.core.text import one_line, whole_characters
from recflect.models.json_answers import schema

RULES = (
    *("not-in-history", "in-history", "disliked-as-liked", "liked-as-disliked", "wrong-rating", "wrong-category"),
    *("wrong-count", "wrong-order", "item-already-seen", "wrong-item", "wrong-item-fact", "invented-behaviour"),
    not_explanations.RULE,
)
UNPLACED = "unplaced"
EMBEDDED_TOKENS = 400

TEXT = {"type": "string"}
ROWS = {"type": "array", "items": {"type": "integer"}}
FALSE_STATEMENTS = {
    "type": "array",
    "items": schema(span=TEXT, rule={**TEXT, "enum": list(RULES)}, rows=ROWS, facts=TEXT),
}
_EDGE = "(?!(?<=[a-z])[a-z])"  # not inside a word, where words have spaces between them
_QUOTES = "'‘’\"“”„«»"


@dataclass(frozen=True)
class Judgement:
    """`rows` are those that the model saw cited. The verdict is unsure if its answer could not be used."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    rows: tuple[int, ...] = ()

    @classmethod
    def of(cls, answer: Mapping[str, Any], text: str, inputs: Inputs) -> "Judgement":
        """By the false statements that an answer lists. One that is not in the text leaves a doubt."""
        if not isinstance(statements := answer.get("false_statements"), list):
            return cls("unsure")
        found = tuple(finding for each in statements for finding in _faults(each, text, inputs))
        is_false = any(each.kind == "fault" for each in found)
        verdict: Verdict = "faulty" if is_false else "unsure" if statements else "sound"
        return cls(verdict, found, row_places(answer.get("cited"), inputs))

    def applied(self, audit: Audit, trust: Trust, checker: Checker, text: str, inputs: Inputs) -> Audit:
        """The check's audit, changed as far as the model's exam allows."""
        is_ordered = any(each.rule == "addresses-judge" for each in audit.findings)
        believed = {"sound": trust.clears, "faulty": trust.condemns, "unsure": False}[self.verdict]
        settled: tuple[FindingKind, ...] = ()
        if believed and not is_ordered:
            settled = ("unsure", "fault") if trust.overrules else ("unsure",) if trust.clears else ()
        found = self.findings if trust.condemns else ()
        if audit.verdict == "sound" and not trust.overrules:
            found = tuple(replace(each, kind="unsure") if each.kind == "fault" else each for each in found)
        rows = tuple(sorted({*audit.rows, *(self.rows if believed else ())}))
        kept = (
            each
            for each in audit.findings
            if (each.kind not in settled or checker.is_final(each, text, inputs))
            and not (rows and each.rule == "no-evidence")
        )
        return Audit.of(
            tidied([*found, *kept], text),
            rows=rows,
            cited=tuple(inputs.history[row].item.title for row in rows),
            cited_titles=tuple(sorted({*audit.cited_titles, *(inputs.history[row].item.name for row in rows)})),
            cites_earlier=audit.cites_earlier,
            frame=audit.frame,
            language=audit.language,
            checker=audit.checker,
            identity=audit.identity,
        )


def quoted(entry: Any, why: str, rule: str, kind: FindingKind, text: str, inputs: Inputs) -> Iterator[Finding]:
    """A finding at each place where the entry's span stands, whatever the model did to its quotes, spaces and case."""
    span = entry.get("span") if isinstance(entry, dict) else None
    if not isinstance(span, str) or not (span := span.strip(f" \n.…{_QUOTES}")[: len(text)]):
        return
    loosely = "".join(
        r"[\s*]+" if piece.isspace() else f"[{_QUOTES}]?" if piece in _QUOTES else re.escape(piece)
        for piece in re.findall(rf"\s+|[{_QUOTES}]|[^\s{_QUOTES}]+", span)
    )
    message = one_line(whole_characters(str(entry.get(why) or "The model gave no reason.")), 400)
    named = (place for place, row in enumerate(inputs.history) if row.item.name in message)
    rows = row_places(entry.get("rows"), inputs) or tuple(named)
    for _, match in zip(range(MOST_FINDINGS), re.finditer(_EDGE + loosely + _EDGE, text, re.IGNORECASE), strict=False):
        yield Finding(rule, message, kind, match[0], match.start(), rows)


def row_places(numbers: Any, inputs: Inputs) -> tuple[int, ...]:
    """A model counts rows from 1."""
    valid = (each for each in numbers if type(each) is int) if isinstance(numbers, list) else ()
    return tuple(dict.fromkeys(each - 1 for each in valid if 0 < each <= len(inputs.history)))


def _faults(statement: Any, text: str, inputs: Inputs) -> list[Finding]:
    rule = statement.get("rule") if isinstance(statement, dict) else None
    kind: FindingKind = "style" if rule == not_explanations.RULE else "fault"
    found = list(quoted(statement, "facts", rule if rule in RULES else "false-statement", kind, text, inputs))
    return found or [Finding(UNPLACED, "The model calls something false, and does not say which words.", "unsure")]
