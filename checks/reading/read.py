"""Reading a whole text: its titles, its language, and the claims of each clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recflect.checks import vocabulary as v
from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Behaviour, Claim, Description, Offer, Tried, Unread
from recflect.checks.clauses import LIST, clauses, mask, sentences
from recflect.checks.language import ENGLISH, language_of
from recflect.checks.reading.cursor import Cursor
from recflect.checks.reading.opinions import descriptions, opinions
from recflect.checks.reading.order import order
from recflect.checks.reading.ratings import preferences, ratings, stated_ratings
from recflect.checks.reading.totals import totals
from recflect.checks.reading.uses import offers, tried
from recflect.checks.titles import Mention
from recflect.checks.vocabulary import ADVERB, CATEGORY, ROW, USED, USER, YOU_HAVE
from recflect.core.records import Scale

# Patterns take time in step with a text's length only while each reads a bounded piece of it.
LONGEST_CLAUSE = 400

_READERS = (order, totals, preferences, ratings, opinions, tried, descriptions, offers)
_THIRD_PERSON = re.compile(rf"\b(?!you){USER}")
_MASKS = re.compile(f"[{ROW}-{CATEGORY}]")
_PAST = (
    rf"(?:{USED}|\w{{3,}}ed|gave|given|found|spent|went|came|ran|kept|left|put|said|told|thought|knew|felt|began"
    r"|tore|flew|sat|did|didn't|were|weren't|was|had|done|been|couldn't|met|fell|stuck|sent|wrote|won|drew"
    r"|struck|got|made|brought|blew|lost)"
)
_BEHAVIOUR, _CIRCUMSTANCE = re.compile(rf"\b{v.BEHAVIOUR}\b"), re.compile(rf"\b{v.CIRCUMSTANCE}")
_DOES = re.compile(
    rf"\b(?:{YOU_HAVE} (?:{_PAST}|put|watch|read|listen|play|order|buy|cook)\b|of your friends\b"
    r"|your friends? (?:\w+ )?(?:are|have|has|\w+ed)\b)"
)
# Signs that a clause states something of the user, and does not just address them.
_STATES = re.compile(
    r"\bi(?:'ve| have)?(?: \w+ly)? (?:liked|enjoyed|loved|rated|watched|saw|seen|hated)\b|"
    rf"\b{USER}(?:'ve\b|'d {_PAST}|'re\b(?! (?:ready|in for|going|looking|after|in the mood))"
    r"| (?:have|has|are|is|haven't|aren't|don't|own|know|seem|tend|keep|love|like|enjoy|prefer|rate|always"
    rf"|never|often|usually|rarely|clearly)\b|{ADVERB}{{0,2}} {_PAST}\b)"
    rf"|\b(?!you){USER}|\b{_PAST}\b(?: \S+){{0,4}} (?:(?:from|with|for|by|of|to) )?(?:you|yours)\b"
    r"|\b(?:like|as) (?:you|yourself)\b|\byours\b"
    rf"|\b(?:your|my) (?:\S+ ){{0,2}}(?:history|profile|list|library|shelf|shelves|collection|records?"
    r"|ratings?|scores?|reviews?|stars?|marks|tastes?|interests?|preferences?|love|appreciation|fondness"
    r"|habits?|usual|favou?rites?|thing|place|appetite|recent|past|previous|earlier|reading|listening"
    r"|viewing|purchases|orders|streak|routine|stay|trip|visit|survey|bread)\b"
    r"|^(?:as|being) an? (?:devoted|keen|avid|big|lifelong)\b"
    r"|\ball the time\b"
    rf"|\byour (?:\S+ )?[{v.OTHER}{CATEGORY}]"
)
_PROMISE = re.compile(
    r"\b(?:addition to|belongs? (?:in|on)|place (?:in|on)) your \w+|\byour tastes?(?: in films| in movies)?$"
)
_ARITHMETIC = re.compile(
    rf"\b(?:{v.NUMBER}(?<!one)|\d+s|most(?! likely)|majority|half|every\w*|all|only|never|always|none|neither"
    r"|nothing|twice|highest|lowest|top|best|worst|than|"
    r"first|last|latest|newest|earliest|recent\w*|lately|just|fresh (?:from|off)|before|after\w*|then|later"
    r"|began|started)\b"
)
_PLAINLY_TRIED = re.compile(
    rf"(?:\w+ ){{0,2}}(?:{YOU_HAVE} (?:{USED}|own)(?: both)?(?: the)?(?: {LIST.pattern})?"
    rf"|(?:which |that |.{{0,60}}[{ROW}-{CATEGORY}].{{0,30}})\b(?:{YOU_HAVE} {USED}|(?:in|from) your (?:\w+ )?history))"
)
_ONE_MORE = re.compile(r"and [a-z-]+(?: [a-z-]+)?")
_VERDICT_ON_ROW = re.compile(
    rf"{ROW}(?: \w+ly| both| each)? (?:{_PAST}|wasn't|weren't|won|drew|struck|hit|sits|ranks)\b"
)


@dataclass(frozen=True)
class Reading:
    """`frame` is the text with a blank for each title, and `foreign` holds the spans of sentences not in English."""

    text: str
    mentions: tuple[Mention, ...]
    claims: tuple[Claim, ...]
    sentences: tuple[tuple[int, int], ...]
    foreign: tuple[tuple[int, int], ...]
    language: str
    frame: str


def read(text: str, mentions: tuple[Mention, ...], categories: CategoryWords, scale: Scale) -> Reading:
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
        for clause in clauses(masked, sentence):
            too_long = len(clause.text) > LONGEST_CLAUSE or sentence[1] - sentence[0] > 4 * LONGEST_CLAUSE
            claims += [Unread(clause.span, True)] if too_long else _claims(Cursor(clause, scale, third_person))
    return Reading(
        text, mentions, tuple(dict.fromkeys(claims)), tuple(spans), tuple(foreign), language, _frame(text, mentions)
    )


def _claims(cursor: Cursor) -> list[Claim]:
    if not (
        cursor.personal
        or cursor.inherited
        or _MASKS.search(cursor.text)
        or cursor.is_personal(cursor.lead)
        or cursor.text.startswith("as a")
        or stated_ratings(cursor)
    ):
        return []
    found = [*_behaviour(cursor), *(claim for reader in _READERS for claim in reader(cursor))]
    # "Your taste for horror and westerns", where the data has no such category as westerns.
    before = cursor.clause.before
    if (
        before
        and before.text.endswith(CATEGORY)
        and cursor.is_personal(before.text)
        and _ONE_MORE.fullmatch(cursor.text)
    ):
        return [Unread(cursor.span)]
    return [*found, *_unread(cursor, found)]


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


def _unread(cursor: Cursor, found: list[Claim]) -> Iterator[Claim]:
    """Mark a clause that states more of the user than the readers have understood."""
    if cursor.public:
        return
    text = cursor.text
    understood = [claim for claim in found if not isinstance(claim, Tried | Offer | Description)]
    # With a claim understood, what else the clause states changes nothing below.
    stated = None if understood else _STATES.search(_PROMISE.sub("", text))
    states = bool(stated) and not (
        stated and re.search(r"\b(?:if|whether|once|until)(?: \w+)? $", text[: stated.start()]) and ROW not in text
    )
    on_row = bool(_VERDICT_ON_ROW.search(text))
    rated = bool(stated_ratings(cursor)) and (
        cursor.is_personal(cursor.clause.sentence_text) or on_row or "star" in text
    )
    about_rows = ROW in text or any(each.kind == "row" for each in cursor.inherited)
    counting = (states or understood or on_row or (about_rows and cursor.is_personal(cursor.lead))) and cursor.first(
        _ARITHMETIC
    )
    if rated or counting:
        yield Unread(cursor.span, arithmetic=True)
    elif (states or on_row) and not understood and not ((found or about_rows) and _PLAINLY_TRIED.fullmatch(text)):
        yield Unread(cursor.span)


def _frame(text: str, mentions: tuple[Mention, ...]) -> str:
    titled = [each for each in mentions if each.kind != "unknown" or each.quoted]
    starts, ends = [*(each.start for each in titled), len(text)], [0, *(each.end for each in titled)]
    return re.sub(r'["“”*]', "", "_".join(text[end:start] for end, start in zip(ends, starts, strict=True)))
