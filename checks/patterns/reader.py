"""Reading a whole text: its language, and the claims of each clause."""

import re
from collections.abc import Iterator

from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Behaviour, Claim, Detail, Unread
from recflect.checks.language import ENGLISH, language_of
from recflect.checks.patterns import vocabulary as v
from recflect.checks.patterns.clauses import Clause, clauses, mask, sentences
from recflect.checks.patterns.cursor import Cursor
from recflect.checks.patterns.opinions import descriptions, opinions
from recflect.checks.patterns.order import order
from recflect.checks.patterns.ratings import preferences, ratings, stated_ratings
from recflect.checks.patterns.totals import totals
from recflect.checks.patterns.unread import content_words, is_unread, states_something
from recflect.checks.patterns.uses import offers, tried
from recflect.checks.patterns.vocabulary import CATEGORY, PAST, ROW, USER, YOU_HAVE
from recflect.checks.reader import Reading, frame_of
from recflect.checks.titles import Mention
from recflect.core.records import Inputs, Scale

# Patterns take time in step with a text's length only while each reads a bounded piece of it.
LONGEST_CLAUSE = 400

_PATTERNS = (order, totals, preferences, ratings, opinions, tried, descriptions, offers)
_THIRD_PERSON = re.compile(rf"\b(?!you){USER}")
_MASKS = re.compile(f"[{ROW}-{CATEGORY}]")
_BEHAVIOUR, _CIRCUMSTANCE = re.compile(rf"\b{v.BEHAVIOUR}\b"), re.compile(rf"\b{v.CIRCUMSTANCE}")
_DOES = re.compile(
    rf"\b(?:{YOU_HAVE} (?:{PAST}|put|watch|read|listen|play|order|buy|cook)\b|of your friends\b"
    r"|your friends? (?:\w+ )?(?:are|have|has|\w+ed)\b)"
)


class Patterns:
    name = "rules 4"

    def read(self, text: str, mentions: tuple[Mention, ...], categories: CategoryWords, inputs: Inputs) -> Reading:
        masked = mask(text, mentions, categories)
        third_person = bool(_THIRD_PERSON.search(masked.text))
        language = language_of(_MASKS.sub("", masked.text))
        claims: list[Claim] = []
        spans, foreign = [], []
        for sentence in sentences(masked, text):
            spans.append(span := (masked.origins[sentence[0]], masked.origins[sentence[1]]))
            if language != ENGLISH or language_of(_MASKS.sub("", masked.text[slice(*sentence)]), True) != ENGLISH:
                foreign.append(span)
                continue
            parts = clauses(masked, sentence)
            if sentence[1] - sentence[0] > 4 * LONGEST_CLAUSE or any(len(each.text) > LONGEST_CLAUSE for each in parts):
                claims.append(Unread(span))
            else:
                claims += _claims(parts, inputs.scale, third_person)
        frame = frame_of(text, mentions)
        return Reading(text, mentions, tuple(dict.fromkeys(claims)), tuple(spans), tuple(foreign), language, frame)


def _claims(sentence: list[Clause], scale: Scale, third_person: bool) -> Iterator[Claim]:
    on_the_user = False
    for clause in sentence:
        cursor, found = Cursor(clause, scale, third_person), []
        if _may_hold_a_claim(cursor):
            found = [*_behaviour(cursor), *(claim for pattern in _PATTERNS for claim in pattern(cursor))]
        yield from found
        on_the_user = states_something(cursor, on_the_user)
        if is_unread(cursor, found, on_the_user):
            yield Unread(cursor.span)
        elif not (found or on_the_user) and (said := content_words(cursor)):
            yield Detail(cursor.span, said)


def _may_hold_a_claim(cursor: Cursor) -> bool:
    return bool(
        cursor.personal
        or cursor.inherited
        or _MASKS.search(cursor.text)
        or cursor.is_personal(cursor.lead)
        or stated_ratings(cursor)
    )


def _behaviour(cursor: Cursor) -> Iterator[Claim]:
    if not cursor.personal:
        return
    match = _BEHAVIOUR.search(cursor.text)
    if match and re.search(
        r"\b(?:add|put|pop|drop|save|belongs?|deserves?|spot|place|worth|onto|addition|for your)\b",
        cursor.text[: match.start()],
    ):
        match = None  # "add it to your watchlist"
    if not match and (does := _DOES.search(cursor.text)):
        match = _CIRCUMSTANCE.search(cursor.text, does.start())
    if (
        match
        and not cursor.unreal(match.start())
        and not re.search(r"\b(?:if|whether|when(?:ever)?|once)\b(?! you \w+ed)", cursor.text[: match.end()])
    ):
        yield Behaviour(cursor.span)
