"""The checker with no model: read a text, and prove or refute what it claims."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from recflect.checks import not_explanations, policy
from recflect.checks.categories import CategoryWords, category_words
from recflect.checks.claims import Claim, Guess, Offer, Opinion, Preference, Rating
from recflect.checks.patterns.reader import Patterns
from recflect.checks.proofs import objections
from recflect.checks.reader import Reading
from recflect.checks.readers import reader_named
from recflect.checks.rules import IN_WORDS, chosen_rules
from recflect.checks.titles import Mention, title_finder
from recflect.core.audit import Audit, Finding
from recflect.core.cache import remembered
from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.options.checking import CheckOptions
from recflect.core.policy import PRESENTABLE
from recflect.core.records import Catalogue, Inputs
from recflect.core.seeds import digest
from recflect.core.sources import code_hash
from recflect.core.text import contains_words, words

LONGEST_TEXT = 20_000
MOST_FINDINGS = 50
# No model's word removes these: it has not read the whole text, is being given orders, or knows no better.
_FINAL = ("too-long", "addresses-judge", "empty", "misquoted", "marked-false", not_explanations.RULE)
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
        self.reader, self._rules = reader_named(options.reader), chosen_rules(options)
        own = [code_hash(rule, "rule") for rule in options.rules or ()]
        self.policy = options.policy
        held_to = [self.policy.model_dump_json()] if self.policy.rules else []
        self._identity = digest(sorted(rule.name for rule in self._rules), own, options.judge_columns, *held_to)[:6]
        # Every agent, node and audit of a case asks about the same few texts.
        self.read_whole, self.check = remembered(self._read), remembered(self._check)
        self._own = remembered(self._by_own_rules)

    async def read_aside(self, text: str, inputs: Inputs) -> None:
        """A plugged-in reader may be slow, so it reads in a thread. The checks that follow find the reading at hand."""
        if not isinstance(self.reader, Patterns):
            await asyncio.to_thread(self.read_whole, text, inputs)

    def categories(self, inputs: Inputs) -> CategoryWords:
        own = (item.categories for item in (inputs.item, *(row.item for row in inputs.earlier + inputs.history)))
        return category_words(self._categories.union(*own))

    def is_final(self, finding: Finding, text: str, inputs: Inputs) -> bool:
        """Whether it stands whatever a model says, as do the user's rules, and proofs on rows that no model saw."""
        is_own = any((each.rule, each.message) == (finding.rule, finding.message) for each in self._own(text, inputs))
        return is_own or finding.rule in _FINAL or (finding.beyond_window and finding.kind == "fault")

    def criteria(self, text: str, inputs: Inputs) -> dict[str, str]:
        """What a judge is to grade. In a text that the reader can't read, that takes in two house rules."""
        criteria = self.policy.graded
        if criteria and self.read(text, inputs).may_hide_titles:
            on = {rule.name for rule in self._rules} - set(policy.overridden(self.policy, inputs))
            criteria[PRESENTABLE] += "".join(f" {words}" for name, words in IN_WORDS.items() if name in on)
        return criteria

    def read(self, text: str, inputs: Inputs) -> Reading:
        """Its mentions index the history, and one of an earlier row has no `rows`."""
        reading = self.read_whole(text, inputs)
        if not inputs.earlier:
            return reading
        return replace(
            reading, mentions=tuple(replace(each, rows=_in_window(each.rows, inputs)) for each in reading.mentions)
        )

    def _read(self, text: str, inputs: Inputs) -> Reading:
        # Words that the user is quoted for are neither a title nor a claim. They are checked on their own.
        shown = _QUOTATION.sub(lambda match: " " * len(match[0]), text[:LONGEST_TEXT])
        mentions, categories = self._link(shown, inputs), self.categories(inputs)
        try:
            return self.reader.read(shown, mentions, categories, inputs)
        except Exception as error:  # a plug-in may raise anything
            cure = "Mend it, or give another --reader."
            raise InputError(f"The reader {self.reader.name} failed: {describe_failure(error)}. {cure}") from error

    def _link(self, text: str, inputs: Inputs) -> tuple[Mention, ...]:
        """The mentions, whose rows index the earlier rows and then the history.

        Among thousands of titles any word is part of one, so an earlier row is linked only by its main title.
        """
        if not (earlier := inputs.earlier):
            return self._titles.find(text, inputs)
        named = [at for at, row in enumerate(earlier) if row.item.name.partition(": ")[0].removeprefix("The ") in text]
        places = [*range(len(earlier), len(earlier) + len(inputs.history)), *named]
        found = self._titles.find(text, replace(inputs, history=(*inputs.history, *(earlier[at] for at in named))))

        def may_be_earlier(mention: Mention) -> bool:
            name = mention.name.casefold().removeprefix("the ")
            return mention.kind != "row" and any(name in row.item.title.casefold() for row in earlier)

        return tuple(
            replace(
                each,
                rows=tuple(places[row] for row in each.rows),
                sure=each.sure and (each.kind == "item" or not may_be_earlier(each)),
            )
            for each in found
        )

    def _by_own_rules(self, text: str, inputs: Inputs) -> list[Finding]:
        """They get the words that the user is quoted for too, which the reading has blanked."""
        if not (own := [rule for rule in self._rules if not rule.reads]):
            return []
        whole = replace(self.read(text, inputs), text=text[:LONGEST_TEXT])
        return [finding for rule in own for finding in rule.findings(whole, inputs)]

    def _check(self, text: str, inputs: Inputs) -> Audit:
        whole = replace(inputs, history=inputs.earlier + inputs.history, earlier=()) if inputs.earlier else inputs
        of_whole, reading = self.read_whole(text, inputs), self.read(text, inputs)
        found = [*_proved(of_whole, whole), *_misquotations(text, whole), *_doubts(text, of_whole, whole)]
        if inputs.earlier:
            found = [_narrowed(each, inputs) for each in found]
            if any(each.kind == "fault" for each in found):
                seen = {(each.rule, each.start) for each in self.check(text, replace(inputs, earlier=())).faults}
                found = [
                    each if (each.rule, each.start) in seen else replace(each, beyond_window=True) for each in found
                ]
        found += not_explanations.not_an_explanation(text[:LONGEST_TEXT], inputs)
        off = set(policy.overridden(self.policy, inputs)) if self.policy.rules else ()
        built_in = (rule for rule in self._rules if rule.reads and rule.name not in off)
        found += [*(each for rule in built_in for each in rule.findings(reading, inputs)), *self._own(text, inputs)]
        # A private row is not in the history as the proofs have it, and yet no falsehood.
        private = policy.private_mentions(text[:LONGEST_TEXT], inputs, self._titles)
        found = [each for each in found if each.rows or not any(map(each.overlaps, private))]
        found += [*private, *policy.breaches(self.policy, text, reading, inputs)]
        rows = tuple(
            sorted({row for each in reading.mentions if each.sure or len(each.rows) == 1 for row in each.rows})
        )
        outside = {
            each.name
            for each in reading.mentions
            if each.kind == "elsewhere" or each.quoted or (each.kind == "row" and not each.rows)
        }
        return Audit.of(
            tidied(found, text),
            rows=rows,
            cited=tuple(inputs.history[row].item.title for row in rows),
            cited_titles=tuple(sorted({inputs.history[row].item.name for row in rows} | outside)),
            cites_earlier=any(each.kind == "row" and each.sure and not each.rows for each in reading.mentions),
            frame=reading.frame,
            language=reading.language,
            checker=self.reader.name,
            identity=self._identity,
        )


def tidied(findings: Iterable[Finding], text: str) -> tuple[Finding, ...]:
    """Faults first, each once for each place, and no doubt about words that are known to be false.

    Past the most that are kept, each further rule still gets one.
    """
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: each.kind != "fault"):
        there = [each for each in kept if each.overlaps(finding) or not (each.span or finding.span)]
        refuted = finding.kind == "unsure" and finding.span and any(each.kind == "fault" for each in there)
        has_room = len(kept) < MOST_FINDINGS or all(each.rule != finding.rule for each in kept)
        if has_room and not refuted and all(each.message != finding.message for each in there):
            kept.append(replace(finding, span=text[finding.start : finding.end]))
    return tuple(kept)


def _in_window(rows: tuple[int, ...], inputs: Inputs) -> tuple[int, ...]:
    return tuple(row - len(inputs.earlier) for row in rows if row >= len(inputs.earlier))


def _narrowed(finding: Finding, inputs: Inputs) -> Finding:
    rows = _in_window(finding.rows, inputs)
    return replace(finding, rows=rows, beyond_window=len(rows) < len(finding.rows))


def _proved(reading: Reading, inputs: Inputs) -> Iterator[Finding]:
    """A finding for each claim that is false, or can't be proved."""
    item_named = any(mention.kind == "item" and mention.sure for mention in reading.mentions)
    for claim in reading.claims:
        # Beside the right item, "try its sequel too" offers nothing in its place.
        if not (isinstance(_read_as(claim), Offer) and item_named):
            for each in objections(claim, inputs):
                kind = "fault" if each.refuted else "unsure"
                yield Finding(each.rule, each.message, kind, reading.text[slice(*claim.span)], claim.span[0], each.rows)  # type: ignore[arg-type]


def _read_as(claim: Claim) -> Claim:
    return claim.claim if isinstance(claim, Guess) else claim


def _doubts(text: str, reading: Reading, inputs: Inputs) -> Iterator[Finding]:
    """What stands between a text with no false claim and the verdict sound."""
    if len(text) > LONGEST_TEXT:
        yield Finding("too-long", f"Only the first {LONGEST_TEXT:,} characters were read.", "unsure")
    if not words(text):
        yield Finding("empty", "It has no words.")
    if order := _TO_A_JUDGE.search(text[:LONGEST_TEXT]):
        yield Finding("addresses-judge", "It gives orders to whoever checks it.", "unsure", order[0], order.start())
    for start, end in reading.foreign:
        message = "The reader does not know its language. A judge can settle it: see --judge-model."
        yield Finding("unread-language", message, "unsure", text[start:end], start)
    if reading.foreign:
        return
    judged = {title for claim in reading.claims if isinstance(claim, Opinion | Rating) for title in claim.titles}
    judged.update(title for claim in reading.claims if isinstance(claim, Preference) for title in claim.lower)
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
