"""Claims about single titles: that they were tried, liked or rated, what they are, and which one is on offer."""

import re
from collections.abc import Iterator

from recflect.checks import vocabulary as v
from recflect.checks.claims import (
    Claim,
    Description,
    Offer,
    Opinion,
    Preference,
    Rating,
    Stance,
    Taste,
    Titles,
    Tried,
    Unread,
)
from recflect.checks.clauses import LIST
from recflect.checks.reading.cursor import Cursor, number
from recflect.checks.vocabulary import CATEGORY, ITEM, NUMBER, OTHER, ROW, TITLE, USED, USER, YOU_HAVE

_RATING = re.compile(
    rf"(?<![\w./$£€#-])(?P<value>{NUMBER})(?:(?: ?/ ?| out of )(?P<top>{NUMBER})\b(?: stars?)?"
    r"|(?P<unit> ?[★⭐]|[ -]stars?\b)|(?P<bare>s?(?![\w.%/-])))"
    rf"|(?P<full>\b{v.TOP_MARKS})\b"
)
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
    r"|more|less|half an?|reach\w*|climbed|from \d|between|averag\w+)\b"
)
_OPINION = re.compile(
    rf"\b(?:(?P<bad>{v.DISLIKED})|(?P<good>{v.LIKED})|(?P<their_bad>{v.DISLIKED_BY_USER})|(?P<high>{v.RATED_HIGHLY})"
    rf"|(?P<their_good>{v.LIKED_BY_USER})|(?P<taste>{v.HAS_TASTE}))(?![\w-])"
    r"|(?P<denied>n't (?:\w+ )?(?:like|enjoy|love|work|agree|appreciate))\b"
)
_COMPARED = re.compile(
    r"\b(?:higher|better|more|above|ahead of|(?P<less>lower|worse|less|below|behind))\b(?:[^,]{0,25}\bthan\b)?"
)
_HEDGED = re.compile(
    r"\b(?:than|more|less|as much|as well as you|parts? of|almost|somewhat|mildly|reasonably|mixed|whether"
    r"|unless|even if)\b"
)
_IMPLIED_USER = re.compile(
    r"^(?:if |since |having )?(?:loved|liked|enjoyed|adored)\b|\b(?:someone|anyone|reader|viewer) who\b"
    rf"|\bfans? of {TITLE}|^(?:as|being) an? |{ROW} (?:was|were)(?:n't| not)? (?:a|one of the) favou?rite"
)
_CATEGORIES = re.compile(rf"{CATEGORY}(?:(?:, and |, | and | or |[ /-]){CATEGORY})*")
_OF_THE_ITEM = re.compile(rf"{TITLE}|\b(?:this|these|its)\b")
_BETWEEN = re.compile(rf"{TITLE}|\b(?:this|these|its|so|will|and)\b")

_DID = rf"(?:{USED}|loved|liked|enjoyed|adored|appreciated|hated|disliked|gave|given|awarded|praised|devoured|valued)"
_OBJECT = (
    r"(?: (?:\S+ ){1,4}?(?:to|for)(?<!similar to)(?<!forward to)| (?:watching|reading|playing|using))?(?: both)?"
    r"(?: (?:the|this|these|that|those|a|an|their|its)(?: [\w,.-]+){0,2}?)?(?: \S+'s)?"
)
_NOT_POSSESSIVE = r"(?!'s|-)"
_TRIED = tuple(
    map(
        re.compile,
        (
            rf"\b(?:{YOU_HAVE}|^having(?: \w+ly| just| already)?|^and(?: \w+ly| then| also)?(?= {USED} )) "
            rf"(?:{_DID}|owns?){_OBJECT} (?P<titles>{LIST.pattern}){_NOT_POSSESSIVE}",
            rf"\b(?:your|their) (?:[\w./-]+ ){{0,3}}(?:ratings?|scores?|reviews?|stars?|marks|enjoyment|love"
            r"|fondness|appreciation|purchase|viewing|reading|time|experience|order|stay|visit|copy) "
            rf"(?:of|for|with|at|to)(?: both)?(?: the)? (?P<titles>{LIST.pattern}){_NOT_POSSESSIVE}",
            rf"(?P<titles>{TITLE})(?: [a-z-]+){{0,2}}?(?: that| which)? {YOU_HAVE} (?:{_DID}|own)\b"
            rf"(?! (?:in|about|from|an?|the|your)\b)(?! {TITLE})",
            rf"(?P<titles>{TITLE}) (?:is|was|sits) (?:\w+ ){{0,4}}"
            rf"(?:{YOU_HAVE} {_DID}\b|one of your (?:\w+ )?favou?rites|your favou?rite"
            r"|(?:in|on) your (?:\w+ )?(?:history|library|collection|shelf))",
        ),
    )
)
_TRIED_IT = re.compile(
    rf"^(?:(?:which|that|an? [\w ]{{1,20}}) {YOU_HAVE} (?:{_DID}|own)\b(?! {TITLE})"
    rf"|(?:which |and )?(?:\w+ ){{1,6}}(?:from|with) you$|one of your (?:\w+ )?favou?rites)"
)
_TRIED_BEFORE = re.compile(
    rf"\b{YOU_HAVE} (?:(?:{_DID}|owns?|been|had|done) (?:it|this|these|there|here|them)\b(?: \w+){{0,3}} "
    r"(?:before|already|once|previously|last \w+|earlier)\b"
    rf"|(?:{_DID}|owns?) (?:it|this|these)\b)|\bwhere you left off\b"
    r"|\byour (?:first|last|previous|earlier) (?:viewing|read.?through|playthrough|time through)\b"
    rf"|\b(?:rewatch|reread|re-read|replay|revisit|reorder|go back to|went back to|return to) (?:the )?{ITEM}"
)
_OF_A_MAKER = re.compile(r"\b(?:each|every) time\b|\bboth times\b")  # "You gave Verdi five stars each time"
_NOT_TRIED = re.compile(
    rf"\b{USER}(?: ha(?:ve|s)n't| ha(?:ve|s) not|(?:'ve| have| has) (?:not|never|yet to))(?: yet)? "
    rf"(?:{USED}|try|see|watch|play) (?P<titles>{LIST.pattern})"
)
_OFFER = re.compile(
    r"(?:\b(?:recommend(?:s|ing)?|suggests?(?= (?:the )?\S+$)|we suggest|propose|try|meet|check out|consider"
    r"|put on|pick up|queue up|reach for|go for|grab|order|book|here's|here is|presenting|introducing"
    r"|(?:you'll|you will|you should|you might|you may) (?:\w+ )?(?:love|like|enjoy))(?: \w+ing(?: \w+)?)?"
    rf"|\b(?:pick|choice|suggestion|recommendation|selection|next \w+|\w+ next|one to \w+)\b(?: \S+){{0,5}}? "
    rf"(?:is|be)|\bmake(?= (?:\S+ ){{1,3}}your next))"
    rf"(?: (?:the|a|an|this|these|some))?(?: [a-z-]+)?(?: {OTHER}'s)? (?P<title>[{OTHER}{ROW}])(?!'s)"
    rf"|(?P<subject>{OTHER})(?: [a-z]+){{0,2}} (?:is|should be|would be|could be|makes?|will be) "
    rf"(?:\w+ ){{0,3}}(?:your next|(?:our|my|today's|tonight's) (?:\w+ )?"
    r"(?:pick|choice|recommendation|suggestion)|(?:fit|match|pick|choice|perfect|ideal) for you"
    r"|recommended|next step)"
)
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


def stated_ratings(cursor: Cursor) -> list[tuple[re.Match[str], float]]:
    """Each number in the clause that is written as a rating, on the history's scale."""
    found, text, scale = [], cursor.text, cursor.scale
    for match in cursor.find(_RATING):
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
            titles = others if attached and len(others) == 1 and not _OF_A_MAKER.search(cursor.text) else ()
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


def tried(cursor: Cursor) -> Iterator[Claim]:
    clause, text = cursor.clause, cursor.text
    if denied := _NOT_TRIED.search(text):
        cursor.take()
        yield Tried(cursor.span, clause.titles(*denied.span("titles")), denied=True)
        return
    if not (cursor.personal or text.startswith("having")):
        return
    for pattern in _TRIED:
        for match in pattern.finditer(text):
            if not (re.search(v.NEGATION, match[0]) or _supposed(cursor, match) or _OF_A_MAKER.search(text)):
                yield Tried(cursor.span, clause.titles(*match.span("titles")))
    if _TRIED_IT.search(text) and cursor.inherited and not re.search(v.NEGATION, text):
        yield Tried(cursor.span, cursor.inherited[-1:])
    elif (said := _TRIED_BEFORE.search(text)) and not re.search(v.NEGATION, said[0]) and not _supposed(cursor, said):
        yield Tried(cursor.span, _last_named(cursor, said))


def _supposed(cursor: Cursor, match: re.Match[str]) -> bool:
    """ "If you liked Jaws" and "once you've seen it" do not say that the user has."""
    return bool(
        re.search(r"\b(?:if|once|after|until|unless|whether|wish|like|time)(?: \w+)? $", cursor.text[: match.start()])
    )


def _last_named(cursor: Cursor, match: re.Match[str]) -> Titles:
    """What "it" or "this" stands for. With no title, `Tried` is about the recommended item."""
    if re.search(r"\b(?:this|these|here)\b", match[0]) or ITEM in match[0]:
        return ()
    here = cursor.clause.at + match.end()
    named = [mark for at, mark in cursor.clause.masked.marks.items() if at < here and not isinstance(mark, str)]
    nearest = [each for each in named if each.kind in ("row", "item") or each.quoted]
    if "left off" in match[0] and (own := cursor.clause.titles()):
        return own[:1] if own[0].kind != "unknown" else tuple(nearest[-1:])
    return tuple(nearest[-1:] or named[-1:])


def offers(cursor: Cursor) -> Iterator[Claim]:
    for match in _OFFER.finditer(cursor.text):
        if not cursor.negated(match.start()):
            yield Offer(cursor.span, cursor.clause.titles(*match.span(match.lastgroup or 0))[0])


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
                Description(cursor.span, titles, kind) for kind in cursor.clause.categories(*match.span("kinds"))
            )
