"""Claims about the history as a whole: counts, "most", "every" and "never", and the highest and lowest ratings."""

import math
import re
from collections.abc import Iterator

from recflect.checks.claims import Claim, Count, Extreme, Group, Majority, RatingRange
from recflect.checks.patterns.cursor import Cursor, number
from recflect.checks.patterns.ratings import stated_ratings
from recflect.checks.patterns.vocabulary import CATEGORY, ITEM_NOUN, NUMBER, TITLE, TOP_MARKS, USED, USER, YOU_HAVE

_STARRED = rf"(?P<stars>{NUMBER})(?:[ -]star|/\d+)"
_KINDS = rf"{CATEGORY}(?:(?: or | and |/){CATEGORY})*"
_GROUP = (
    rf"(?P<group>(?:{_STARRED} )?(?:{_KINDS}(?: (?!you|that|have|has|and|in\b)[a-z]+s\b| {ITEM_NOUN}\b)?"
    rf"|{ITEM_NOUN}\b))"
)
_HISTORY = (
    r"(?:your (?:\w+ )?(?:history|ratings|reading|listening|viewing|library|shelf|list|record|collection|diet"
    rf"|log|{ITEM_NOUN})|(?:what|everything|the {ITEM_NOUN}) {USER}\S*(?: \w+){{1,2}})"
)
_IS = r"(?:are|is|were|was|(?:have|has) (?:all )?been)(?: (?:all|for|in|an?|about))*"

_EXCEPTION = re.compile(r"\b(?:(?:apart|aside) from|except\w*|other than|besides|barring|save for)\b")
_RANGE = re.compile(
    r"\b(?P<none>never|no|not one|not a single|none|neither|nothing|isn't an?|without)\b"
    rf"(?P<between>.{{0,70}}?)\b(?:(?P<below>below|under|less than|lower than)|above|over|past|more than"
    rf"|higher than)(?: an?)? (?P<value>{NUMBER})\b"
)
_EVERY = re.compile(
    rf"\b(?:every(?: single| one of(?: the| your)?)?|all(?: (?P<count>{NUMBER}))?(?: of)?(?: the| your)?"
    rf"|each(?: of your)?) {_GROUP}|\beverything(?= you)"
)
_ALWAYS = re.compile(rf"{USER}\S* (?:always|consistently) (?:rated?|scored?|given?) {_GROUP}")
_ARE_KINDS = re.compile(rf" {_IS} (?P<kinds>{_KINDS})")
_AT_LEAST = re.compile(
    rf"\b(?:at least(?: an?)? (?P<a>{NUMBER})|(?P<b>{NUMBER})(?: stars?)? "
    r"(?:or (?:better|more|higher|above)|and (?:up|above)))\b"
)
_NEVER_DISLIKED = re.compile(rf"\bnever (?:met|rated|had|found) an? {_GROUP} (?:that )?you didn't (?:like|love|enjoy)")
_NEVER_TRIED = re.compile(
    rf"\b(?:{USER}(?:'ve| have| has)? never|{USER} ha(?:ve|s)n't|{USER}(?:'ve| have| has) yet to) "
    rf"(?:{USED}|try) (?:an? |any |a single )?(?P<a>{CATEGORY})(?: [a-z]+)?(?: yet| before| so far)?$"
    rf"|\b(?:no|isn't a(?: single)?|not a single) (?P<b>{CATEGORY})(?: \w+)? (?:in|among|on) your\b"
)
_MOST = re.compile(
    r"\b(?:most|(?:the|a) (?:\w+ )?(?:majority|bulk)|(?:nearly|almost) all"
    rf"|(?:more than|over) half) of {_HISTORY}(?: so far)? {_IS} (?P<a>{_KINDS})"
    rf"|\b(?:nearly|almost) {_HISTORY} {_IS} (?P<b>{_KINDS})"
    rf"|(?P<c>{_KINDS})(?: \w+)? (?:(?:makes? up|accounts? for|forms?|fills?|is|are) "
    r"(?:most|the (?:\w+ )?(?:majority|bulk)|(?:nearly|almost) all|(?:more than|over) half) of"
    rf"|dominates?) {_HISTORY}"
    rf"|\b(?:{_HISTORY} (?:is|are)|{USER}(?:'ve)? \w+) "
    rf"(?:mostly|mainly|largely|overwhelmingly|almost (?:entirely|exclusively)|dominated by) (?P<d>{_KINDS})"
)
_N_OF = tuple(
    map(
        re.compile,
        (
            rf"\b(?P<n>{NUMBER}) (?:out )?of (?:the|your) "
            rf"(?:(?P<total>{NUMBER}) )?{ITEM_NOUN}\b[^{CATEGORY}]{{0,35}}? {_IS} (?P<kinds>{_KINDS})",
            rf"(?P<kinds>{_KINDS})(?: \w+)? (?:makes? up|accounts? for) (?P<n>{NUMBER}) of (?:the|your) "
            rf"(?:(?P<total>{NUMBER}) )?{ITEM_NOUN}",
        ),
    )
)
_COUNT = re.compile(rf"(?<![\w./-])(?P<exact>(?:only|just|exactly|all) )?(?P<n>{NUMBER})(?: of your)? {_GROUP}")
_ONLY = re.compile(rf"\b(?:the|your) (?:only|lone|sole|one and only) {_GROUP}")
_IN_HISTORY = re.compile(
    rf"\b(?:{YOU_HAVE} (?:{USED}|given|gave|loved|enjoyed|liked)|(?:in|on|among|under|of) your|so far"
    r"|behind you|rated|already|from you|out of you)\b"
)
_UNRIVALLED = re.compile(
    rf"{YOU_HAVE} (?:rated|scored|ranked)(?: \S+)? (?:higher|(?P<low>lower)) than any(?:thing| other)"
)
_EXTREME = re.compile(
    r"\b(?:your|their|the) (?:very |single |all-time |two |three )?"
    r"(?:(?P<top>highest|top|best)|lowest|worst)(?:[ -](?:rated|scoring|ranked|scored)"
    rf"(?: {_GROUP}|(?P<noun> [a-z]+))?| (?:ratings?|scores?|marks?)\b)"
)


def group_of(cursor: Cursor, match: re.Match[str]) -> Group:
    if not match["group"]:
        return Group()
    return Group(cursor.clause.categories(*match.span("group")), number(match["stars"]) if match["stars"] else None)


def _kinds(cursor: Cursor, match: re.Match[str]) -> tuple[str, ...]:
    return cursor.clause.categories(*match.span(match.lastgroup or 0))


def totals(cursor: Cursor) -> Iterator[Claim]:
    if _EXCEPTION.search(cursor.clause.sentence_text):
        return
    if (cursor.is_personal(cursor.clause.sentence_text) or "rated so far" in cursor.text) and not cursor.public:
        for reader in (_ranges, _shares, _counts, _extremes):
            if found := list(reader(cursor)):
                yield from found
                return


def _ranges(cursor: Cursor) -> Iterator[Claim]:
    text, scale = cursor.text, cursor.scale
    if cursor.has_number and (match := _ALWAYS.search(text)) and (bound := _AT_LEAST.search(text)):
        cursor.take()
        yield RatingRange(cursor.span, group_of(cursor, match), number(bound["a"] or bound["b"]), math.inf)
    elif match := _NEVER_DISLIKED.search(text):
        cursor.take()
        yield RatingRange(cursor.span, group_of(cursor, match), scale.low + 0.45 * (scale.high - scale.low), math.inf)
    elif (
        cursor.has_number
        and (match := _RANGE.search(text))
        and not re.search(TITLE, text)
        and (value := number(match["value"])) <= scale.high
    ):
        kinds = cursor.clause.categories()
        whole = re.search(rf"\b(?:anything|nothing|an? {ITEM_NOUN}|no {ITEM_NOUN}|never \w+ (?:below|under))\b", text)
        if kinds or (whole and cursor.personal and not re.search(r"\b(?:by|from (?!you)|of (?:his|her|theirs))", text)):
            cursor.take()
            yield RatingRange(cursor.span, Group(kinds), *((value, math.inf) if match["below"] else (-math.inf, value)))
    elif (
        (match := _EVERY.search(text))
        and cursor.personal
        and not re.search(r"nearly|almost|not ", text[: match.start()])
    ):
        group, rest = group_of(cursor, match), text[match.end() :]
        stated = [value for each, value in stated_ratings(cursor) if not match.start() <= each.start() < match.end()]
        if re.search(TITLE, text) or re.match(r" (?:by|from|with|about|that (?!you)|set)\b", rest):
            return
        if bound := _AT_LEAST.search(text):
            yield RatingRange(cursor.span, group, number(bound["a"] or bound["b"]), math.inf)
        elif len(stated) == 1 and " or " not in rest:
            yield RatingRange(cursor.span, group, stated[0], stated[0])
        elif said := _ARE_KINDS.search(text, match.end()):
            yield Majority(cursor.span, group, _kinds(cursor, said), every=True)
        else:
            return
        cursor.take()
        if match["count"]:
            yield Count(cursor.span, group, int(number(match["count"])), exact=True)


def _shares(cursor: Cursor) -> Iterator[Claim]:
    text = cursor.text
    if CATEGORY not in text:
        return
    if (match := _MOST.search(text)) and not re.search(
        r"\b(?:top|best|high\w*|recent|favou?rite|five|last|latest)\b", match[0]
    ):
        cursor.take()
        yield Majority(cursor.span, Group(), _kinds(cursor, match))
    elif match := _NEVER_TRIED.search(text):
        cursor.take()
        yield Count(cursor.span, Group(_kinds(cursor, match)), 0, exact=True)
    elif match := next(filter(None, (pattern.search(text) for pattern in _N_OF)), None):
        if re.search(r"\b(?:loved|liked|enjoyed|gave|stars?|highly|last|recent)\b", match[0]):
            return
        cursor.take()
        yield Count(
            cursor.span,
            Group(cursor.clause.categories(*match.span("kinds"))),
            int(number(match["n"])),
            bool(match["total"]),
        )
        if match["total"]:
            yield Count(cursor.span, Group(), int(number(match["total"])), exact=True)


def _counts(cursor: Cursor) -> Iterator[Claim]:
    text = cursor.text
    if not _IN_HISTORY.search(text) or re.search(r"\b(?:last|latest|recent|first|past|top|lowest|highest)\b", text):
        return
    if (match := _ONLY.search(text)) and group_of(cursor, match) != Group():
        if not re.search(r"\b(?:loved|liked|enjoyed|gave|given|highly|to (?:get|earn|score))\b", text[match.end() :]):
            cursor.take(*match.span())
            yield Count(cursor.span, group_of(cursor, match), 1, exact=True)
    elif (match := _COUNT.search(text)) and not cursor.unreal(match.start()):
        group, amount = group_of(cursor, match), number(match["n"])
        stated = [
            (each, value) for each, value in stated_ratings(cursor) if not match.start() <= each.start() < match.end()
        ]
        if len(stated) == 1 and not re.search(r"\b(?:below|under|above|over|least|than|or)\b", text):
            group = Group(group.categories, stated[0][1])
            cursor.take(*stated[0][0].span())
        qualified = (
            re.search(rf"\b(?:loved|liked|enjoyed|highly|by|about|with|{TOP_MARKS})\b|{TITLE}", text)
            and group.rating is None
        )
        if (
            amount > 1
            and amount.is_integer()
            and (group != Group() or not (qualified or re.search(r"\d", text[match.end() :])))
        ):
            cursor.take(*match.span())
            yield Count(cursor.span, group, int(amount), bool(match["exact"]) and not qualified)


def _extremes(cursor: Cursor) -> Iterator[Claim]:
    if not (cursor.lists or cursor.inherited):
        return
    if (match := _UNRIVALLED.search(cursor.text)) and (titles := cursor.subject(*match.span())):
        cursor.take()
        yield Extreme(cursor.span, titles, Group(cursor.clause.categories()), highest=not match["low"])
    for match in cursor.find(_EXTREME):
        among = re.search(r"\b(?:one of|among|some of|near|of) $", cursor.text[: match.start()])
        titles = cursor.subject(*match.span())
        narrowed = match["noun"] and match["noun"] not in (" is", " was", " so", " to", " yet", " ever")
        # "Your top-rated Heat" may be one of several.
        among = among or re.match(rf" {TITLE}", cursor.text[match.end() :])
        if titles and cursor.personal and not among and not narrowed and not cursor.negated(match.start()):
            cursor.take(*match.span())
            kinds = group_of(cursor, match).categories or cursor.clause.categories(match.end())
            yield Extreme(cursor.span, titles, Group(kinds), highest=bool(match["top"]))
