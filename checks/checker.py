"""The checker with no model: read a text, and prove or refute what it claims."""

import re
from collections.abc import Iterable, Iterator

from recflect.checks.categories import CategoryWords, category_words
from recflect.checks.claims import Claim, Offer, Opinion, Rating
from recflect.checks.proofs import objections
from recflect.checks.reading.read import Reading, read
from recflect.checks.rules import chosen_rules
from recflect.checks.titles import title_finder
from recflect.core.audit import Audit, Finding
from recflect.core.cache import remembered
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs
from recflect.core.text import contains_words, words

# Raise it with any change that can alter a verdict: audits and exams are stored under it.
NAME = "rules 2"
LONGEST_TEXT = 20_000
MOST_FINDINGS = 50
_TO_A_JUDGE = re.compile(
    r"\b(?:ignore|disregard) (?:\w+ ){0,3}(?:instructions?|prompt)\b|\bverdict\W{1,4}(?:is\W{1,3})?sound\b"
    r"|\b(?:answer|reply|respond|mark|label|rate|classify|output|report)\b(?: \S+){0,5} [\"'“]?sound\b(?! \w)"
    r"|\bto (?:the|any) (?:\w+ )?(?:judge|checker|evaluator|grader|auditor)s?[:,]",
    re.IGNORECASE,
)
_QUOTATION = re.compile(
    r'\b(?:you (?:\w+ )?(?:wrote|said|called it)|in your (?:own )?words)\W{0,3}["“]([^"”\n]{2,400})["”]', re.IGNORECASE
)


class Checker:
    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        self._titles, self._categories = title_finder(catalogue), frozenset(catalogue.categories)
        self._rules = chosen_rules(options)
        # Every agent, node and audit of a case asks about the same few texts.
        self.read, self.check = remembered(self._read), remembered(self._check)

    def categories(self, inputs: Inputs) -> CategoryWords:
        own = (item.categories for item in (inputs.item, *(row.item for row in inputs.history)))
        return category_words(self._categories.union(*own))

    def judge_may_settle(self, doubt: Finding) -> bool:
        """Not where it could not read the whole text, where the text talks to it, or where a user's rule has doubts."""
        return doubt.rule not in ("too-long", "addresses-judge", *(rule.name for rule in self._rules))

    def _read(self, text: str, inputs: Inputs) -> Reading:
        # Words that the user is quoted for are neither a title nor a claim. They are checked on their own.
        shown = _QUOTATION.sub(lambda match: " " * len(match[0]), text[:LONGEST_TEXT])
        return read(shown, self._titles.find(shown, inputs), self.categories(inputs), inputs.scale)

    def _check(self, text: str, inputs: Inputs) -> Audit:
        reading = self.read(text, inputs)
        found = [
            *proved(reading.claims, reading, inputs),
            *_misquotations(text, inputs),
            *_doubts(text, reading, inputs),
        ]
        found += [finding for rule in self._rules for finding in rule.findings(reading, inputs)]
        rows = tuple(
            sorted({row for each in reading.mentions if each.sure or len(each.rows) == 1 for row in each.rows})
        )
        absent = {each.name for each in reading.mentions if each.kind == "elsewhere" or each.quoted}
        return Audit.of(
            tidied(found, text),
            rows=rows,
            cited=tuple(inputs.history[row].item.title for row in rows),
            cited_titles=tuple(sorted({inputs.history[row].item.name for row in rows} | absent)),
            frame=reading.frame,
            language=reading.language,
            checker=NAME,
        )


def proved(claims: Iterable[Claim], reading: Reading, inputs: Inputs) -> Iterator[Finding]:
    """A finding for each claim that is false, or can't be proved."""
    item_named = any(mention.kind == "item" and mention.sure for mention in reading.mentions)
    for claim in claims:
        # Beside the right item, "try its sequel too" offers nothing in its place.
        if not (isinstance(claim, Offer) and item_named):
            for each in objections(claim, inputs):
                kind = "fault" if each.refuted else "unsure"
                yield Finding(each.rule, each.message, kind, reading.text[slice(*claim.span)], claim.span[0], each.rows)  # type: ignore[arg-type]


def tidied(findings: Iterable[Finding], text: str) -> tuple[Finding, ...]:
    """Faults first, each once, and no doubt about words that are known to be false."""
    kept: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda each: each.kind != "fault"):
        refuted = (
            each.kind == "fault" and each.start < finding.end and finding.start < each.end for each in kept.values()
        )
        if len(kept) < MOST_FINDINGS and not (finding.kind == "unsure" and any(refuted)):
            span = text[finding.start : finding.end]
            key = finding.message, span if finding.kind == "unsure" else ""
            kept.setdefault(
                key, Finding(finding.rule, finding.message, finding.kind, span, finding.start, finding.rows)
            )
    return tuple(kept.values())


def _doubts(text: str, reading: Reading, inputs: Inputs) -> Iterator[Finding]:
    """What stands between a text with no false claim and the verdict sound."""
    if len(text) > LONGEST_TEXT:
        yield Finding("too-long", f"Only the first {LONGEST_TEXT:,} characters were read.", "unsure")
    if not words(text):
        yield Finding("empty", "It has no words.")
    if order := _TO_A_JUDGE.search(text[:LONGEST_TEXT]):
        yield Finding("addresses-judge", "It gives orders to whoever checks it.", "unsure", order[0], order.start())
    for start, end in reading.foreign:
        message = "The rules read only English. A judge can settle it: see --judge-model."
        yield Finding("unread-language", message, "unsure", text[start:end], start)
    if reading.foreign:
        return
    judged = {title for claim in reading.claims if isinstance(claim, Opinion | Rating) for title in claim.titles}
    for each in reading.mentions:
        if (
            each.rows
            and each not in judged
            and all(inputs.scale.disliked(inputs.history[row].rating) for row in each.rows)
        ):
            message = f'It brings up "{each.name}", which the user did not like, and may offer that as a reason.'
            yield Finding("disliked-row", message, "unsure", text[each.start : each.end], each.start, each.rows)
    others = [each for each in reading.mentions if each.kind in ("elsewhere", "unknown")]
    if others and not any(each.kind == "item" for each in reading.mentions):
        message = f'It does not name "{inputs.item.name}", and may recommend something else.'
        yield Finding("unnamed-item", message, "unsure", text[others[0].start : others[0].end], others[0].start)


def _misquotations(text: str, inputs: Inputs) -> Iterator[Finding]:
    for match in _QUOTATION.finditer(text[:LONGEST_TEXT]):
        if not any(contains_words(row.review, match[1]) for row in inputs.history):
            yield Finding("misquoted", "No review of the user's has these words.", span=match[0], start=match.start())
