"""Ratings that a text states, and one row set above another."""

import re
from collections.abc import Iterator

from recflect.checks.claims import (
    Claim,
    Preference,
    Rating,
)
from recflect.checks.patterns import vocabulary as v
from recflect.checks.patterns.cursor import Cursor, number
from recflect.checks.patterns.vocabulary import ITEM, NUMBER, OTHER, TITLE

_RATING = re.compile(
    rf"(?<![\w./$£€#-])(?P<value>{NUMBER})(?:(?: ?/ ?| out of )(?P<top>{NUMBER})\b(?: stars?)?"
    r"|(?P<unit> ?[★⭐]|[ -]stars?\b)|(?P<bare>s?(?![\w.%/-])))"
    rf"|(?P<full>\b{v.TOP_MARKS})\b"
)
_TOP_MARKS = re.compile(v.TOP_MARKS)
_BEFORE_BARE = re.compile(
    rf"(?:\ban? (?:[a-z]+ )?|\b(?:rating|score) of |{TITLE} (?:at |on )?"
    r"|\b(?:rated|gave|given|scored|awarded|earned|got|managed|received|took)"
    rf"(?: (?:it|them|both|each|only|just))? |\b(?:your|that|recent|only|another|full|perfect) |^(?:and |at |with )?)$"
)
_AFTER_BARE = re.compile(
    r"$| (?:from|for|to|with|each|apiece|too|on your|in your|went|out of you|respectively|and an?|and \w+$)\b"
)
_RELATIVE = re.compile(
    r"\b(?:below|under|above|over|past|than|least|most of|up to|short|shy|behind|ahead|better|higher|lower"
    r"|more|less|half an?|reach\w*|climbed|from \d|between|averag\w+|beat|edged)\b"
    rf"|\b{NUMBER}(?: stars?)? to {NUMBER}\b"
)
_COMPARED = re.compile(
    r"\b(?:higher|better|more|above|ahead of|(?P<less>lower|worse|less|below|behind))\b(?:[^,]{0,25}\bthan\b)?"
)


def stated_ratings(cursor: Cursor) -> list[tuple[re.Match[str], float]]:
    """Each number in the clause that is written as a rating, on the history's scale."""
    found, text, scale = [], cursor.text, cursor.scale
    for match in cursor.find(_RATING) if cursor.has_number or _TOP_MARKS.search(text) else ():
        value = scale.high if match["full"] else number(match["value"])
        if match["top"] and (top := number(match["top"])) != scale.high:
            if top not in (5, 10, 100) or value > top:
                continue
            value *= scale.high / top
        if match["bare"] is not None:
            framed = _BEFORE_BARE.search(text, max(0, match.start() - 30), match.start())
            spelt_one = match["value"] in ("one", "single", "lone") and not re.search(
                r"\b(?:a|rated|gave) $", text[: match.start()]
            )
            if not (framed and _AFTER_BARE.match(text, match.end())) or spelt_one or value > scale.high:
                continue
        found.append((match, value))
    return found


def ratings(cursor: Cursor) -> Iterator[Claim]:
    stated = stated_ratings(cursor)
    if not stated or cursor.public or _RELATIVE.search(cursor.text):
        return
    for place, (match, value) in enumerate(stated):
        titles = cursor.subject(*match.span())
        if cursor.negated(match.start()) or cursor.unreal(match.start()):
            continue
        if not titles and cursor.personal and (others := cursor.clause.titles()):
            # "You gave Jaws five stars", where Jaws is no row.
            attached = re.search(
                rf"\b(?:gave|given|rated|scored|awarded) (?:the )?[{OTHER}{ITEM}] "
                rf"|[{OTHER}{ITEM}] (?:got|earned|scored|received) ",
                cursor.text,
            )
            titles = others if attached and len(others) == 1 and not re.search(v.EACH_TIME, cursor.text) else ()
        if len(stated) > 1 and len(cursor.lists) <= 1:
            if len(titles) != len(stated):
                return
            titles = titles[place : place + 1]
        if titles and (cursor.is_personal(cursor.clause.sentence_text) or all(each.kind == "row" for each in titles)):
            emphasis = re.search(r"\b(?:only|just|all)(?: \w+)? $", cursor.text[: match.start()])
            cursor.take(emphasis.start() if emphasis else match.start(), match.end())
            yield Rating(cursor.span, titles, value)


def preferences(cursor: Cursor) -> Iterator[Claim]:
    if len(cursor.lists) == 2 and cursor.personal and not re.search(v.NEGATION, cursor.text):
        (_, end, first), (start, _, second) = cursor.lists
        match = _COMPARED.search(cursor.text, end, start)
        judged = re.search(
            r"\b(?:rated|scored|liked|enjoyed|loved|ranked|put|worked|fared|did|went down)\b", cursor.text[:start]
        )
        if match and judged and start - match.end() < 6:
            cursor.take()
            yield Preference(cursor.span, *((second, first) if match["less"] else (first, second)))
