"""The claims of a text, and those that a title, a category or a rating makes."""

import re
from collections.abc import Iterator, Sequence

from recflect.checks import claims
from recflect.checks.claims import Claim, Guess, Unread
from recflect.checks.titles import Mention
from recflect_reader.linked import LIKELY, Linked, weighed
from recflect_reader.marks import CATEGORIES, NAMES, Mark, Span
from recflect_reader.spans import OF_A_GROUP, kind_at, of_clauses, of_span

# The chance that the user is said to have had what the history lacks.
SURE_OF_OUTSIDER, LIKELY_OF_OUTSIDER = 0.95, 0.02
LIKELY_TIE, LEAD_OF_A_TIE = 0.05, 0.5
_BOUND = re.compile(
    r"\b(?:at (?:least|most)|than|over|under|above|below|(?:or|and) (?:more|better|higher|above|up|less|lower|below))\b"
)


def claims_of(text: Linked) -> Iterator[Claim]:
    spans = [span for span in text.tags.spans() if span.kind != "detail"]
    for place, mark in enumerate(text.marks):
        where = text.clause(mark.start, mark.end)
        kind = kind_at(mark, spans)
        if isinstance(mark, Mention):
            yield from _of_title(mark, where, text)
            yield from _descriptions(mark, place, text)
        elif mark.role in CATEGORIES:
            yield from _of_category(mark, where, kind, text)
            yield from _of_the_item(mark, where, place, text)
        elif mark.role == "N" and not kind:
            yield Unread(where)
    yield from _ratings(text, spans)
    yield from of_clauses(text)
    for span in spans:
        yield from of_span(span, text)
    for start, end in text.tags.faint(LIKELY):
        if not any(each.start < end and start < each.end for each in (*text.marks, *spans)):
            yield Unread(text.clause(start, end))


def _of_title(title: Mention, where: tuple[int, int], text: Linked) -> Iterator[Claim]:
    roles = text.tags.role_chances(title.start, title.end)
    named = sum(roles[role] for role in NAMES)
    # A title that the spelling found is one, whatever the tagger thinks. An unknown name may be none.
    chance = {role: roles[role] / (max(named, 0.5) if title.kind != "unknown" else 1) for role in NAMES}
    titles, had = (title,), sum(chance[role] for role in "LHDT")
    is_firm = bool(title.rows) or (had >= SURE_OF_OUTSIDER and title.sure)
    if not title.rows and had >= LIKELY_OF_OUTSIDER:
        had = max(had, LIKELY)
    yield from weighed(claims.Tried(where, titles), had, is_firm)
    yield from weighed(claims.Tried(where, titles), chance["A"], False)
    yield from weighed(claims.Tried(where, titles, denied=True), chance["U"])
    # With no rating to go by, "your interest in Heat" is no more than having had it.
    whole, liked = text.inputs.earlier + text.inputs.history, chance["L"] + chance["H"]
    if liked > 0.5 or any(whole[row].rating is not None for row in title.rows):
        yield from weighed(claims.Opinion(where, titles, "liked"), liked, is_firm)
    yield from weighed(claims.Opinion(where, titles, "rated highly"), chance["H"], is_firm)
    yield from weighed(claims.Opinion(where, titles, "disliked"), chance["D"], is_firm)
    if title.kind != "item":
        yield from weighed(claims.Offer(where, title), chance["O"], title.sure and chance["O"] >= SURE_OF_OUTSIDER)
    if title.kind == "unknown" and not title.sure and chance["U"] >= LIKELY:
        yield Unread(where)  # it may be a row under another name


def _of_category(mark: Mark, where: tuple[int, int], kind: str, text: Linked) -> Iterator[Claim]:
    roles = text.tags.role_chances(mark.start, mark.end)
    # One that the tagger took for a title has a title's roles.
    liked, disliked = sum(roles[role] for role in ("C+", "L", "H", "T", "A")), roles["C-"] + roles["D"]
    if max(liked, disliked) < LIKELY or kind in (*OF_A_GROUP, "last-few"):
        return
    categories, is_linked = text.categories(text.words(mark))
    if not categories:
        yield Unread(where)
    for category in categories:
        # A text seldom offers what it says that the user dislikes. More likely an idiom was misread.
        least = LIKELY if category in text.inputs.item.categories else 0
        yield from weighed(claims.Taste(where, category, True), max(liked, least), is_linked)
        yield from weighed(claims.Taste(where, category, False), disliked, is_linked)


def _of_the_item(mark: Mark, where: tuple[int, int], place: int, text: Linked) -> Iterator[Claim]:
    """A category that describes no title may well describe the item."""
    titles = (at for at, each in enumerate(text.marks) if isinstance(each, Mention))
    if mark.role == "C" and all(text.tie(at, place) <= 0.5 for at in titles):
        item = Mention(*where, "item", text.inputs.item.name)
        if categories := tuple(text.known.named_in(text.words(mark))):
            yield Guess(where, claims.Description(where, (item,), categories))


def _descriptions(title: Mention, place: int, text: Linked) -> Iterator[Claim]:
    """Of "thrillers and dramas like Heat", one is enough. "A tense thriller" may be an item that is filed elsewhere."""
    tied = {
        category: (mark, chance)
        for at, mark in enumerate(text.marks)
        if isinstance(mark, Mark) and mark.role in ("C", "C+", "C-") and (chance := text.tie(place, at)) > 0.5
        for category in text.known.named_in(text.words(mark))
    }
    if tied:
        mark, chance = next(iter(tied.values()))
        claim = claims.Description(text.clause(mark.start, mark.end), (title,), tuple(tied))
        yield from weighed(claim, chance, title.kind == "row")


def _ratings(text: Linked, spans: Sequence[Span]) -> Iterator[Claim]:
    """A title has one rating, the one that it is most strongly tied to. A rating that is no title's is not read."""
    numbers = {at: mark for at, mark in enumerate(text.marks) if isinstance(mark, Mark) and mark.role == "R"}
    free = [at for at, mark in numbers.items() if kind_at(mark, spans) not in OF_A_GROUP]
    unused = set(free)
    for place, title in enumerate(text.marks):
        if isinstance(title, Mention) and free:
            (chance, at), (second, _), *_ = sorted([(0, 0), *((text.tie(place, at), at) for at in free)], reverse=True)
            if chance >= LIKELY_TIE and (value := _exact_rating(numbers[at], text)) is not None:
                if chance > 0.5:
                    unused.discard(at)
                claim = claims.Rating(text.clause(numbers[at].start, numbers[at].end), (title,), value)
                yield from weighed(claim, max(LIKELY, chance), bool(title.rows) and chance - second > LEAD_OF_A_TIE)
    yield from (Unread(text.clause(numbers[at].start, numbers[at].end)) for at in sorted(unused))


def _exact_rating(mark: Mark, text: Linked) -> float | None:
    """One that is off the history's scale may be of another."""
    value, scale = text.number(mark), text.inputs.scale
    if value is None or value > scale.high or _BOUND.search(text.tags.text, max(0, mark.start - 12), mark.end + 20):
        return None
    return value
