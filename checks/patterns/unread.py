"""Failing closed: a clause about the user is unread unless all of it was understood, or it is plainly empty."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields

from recflect.checks.claims import Claim, Description, Group, Offer
from recflect.checks.patterns.cursor import Cursor
from recflect.checks.patterns.ratings import stated_ratings
from recflect.checks.patterns.vocabulary import (
    ADVERB,
    CATEGORY,
    ITEM,
    ITEM_NOUN,
    NUMBER,
    OTHER,
    PAST,
    ROW,
    TITLE,
    USED,
    USER,
)
from recflect.checks.words import FUNCTION_WORDS

_RECORD = rf"(?:history|profile|records?|ratings?|tastes?|interests?|preferences?|{ITEM_NOUN})"
_MODAL = r"(?:will|won't|would|should|could|might|may|can|to)"
# The user is addressed, and nothing is stated: a prediction, a condition, an offer, or a bare nod to their data.
_EMPTY = re.compile(
    rf"{USER}(?:'ll|'d(?! {PAST})| (?!to){_MODAL}(?! have|n't)|(?:'re| are| is) (?:going|sure|bound|likely) to"
    r"|'re in for)\b"
    rf"|\b(?:if|whether|once|until|when(?:ever)?) {USER}\b(?![^{ITEM}]*[{ROW}{OTHER}])"
    rf"|(?:\b{_MODAL}(?: \w+ly)?(?: \w+){{1,2}}|\b\w{{3,}}(?<![sa])s|\b(?:for|recommend(?:ed)?)) (?:to )?{USER}\b"
    rf"(?!'|(?: \w+ly)? (?:{PAST}|have|has|are|is|as|who|love|like|enjoy|prefer)\b)(?=\W*$| (?:\w+(?:ed|ing)|to|an?|on"
    rf"|in|into|with|through|the|{TITLE}))"
    rf"|\b(?:keep|leave)(?:s|ing)? {USER}\b|\b(?:your|their) (?:attention|seat)\b"
    rf"|\b(?:your|their) (?:next|new)(?: \S+)? (?:{ITEM_NOUN}|favou?rite)(?=$| (?:is|should|could|will|awaits)\b)"
    r"|\b(?:addition to|belongs? (?:in|on)|place (?:in|on)) your \w+"
    rf"|\b(?:add|put|pop) (?:it|this|{ITEM}) (?:to|on|in) your \w+"
    rf"|(?:\b(?:based on|given|from|suits?|fits?|match(?:es)?|with|for|to) )(?:your|their|{USER}'s) "
    rf"(?:(?:\w+ing|past|previous|purchase|watch|order) )?{_RECORD}(?=$| (?:and|so|is|we|{ITEM}))"
)
_REFERENCE = re.compile(rf"\b(?:{USER}|yours?|yourself|my)\b|\bi(?:'ve| have)?{ADVERB}? {PAST}")
_THEY = re.compile(r"\b(?:they|their|them|he|she|his|her)\b")
# The text turns from the user to the item.
_TURN = re.compile(
    rf"{ITEM}|\b(?:this|these|we|i|here|so|try|suggests?|means?|makes?|points?|will|should|would|might|may)\b"
)
_DESCRIBES = re.compile(r"(?:an?|(?:with )?its?|whose|(?:both of )?(?:which|that) (?:is|are|has|have|\w+s))\b")
_IMPLIES = re.compile(
    r"^(?:as|being) an? |^(?:having|loved|liked|enjoyed|finished|still|back|welcome back)\b"
    rf"|\b(?:after|since|because of|fans? of|thanks to|based on|following|{USED})(?: the)? [{OTHER}{CATEGORY}]"
    r"|\b(?:history|again|restock|reorder|refill|top up|running low|congrat\w+)\b"
    rf"|\balready\b[^{OTHER}]{{0,40}}{OTHER}"
)
_ON_A_ROW = re.compile(rf"{ROW}(?: \w+ly| both| each)? (?:{PAST}|wasn't|weren't|won|drew|struck|hit|sits|ranks)\b")
_ARITHMETIC = re.compile(
    rf"\b(?:{NUMBER}(?<!one)|most|majority|half|every\w*|all|only|never|always|none|twice|highest|lowest|top|best"
    r"|worst|first|last|latest|newest|earliest|recent\w*|lately|just|fresh (?:from|off)|before|after\w*|later"
    r"|began|started|favou?rites?)\b"
)
_ASPECT = re.compile(rf"\bthe (?:[a-z{CATEGORY}-]+ ){{1,4}}(?:of|in) (?={TITLE})|(?<={TITLE})'s .*")
_NEUTRAL = re.compile(
    rf"(?:{USER}|{USED}|{ITEM_NOUN}|{ADVERB.replace('(?: ', '(?:', 1)}|your|their|they|them|it|its|have|has|had|is|are"
    r"|was|were|been|did|a|an|the|those|that|which|of|to|for|in|on|at|from|with|by|and|or|both|each|too|as|like|such"
    r"|well|much|gave|given|give|awarded|got|earned|own|owns"
    r"|(?:\w+ing )?history|includes?|including|stars?|out|not|yet|but"
    r"|if|because|unlike|full|perfect|\w+ing(?= [\ue000-\ue003])|ve|s|t|didn|haven|hasn|wasn)(?![\w-])"
)
_WORD = re.compile(rf"\w[\w-]*|[{ROW}-{CATEGORY}]")
_TIME = re.compile(r"recently|lately|just|first|later|then|never|only|all|once|always|\w+ly(?<!really)(?<!clearly)")


def states_something(cursor: Cursor, after_statement: bool) -> bool:
    """Whether the clause states something of the user. One with no subject of its own goes on from the last."""
    if _reference(cursor) is not None:
        return True
    if cursor.clause.before and cursor.clause.before.text.endswith(" you") and re.match(r"an? ", cursor.text):
        return True  # "It will suit you, a nurse"
    turned = _TURN.search(cursor.text) or (cursor.clause.before and ITEM in cursor.clause.before.text)
    return after_statement and not (turned or _DESCRIBES.match(cursor.text) or cursor.personal)


def is_unread(cursor: Cursor, found: Sequence[Claim], on_the_user: bool) -> bool:
    text, understood = cursor.text, [claim for claim in found if not isinstance(claim, Offer | Description)]
    if cursor.public and not on_the_user:
        return False
    if stated_ratings(cursor) and (on_the_user or cursor.lists or cursor.inherited or "star" in text):
        return True
    claimed, on_rows = set(_parts(found)), bool(cursor.lists or cursor.inherited)
    if any(
        each.kind != "row" and each.kind != "item" and each.quoted for each in set(cursor.clause.titles()) - claimed
    ):
        return True
    if on_the_user:
        start = _reference(cursor) or 0
        turn = _TURN.search(text, start)
        end = turn.start() if turn and not (turn[0] == ITEM and understood) else len(text)
        counted = any(each.start() < start for each in cursor.find(_ARITHMETIC))
        return not (understood or on_rows) or counted or any(_leftovers(cursor, start, end, claimed))
    if on_rows and (cursor.first(_ARITHMETIC) or (_ON_A_ROW.search(text) and not understood)):
        return True
    return not understood and bool(_IMPLIES.search(_EMPTY.sub("", text)) or _leads_to_you(cursor))


def content_words(cursor: Cursor) -> tuple[str, ...]:
    """Those that may describe the item."""
    return tuple(word for word in re.findall(r"\w[\w'.-]*", _EMPTY.sub("", cursor.text)) if word not in FUNCTION_WORDS)


def _reference(cursor: Cursor) -> int | None:
    """Where the clause first refers to the user, other than emptily."""
    text = _EMPTY.sub(lambda match: " " * len(match[0]), cursor.text)
    if cursor.asks and not re.search(f"[{ROW}{OTHER}]|your", text):
        return None
    match = _REFERENCE.search(text) or (_THEY.search(text) if cursor.third_person else None)
    # A text that never says "you" may call the user anything, and then "they".
    if not (match or "you" in cursor.clause.masked.text):
        match = re.search(r"\bthey\b", text)
    return match.start() if match else None


def _leads_to_you(cursor: Cursor) -> bool:
    """ "With two dogs at home, you will like it" says what the user has."""
    clause = cursor.clause
    opens = not clause.before and " " in cursor.text and not cursor.personal and not re.search(TITLE, cursor.text)
    return bool(opens and clause.after and re.match(USER, clause.after.text))


def _leftovers(cursor: Cursor, start: int, end: int, claimed: set[object]) -> Iterator[str]:
    """The words in this stretch that no pattern has read, and that may state something."""
    text, taken = _ASPECT.sub(lambda match: " " * len(match[0]), cursor.text), cursor.taken()
    while word := _WORD.search(text, start, end):
        at, start = word.span()
        if (mark := cursor.clause.masked.marks.get(cursor.clause.at + at)) is not None:
            if mark not in claimed and word[0] != ROW:
                yield word[0]
        elif not taken[at]:
            neutral = _NEUTRAL.match(text, at)
            start = neutral.end() if neutral else start
            if not neutral or (_TIME.fullmatch(word[0]) and word[0] != "already"):
                yield word[0]


def _parts(claims: Sequence[object]) -> Iterator[object]:
    """The titles and categories that these claims are about."""
    for claim in claims:
        for value in (getattr(claim, field.name) for field in fields(claim)):  # type: ignore[arg-type]
            yield from value.categories if isinstance(value, Group) else value if isinstance(value, tuple) else [value]
