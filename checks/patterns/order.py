"""Claims about order in time: the latest, the first, and one row before another."""

import re
from collections.abc import Iterator

from recflect.checks.claims import Claim, Group, LatestKind, Order, Position, Recent, Titles
from recflect.checks.patterns.clauses import Clause
from recflect.checks.patterns.cursor import Cursor, number
from recflect.checks.patterns.vocabulary import CATEGORY, ITEM_NOUN, NUMBER, ROW, USED, USER, YOU_HAVE

_END = r"(?:very )?(?:(?P<late>most recent(?:ly \w+)?|latest|last|newest)|first|earliest|oldest)"
_KIND = (
    rf"(?: (?P<n>{NUMBER})(?= \D))?(?P<kind>(?: (?!you\b|was\b|is\b|of\b|and\b|in\b|on\b)[\w{CATEGORY}./-]+){{0,3}}?)"
)
_POSITION = tuple(
    map(
        re.compile,
        (
            rf"\b(?:your|their|user's|reader's) (?:(?:two|three) )?{_END}{_KIND}"
            rf"(?=$| (?:was|is|were|are|went|got|earned|with|from|here|and|so|of all|to)\b| {ROW})",
            rf"\bthe {_END}{_KIND} (?:that )?(?:{YOU_HAVE} {USED}|(?:in|on|to) your \w+)",
        ),
    )
)
_AT_AN_END = re.compile(
    rf"\b(?:(?P<late>(?:{YOU_HAVE} {USED}(?: \S+){{0,3}} (?:most recently|last$))"
    rf"|{USER}(?:'ve| have)? (?:most recently|last) {USED}|^most recently)"
    rf"|(?:{USER}|your \w+(?: \w+)?|it all)(?: first)? (?:began|begins|started|starts|kicked|opened|opens)"
    r"(?: things| it all| your \w+)?(?: out| off)?(?: here)? with)\b"
)
_RECENT = re.compile(rf"\b(?:{USER}\S*(?: have| has)? (?:recently|just) {USED}|your recent (?:\w+ )?(?:of|with))\b")
_SEQUENCE = re.compile(
    r"\b(?:(?P<after>after|following|on the heels of)|before|ahead of|prior to|followed by"
    r"|(?:moved|went|graduated|progressed) (?:on )?to|then|later|afterwards?|since then)\b"
)
_OPENS_LATER = re.compile(
    r"^(?:and |but )?(?:you )?(?:only )?(?:then|later|after that|followed (?:by|it))\b"
    r"|\b(?:afterwards?|later|after that|since then)\b"
)
_OPENS_WITH_TIME = re.compile(r"(?:long |right |just )?(?:(?P<after>after)|before)\b")
_LATEST_KIND = re.compile(
    rf"(?<!of )\byour (?:last|latest|most recent) (?P<n>{NUMBER}) {ITEM_NOUN} (?:have|were|are)(?: all| both| been)* "
    rf"(?P<kinds>{CATEGORY}(?:(?: or | and ){CATEGORY})*)"
)
_OF_THE_WORKS = re.compile(
    r"\b(?:released|made|directed|wrote|written|published|recorded|set|came out|filmed|years?|decades?)\b"
)


def order(cursor: Cursor) -> Iterator[Claim]:
    text = cursor.text
    if cursor.public or not (cursor.is_personal(cursor.clause.sentence_text) or text.startswith("it all")):
        return
    if CATEGORY in text and (match := _LATEST_KIND.search(text)):
        cursor.take()
        yield LatestKind(cursor.span, int(number(match["n"])), cursor.clause.categories(*match.span("kinds")))
        return
    if not (cursor.lists or cursor.inherited):
        return
    yield from _sequence(cursor)
    for pattern in _POSITION:
        for match in cursor.find(pattern):
            titles = cursor.subject(*match.span())
            if titles and not re.search(r"\b(?:of|among|since|be|for|to) $", text[: match.start()]) and not match["n"]:
                kind = match["kind"].strip()
                narrowed = not re.fullmatch(rf"(?:{CATEGORY} ?)?(?:rated |logged )?{ITEM_NOUN}?", kind)
                if not re.search(r"\d|star|five|ten|favou?rite|hit|love|miss", kind):
                    cursor.take(*match.span())
                    group = Group(cursor.clause.categories(*match.span()))
                    yield Position(cursor.span, titles, group, bool(match["late"]), narrowed)
    if (match := cursor.first(_AT_AN_END)) and (titles := cursor.subject(*match.span())):
        cursor.take(*match.span())
        # "You began with A, and moved on to B" may speak of one kind of row only.
        yield Position(cursor.span, titles[:1], Group(), bool(match["late"]), narrowed=True)
    if (match := cursor.first(_RECENT)) and (titles := cursor.subject(*match.span())):
        cursor.take(*match.span())
        yield Recent(cursor.span, titles, "just" in match[0])


def _sequence(cursor: Cursor) -> Iterator[Claim]:
    text, lists, clause = cursor.text, cursor.lists, cursor.clause
    if _OF_THE_WORKS.search(text) or not lists:
        return
    if len(lists) == 2:
        match = _SEQUENCE.search(text, lists[0][1], lists[1][0])
        if match and cursor.personal and not cursor.unreal(match.start()):
            first, second = lists[0][2], lists[1][2]
            cursor.take(*match.span())
            yield Order(cursor.span, *((second, first) if match["after"] else (first, second)))
    elif (
        (match := _OPENS_LATER.search(text))
        and (earlier := _rows_in(clause.before))
        and not cursor.unreal(match.start())
    ):
        cursor.take(*match.span())
        yield Order(cursor.span, earlier, lists[0][2])
    elif (match := _OPENS_WITH_TIME.match(text)) and clause.after and cursor.is_personal(clause.after.text):
        other = _rows_in(clause.after)
        cursor.take(*match.span())
        yield Order(cursor.span, *((lists[0][2], other) if match["after"] else (other, lists[0][2])))


def _rows_in(clause: Clause | None) -> Titles:
    return tuple(each for each in clause.titles() if each.kind == "row") if clause else ()
