"""The claims that a span makes: counts, extremes, order, behaviour and details."""

from collections.abc import Iterator, Sequence

from recflect.checks import claims
from recflect.checks.claims import Claim, Group, Guess, Titles, Unread
from recflect.checks.titles import Mention
from recflect.checks.words import FUNCTION_WORDS, words
from recflect.core.records import Scale
from recflect_reader.linked import CLAUSE, LIKELY, MASK, Linked, weighed
from recflect_reader.marks import CATEGORIES, Mark, Span, overlap

OF_A_GROUP = ("count", "exactly", "most", "all", "at-least", "at-most")
LIKELY_BEHAVIOUR, LIKELY_DETAIL = 0.01, 0.003


def of_clauses(text: Linked) -> Iterator[Claim]:
    """No mark betrays a missed span of these kinds, so a slight chance of one is enough."""
    for clause in CLAUSE.finditer(text.masked):
        chances = text.tags.kind_chances(*clause.span())
        if chances["behaviour"] >= LIKELY_BEHAVIOUR:
            yield Guess(clause.span(), claims.Behaviour(clause.span()))
        if chances["detail"] >= LIKELY_DETAIL:
            said = (word for word in words(clause[0].replace(MASK, " ")) if word not in FUNCTION_WORDS)
            yield claims.Detail(clause.span(), tuple(said))


def of_span(span: Span, text: Linked) -> Iterator[Claim]:
    where = span.start, span.end
    chances = text.tags.kind_chances(span.start, span.end)
    for kind, chance in chances.items():
        if kind not in ("", "detail") and (chance >= LIKELY or kind == span.kind):
            claim, is_linked = _spanned(kind, span, text)
            yield from weighed(claim or Unread(where), max(LIKELY, chance), is_linked)


def _spanned(kind: str, span: Span, text: Linked) -> tuple[Claim | None, bool]:
    """The claim of this kind, if the span has all its parts; and whether its categories are sure."""
    where, inside = (span.start, span.end), [mark for mark in text.marks if overlap(mark, span)]
    if kind == "behaviour":
        return claims.Behaviour(where), True
    titles = tuple(each for each in inside if isinstance(each, Mention) and each.kind != "item")
    titles = tuple({each.name: each for each in titles}.values())
    marks = [each for each in inside if isinstance(each, Mark)]
    linked = {mark: text.categories(text.words(mark)) for mark in marks if mark.role in CATEGORIES}
    numbers, ratings = ({text.number(mark) for mark in marks if mark.role == role} for role in "NR")
    if not all(found for found, _ in linked.values()) or None in numbers | ratings or len(numbers) > 1:
        return None, False
    among, kinds = (
        tuple({name: 0 for mark, (found, _) in linked.items() if (mark.role == "G") == narrows for name in found})
        for narrows in (True, False)
    )
    # Two categories may mean either or both, as in "music documentaries".
    is_linked = all(is_sure for _, is_sure in linked.values()) and len(among) < 2
    if unmarked := tuple(each for each in text.known.named_in(text.masked[slice(*where)]) if each not in among + kinds):
        among, is_linked = among + unmarked, False
    if kind in (*OF_A_GROUP, "last-few"):
        number, rating = next(iter(numbers), len(titles) if kind == "exactly" else 0), next(iter(ratings), None)
        claim = _of_group(kind, where, among, kinds, int(number or 0), rating, text.inputs.scale)
        # "Never below four stars" may be of a maker's rows, or of a kind that no category names.
        is_whole = bool(among + kinds) or kind == "count" or (kind == "exactly" and rating is not None)
        return (claim if len(ratings) < 2 else None), is_linked and is_whole
    if not all(each.rows for each in titles):
        return None, False
    return _of_titles(kind, where, titles, Group(among + kinds)), is_linked


def _of_group(
    kind: str,
    where: tuple[int, int],
    among: tuple[str, ...],
    kinds: tuple[str, ...],
    number: int,
    rating: float | None,
    scale: Scale,
) -> Claim | None:
    match kind:
        case "count" | "exactly" if number:
            return claims.Count(where, Group(among + kinds, rating), number, kind == "exactly")
        case "most" | "all" if kinds:
            return claims.Majority(where, Group(among, rating), kinds, kind == "all")
        case "at-least" if rating is not None:
            return claims.RatingRange(where, Group(among + kinds), rating, scale.high)
        case "at-most" if rating is not None:
            return claims.RatingRange(where, Group(among + kinds), scale.low, rating)
        case "last-few" if number and among + kinds:
            return claims.LatestKind(where, number, among + kinds)
    return None


def _of_titles(kind: str, where: tuple[int, int], titles: Titles, group: Group) -> Claim | None:
    match kind, len(titles):
        case _, 0:
            return None
        case "best" | "worst", _:
            return claims.Extreme(where, titles, group, kind == "best")
        case "latest" | "first", _:
            return claims.Position(where, titles, group, kind == "latest")
        case "just" | "recent", _:
            return claims.Recent(where, titles, kind == "just")
        case "higher" | "lower", 2:
            higher, lower = titles if kind == "higher" else titles[::-1]
            return claims.Preference(where, (higher,), (lower,))
        case "before" | "after", 2:
            earlier, later = titles if kind == "before" else titles[::-1]
            return claims.Order(where, (earlier,), (later,))
    return None


def kind_at(mark: Mark | Mention, spans: Sequence[Span]) -> str:
    return next((span.kind for span in spans if overlap(mark, span)), "")
