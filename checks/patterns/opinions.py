"""Likes and dislikes, of titles and of categories, and what category a title is said to have."""

import re
from collections.abc import Iterator

from recflect.checks.claims import (
    Claim,
    Description,
    Opinion,
    Stance,
    Taste,
    Unread,
)
from recflect.checks.patterns import vocabulary as v
from recflect.checks.patterns.clauses import LIST
from recflect.checks.patterns.cursor import Cursor
from recflect.checks.patterns.vocabulary import CATEGORY, ITEM, ROW, TITLE

_OPINION = re.compile(
    rf"\b(?:(?P<bad>{v.DISLIKED})|(?P<good>{v.LIKED})|(?P<their_bad>{v.DISLIKED_BY_USER})|(?P<high>{v.RATED_HIGHLY})"
    rf"|(?P<their_good>{v.LIKED_BY_USER})|(?P<taste>{v.HAS_TASTE}))(?![\w-])"
    r"|(?P<denied>n't (?:\w+ )?(?:like|enjoy|love|work|agree|appreciate))\b"
)
_HEDGED = re.compile(
    r"\b(?:than|more|less|as much|as well as you|parts? of|almost|somewhat|mildly|reasonably|mixed|whether"
    r"|unless|even if|makes? you|fell short of an?)\b"
)
_IMPLIED_USER = re.compile(
    r"^(?:if |since |having )?(?:loved|liked|enjoyed|adored)\b|\b(?:someone|anyone|reader|viewer) who\b"
    rf"|\bfans? of {TITLE}|^(?:as|being) an? |{ROW} (?:was|were)(?:n't| not)? (?:a|one of the) favou?rite"
)
_CATEGORIES = re.compile(rf"{CATEGORY}(?:(?:, and |, | and | or |[ /-]){CATEGORY})*")
_OF_THE_ITEM = re.compile(rf"{TITLE}|\b(?:this|these|its)\b")
_BETWEEN = re.compile(rf"{TITLE}|\b(?:this|these|its|so|will|and)\b")
_DESCRIBED = tuple(
    map(
        re.compile,
        (
            rf"(?P<titles>{LIST.pattern}) (?:is|are) (?:also |both |all )?(?:an? |another )?"
            rf"(?P<kinds>{_CATEGORIES.pattern})(?: too)?$",
            rf"^(?:both|all) (?P<kinds>{_CATEGORIES.pattern})(?P<titles>)$",
            rf"(?P<titles>{ITEM}) (?:is an? \w+ (?:fit|match) for|suits|fits|matches) your taste (?:in|for) "
            rf"(?P<kinds>{_CATEGORIES.pattern})$",
            rf"(?P<kinds>{CATEGORY})(?: (?:films|movies|books))? (?:such as|including) (?P<titles>{LIST.pattern})",
        ),
    )
)


def opinions(cursor: Cursor) -> Iterator[Claim]:
    """Likes and dislikes, of titles and of categories."""
    if cursor.public:
        return
    personal = cursor.personal or _IMPLIED_USER.search(cursor.text)
    for match in cursor.find(_OPINION):
        cue, (start, end) = match.lastgroup, match.span()
        if (cue not in ("good", "bad", "high") and not personal) or cursor.unreal(start):
            continue
        liked = cue not in ("bad", "their_bad")
        negated = cue == "denied" or bool(re.search(r"\b(?:not|never|no)\b", match[0]))
        owned = cursor.text[:start].endswith("your ") or (match[0].startswith("your") and "let" in cursor.text[:start])
        negated = (negated and liked) or (cursor.negated(start) and not owned)
        stance: Stance = (
            "disliked" if liked == negated else "rated highly" if cue == "high" and not negated else "liked"
        )
        kinds = _categories_near(cursor, start, end)
        titles = cursor.subject(start, end)
        if (
            not (kinds or titles)
            and cue in ("taste", "good", "bad")
            and cursor.is_personal(cursor.clause.sentence_text)
        ):
            yield Unread(cursor.span)
        if _HEDGED.search(cursor.text) or (cue == "high" and not personal and not cursor.is_personal(cursor.lead)):
            continue
        if kinds and (not titles or not cursor.lists or re.match(rf"(?: \w+){{0,2}} {CATEGORY}", cursor.text[end:])):
            cursor.take(start, end)
            yield from (Taste(cursor.span, kind, stance != "disliked") for kind in kinds)
            titles = titles if cursor.lists and re.search(r"\b(?:like|such as|including)\b", cursor.text[end:]) else ()
        elif cue == "taste" and not re.match(rf"(?: of)?(?: both)?(?: the)? {ROW}", cursor.text[end:]):
            continue
        if titles and not (negated and not liked):
            cursor.take(start, end)
            yield Opinion(cursor.span, titles, stance)


def _categories_near(cursor: Cursor, start: int, end: int) -> tuple[str, ...]:
    """The categories that an opinion is about: the next ones, or else those that the clause starts with."""
    text = cursor.text
    following = _CATEGORIES.search(text, start)
    if following and following.start() - end < 25 and not _BETWEEN.search(text, end, following.start()):
        # "The romance of Casablanca" is a side of one work, and no taste.
        aspect = re.match(rf"(?: [a-z]+)? (?:of|in|from) {TITLE}", text[following.end() :])
        return () if aspect else cursor.clause.categories(*following.span())
    leading = _CATEGORIES.search(text, 0, start)
    if not leading or text[start:end].endswith((" in", " for", " of", " to")) or _OF_THE_ITEM.search(text, 0, start):
        return ()
    if re.search(r"\b(?:the|that|those) (?:\S+ )?$", text[: leading.start()]) and text[leading.end() :].startswith(
        " you"
    ):
        return ()  # "the thriller you loved" is one row
    return cursor.clause.categories(*leading.span())


def descriptions(cursor: Cursor) -> Iterator[Claim]:
    """Only bare statements of a category count. "A tense thriller" describes a work, which is outside the data."""
    if CATEGORY not in cursor.text:
        return
    for pattern in _DESCRIBED:
        if match := pattern.search(cursor.text):
            titles = cursor.clause.titles(*match.span("titles")) or cursor.inherited
            if cursor.lead.startswith(("like them", "like both", "like those")):
                marks = cursor.clause.masked.marks.values()
                titles += tuple(mark for mark in marks if not isinstance(mark, str) and mark.kind == "row")
            yield from (
                Description(cursor.span, titles, (kind,)) for kind in cursor.clause.categories(*match.span("kinds"))
            )
