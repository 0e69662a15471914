"""Which titles the user is said to have tried, and which one is on offer."""

import re
from collections.abc import Iterator

from recflect.checks.claims import (
    Claim,
    Offer,
    Titles,
    Tried,
)
from recflect.checks.patterns import vocabulary as v
from recflect.checks.patterns.clauses import LIST
from recflect.checks.patterns.cursor import Cursor
from recflect.checks.patterns.vocabulary import ITEM, OTHER, ROW, TITLE, USED, USER, YOU_HAVE

_DID = rf"(?:{USED}|loved|liked|enjoyed|adored|appreciated|hated|disliked|gave|given|awarded|praised|devoured|valued)"
_OBJECT = (
    r"(?: (?:\S+ ){1,4}?(?:to|for)(?<!similar to)(?<!forward to)| (?:watching|reading|playing|using))?(?: both)?"
    r"(?: (?:the|this|these|that|those|a|an|their|its)(?: [\w,.-]+){0,2}?)?(?: \S+'s)?"
)
_TITLE = re.compile(TITLE)
_NOT_POSSESSIVE = r"(?!'s|-)"
_TRIED = tuple(
    map(
        re.compile,
        (
            rf"\b(?:{YOU_HAVE}|^having(?: \w+ly| just| already)?|^and(?: \w+ly| then| also)?(?= {USED} )) "
            rf"(?:{_DID}|owns?){_OBJECT} (?P<titles>{LIST.pattern}){_NOT_POSSESSIVE}",
            rf"\b(?:your|their) (?:[\w./-]+ ){{0,3}}(?:ratings?|scores?|reviews?|stars?|marks|enjoyment|love"
            r"|fondness|appreciation|purchase|viewing|reading|time|experience|order|stay|visit|copy|\d+) "
            rf"(?:of|for|with|at|to)(?: both)?(?: the)? (?P<titles>{LIST.pattern}){_NOT_POSSESSIVE}",
            rf"\b{USER}(?:'ve| have| has) (?:already (?:\w+ ){{1,5}}?|been through )(?P<titles>{ITEM})"
            r"(?<!like .)(?<!to .)",
            rf"\b{USER}(?:'ve| have| has) (?:\w+ ){{1,6}}(?P<titles>{ITEM})(?<!like .) "
            r"(?:once|before|already)(?: \w+)?$",
            rf"(?P<titles>{OTHER}) (?:\w+ed|kept|had|went|won)\b[^{OTHER}]{{0,40}}\b(?:too|as well)$",
            rf"(?P<titles>{TITLE})(?: [a-z-]+){{0,2}}?(?: that| which)? {YOU_HAVE} (?:{_DID}|own)\b"
            rf"(?! (?:in|about|from|an?|the|your)\b)(?! {TITLE})",
            rf"(?P<titles>{TITLE}) (?:is|was|sits) (?!between|near|like|close|next|beside)(?:\w+ ){{0,4}}"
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
_NOT_TRIED = re.compile(
    rf"\b{USER}(?: ha(?:ve|s)n't| ha(?:ve|s) not|(?:'ve| have| has) (?:not|never|yet to))(?: yet)? "
    rf"(?:{USED}|try|see|watch|play) (?:(?P<titles>{LIST.pattern})|(?:it|this(?: one)?)(?: yet| before)?$)"
    rf"|^(?:which )?{USER} ha(?:ve|s)(?:n't| not)(?: yet)? (?:{USED})(?: yet| before)?$"
)
_OFFER = re.compile(
    r"(?:\b(?:recommend(?:s|ing)?|suggests?(?= (?:the )?\S+$)|we suggest|propose|try|check out|consider"
    r"|put on|pick up|queue up|reach for|go for|grab|order|book|here's|here is|presenting|introducing"
    r"|(?:you'll|you will|you should|you might|you may) (?:\w+ )?(?:love|like|enjoy)(?! \w+ing)"
    r"|(?:we|i)(?:'ve| have)? (?:chosen|picked|selected))(?: \w+ing(?: \w+)?)?"
    rf"|\b(?:pick|choice|suggestion|recommendation|selection|next \w+|\w+ next|one to \w+)\b(?: \S+){{0,5}}? "
    rf"(?:is|be)|\bmake(?= (?:\S+ ){{1,3}}your next))"
    rf"(?: (?:the|a|an|this|these|some))?(?: [a-z-]+)?(?: {OTHER}'s)? (?P<title>[{OTHER}{ROW}])(?!'s)"
    rf"|(?P<subject>{OTHER})(?: [a-z]+){{0,2}} (?:is|should be|would be|could be|makes?|will be) "
    rf"(?:\w+ ){{0,3}}(?:your next|(?:our|my|today's|tonight's) (?:\w+ )?"
    r"(?:pick|choice|recommendation|suggestion)|(?:fit|match|pick|choice|perfect|ideal) for you"
    r"|recommended|next step)"
)


def tried(cursor: Cursor) -> Iterator[Claim]:
    clause, text = cursor.clause, cursor.text
    if denied := _NOT_TRIED.search(text):
        cursor.take(*denied.span())
        titles = clause.titles(*denied.span("titles")) if denied["titles"] else _last_named(cursor, denied)
        yield Tried(cursor.span, titles, denied=True)
        return
    if not (cursor.personal or text.startswith("having")):
        return
    for pattern in _TRIED if _TITLE.search(text) else ():
        for match in pattern.finditer(text):
            if not (re.search(v.NEGATION, match[0]) or _supposed(cursor, match) or re.search(v.EACH_TIME, text)):
                yield Tried(cursor.span, clause.titles(*match.span("titles")))
    if _TRIED_IT.search(text) and cursor.inherited and not re.search(v.NEGATION, text):
        yield Tried(cursor.span, cursor.inherited[-1:])
    elif (said := _TRIED_BEFORE.search(text)) and not re.search(v.NEGATION, said[0]) and not _supposed(cursor, said):
        titles = _last_named(cursor, said)
        if (titles or not said[0].endswith(" it")) and not re.search(v.UNREAL, text[: said.start()]):
            cursor.take(*said.span())
            yield Tried(cursor.span, titles)


def _supposed(cursor: Cursor, match: re.Match[str]) -> bool:
    """ "If you liked Jaws", "once you've seen it" and "have you seen it?" do not say that the user has."""
    return cursor.asks or bool(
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
    for match in _OFFER.finditer(cursor.text) if OTHER in cursor.text or ROW in cursor.text else ():
        if not cursor.negated(match.start()):
            yield Offer(cursor.span, cursor.clause.titles(*match.span(match.lastgroup or 0))[0])
