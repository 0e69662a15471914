"""Proving or refuting each kind of claim against the history. A claim that yields nothing is proved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import singledispatch

from recflect.checks import claims
from recflect.checks.claims import Claim, Group, Titles
from recflect.checks.titles import Mention
from recflect.checks.words import singular, words
from recflect.core.records import Inputs, Item

LISTED = 3


@dataclass(frozen=True)
class Objection:
    """Why a claim is false; or, if not `refuted`, why it can't be proved. It gives the facts, and not the claim."""

    rule: str
    message: str
    rows: tuple[int, ...] = ()
    refuted: bool = True


@singledispatch
def objections(claim: Claim, inputs: Inputs) -> Iterator[Objection]:
    raise NotImplementedError(type(claim))


@objections.register
def _unread(claim: claims.Unread, inputs: Inputs) -> Iterator[Objection]:
    yield Objection("unread", "This says something of the user that the reader can't read.", refuted=False)


@objections.register
def _guess(claim: claims.Guess, inputs: Inputs) -> Iterator[Objection]:
    return (replace(each, refuted=False) for each in objections(claim.claim, inputs))


@objections.register
def _tried(claim: claims.Tried, inputs: Inputs) -> Iterator[Objection]:
    titles = claim.titles or (Mention(*claim.span, "item", inputs.item.name),)
    if not claim.denied:
        yield from _outsiders(titles, inputs)
        return
    for title in _rows(titles, inputs):
        yield Objection("in-history", f"The user has tried {_names(title.rows, inputs)}.", title.rows, title.sure)


@objections.register
def _opinion(claim: claims.Opinion, inputs: Inputs) -> Iterator[Objection]:
    scale = inputs.scale
    yield from _outsiders(claim.titles, inputs)
    for title in _rows(claim.titles, inputs):
        ratings = [inputs.history[row].rating for row in title.rows]
        agrees, disagrees = (
            (scale.disliked, scale.liked) if claim.stance == "disliked" else (scale.liked, scale.disliked)
        )
        facts = rating_facts(title.rows, inputs)
        if all(map(disagrees, ratings)):
            rule, verb = (
                ("liked-as-disliked", "liked") if claim.stance == "disliked" else ("disliked-as-liked", "did not like")
            )
            yield Objection(rule, f"The user {verb} it. {facts}", title.rows, title.sure)
        elif not any(map(agrees, ratings)):
            yield Objection("wrong-rating", facts, title.rows, title.sure and claim.stance == "rated highly")


@objections.register
def _rating(claim: claims.Rating, inputs: Inputs) -> Iterator[Objection]:
    yield from _outsiders(claim.titles, inputs)
    for title in _rows(claim.titles, inputs):
        if all(inputs.history[row].rating != claim.value for row in title.rows):
            yield Objection("wrong-rating", rating_facts(title.rows, inputs), title.rows, title.sure)


@objections.register
def _preference(claim: claims.Preference, inputs: Inputs) -> Iterator[Objection]:
    higher, lower = _indices(claim.higher), _indices(claim.lower)
    above, below = _known_ratings(higher, inputs), _known_ratings(lower, inputs)
    if not (above and below and min(above) > max(below)):
        refuted = bool(above and below and max(above) <= min(below)) and _sure(claim.higher + claim.lower)
        yield Objection("wrong-rating", rating_facts(higher + lower, inputs), higher + lower, refuted)


@objections.register
def _taste(claim: claims.Taste, inputs: Inputs) -> Iterator[Objection]:
    rows, scale = _members(Group((claim.category,)), inputs), inputs.scale
    ratings = [inputs.history[row].rating for row in rows]
    liked, disliked = sum(each is None or scale.liked(each) for each in ratings), sum(map(scale.disliked, ratings))
    facts = rating_facts(rows, inputs)
    if not rows:
        described = any(row.item.categories for row in inputs.history)
        yield Objection("wrong-category", f"The history holds no {claim.category}.", (), claim.liked and described)
    elif claim.liked and liked <= disliked:
        refuted = not liked and 2 * disliked >= len(rows)
        yield Objection("wrong-category", f"The history shows no taste for {claim.category}. {facts}", rows, refuted)
    elif not claim.liked and disliked <= liked:
        refuted = all(map(scale.liked, ratings)) or (not disliked and sum(map(scale.liked, ratings)) > 1)
        yield Objection("wrong-category", f"The history shows no dislike of {claim.category}. {facts}", rows, refuted)


@objections.register
def _description(claim: claims.Description, inputs: Inputs) -> Iterator[Objection]:
    for title in claim.titles:
        items = [inputs.item] if title.kind == "item" else [inputs.history[row].item for row in title.rows]
        # An item with no categories can't contradict the claim.
        if items and all(
            item.categories and not any(_is_of(item, each) for each in claim.categories) for item in items
        ):
            message = f'"{title.name}" is not {" or ".join(claim.categories)}, but {", ".join(items[0].categories)}.'
            yield Objection("wrong-category", message, title.rows, title.sure)


@objections.register
def _count(claim: claims.Count, inputs: Inputs) -> Iterator[Objection]:
    rows = _members(claim.group, inputs)
    if len(rows) < claim.number or (claim.exact and len(rows) != claim.number):
        yield Objection("wrong-count", _size(claim.group, rows, inputs), rows, _is_known(claim.group, inputs))


@objections.register
def _majority(claim: claims.Majority, inputs: Inputs) -> Iterator[Objection]:
    among, group = _members(claim.group, inputs), Group(claim.categories, claim.group.rating)
    rows = tuple(row for row in _members(group, inputs) if row in among)
    if len(rows) < len(among) if claim.every else 2 * len(rows) <= len(among):
        refuted = (claim.every or 2 * len(rows) < len(among)) and _is_known(group, inputs)
        message = f"{len(rows)} of the {len(among)} are {' or '.join(claim.categories)}."
        yield Objection("wrong-count", message, rows, refuted)


@objections.register
def _rating_range(claim: claims.RatingRange, inputs: Inputs) -> Iterator[Objection]:
    rows = _members(claim.group, inputs)
    rated = {row: rating for row in rows if (rating := inputs.history[row].rating) is not None}
    if outside := tuple(row for row, rating in rated.items() if not claim.least <= rating <= claim.most):
        yield Objection("wrong-count", f"There are exceptions. {rating_facts(outside, inputs)}", outside)
    elif not rated:
        yield Objection("wrong-count", "The history has no rating of that kind.", rows, refuted=False)


@objections.register
def _extreme(claim: claims.Extreme, inputs: Inputs) -> Iterator[Objection]:
    own, sign = _indices(claim.titles), 1 if claim.highest else -1
    ratings = [sign * rating for rating in _known_ratings(own, inputs)]
    others = (row for row in _members(claim.group, inputs) if row not in own)
    beyond = tuple(
        row for row in others if any(sign * each > max(ratings, default=0) for each in _known_ratings([row], inputs))
    )
    if beyond or not ratings:
        rows = own + beyond[:2]
        yield Objection("wrong-count", rating_facts(rows, inputs), rows, _sure(claim.titles))


@objections.register
def _position(claim: claims.Position, inputs: Inputs) -> Iterator[Objection]:
    own, history = _indices(claim.titles), inputs.history
    if not own:
        yield from _outsiders(claim.titles, inputs)
        return
    others = [row for row in _members(claim.group, inputs) if row not in own]
    past = [
        row
        for row in others
        if (_precedes(max(own), row, inputs) if claim.latest else _precedes(row, min(own), inputs))
    ]
    if past:
        kinds = {category for row in own for category in history[row].item.categories}
        alike = [row for row in past if not claim.narrowed or kinds & set(history[row].item.categories)]
        end = (alike or past)[-1 if claim.latest else 0]
        message = (
            f"The {'latest' if claim.latest else 'first'} is {_names([end], inputs)}, and not {_names(own, inputs)}."
        )
        yield Objection("wrong-order", message, (*own, end), bool(alike) and _sure(claim.titles))


@objections.register
def _recent(claim: claims.Recent, inputs: Inputs) -> Iterator[Objection]:
    """How long ago is recent is a matter of degree, so it is never refuted."""
    from_row = len(inputs.history) - len(claim.titles) if claim.just else (len(inputs.history) - 1) / 2
    if old := tuple(row for row in _indices(claim.titles) if row < from_row):
        yield Objection("wrong-order", f"{_names(old, inputs)} is not among the latest rows.", old, refuted=False)


@objections.register
def _detail(claim: claims.Detail, inputs: Inputs) -> Iterator[Objection]:
    """It is borne out if the item's description has its figures, and all its words but one."""
    if descriptions := [value for _, value in inputs.item.columns if value.count(" ") > 1]:
        known = {*map(singular, words(" ".join((inputs.item.title, *inputs.item.categories, *descriptions))))}
        new = {singular(word) for said in claim.words for word in words(said)} - known
        if len(new) > 1 or any(word.isdigit() for word in new):
            yield Objection("unread", "The reader can't tell whether the item's columns bear this out.", refuted=False)


@objections.register
def _latest_kind(claim: claims.LatestKind, inputs: Inputs) -> Iterator[Objection]:
    latest = range(len(inputs.history))[-claim.number :]
    others = tuple(row for row in latest if row not in _members(Group(claim.categories), inputs))
    if others:
        message = f"The latest rows hold {_names(others, inputs)}: not {' or '.join(claim.categories)}."
        yield Objection("wrong-order", message, others, _is_known(Group(claim.categories), inputs))


@objections.register
def _order(claim: claims.Order, inputs: Inputs) -> Iterator[Objection]:
    earlier, later = _indices(claim.earlier), _indices(claim.later)
    if earlier and later and _precedes(max(later), min(earlier), inputs):
        message = f"The user tried {_names(later, inputs)} before {_names(earlier, inputs)}."
        yield Objection("wrong-order", message, later + earlier, _sure(claim.earlier + claim.later))


@objections.register
def _behaviour(claim: claims.Behaviour, inputs: Inputs) -> Iterator[Objection]:
    of_user = any(name != "language" for name, _ in inputs.profile)
    more = of_user or any(row.review or row.columns for row in inputs.history)
    holds = (
        "The reader can't find this in the user's reviews and columns."
        if more
        else "Nothing in the data shows that the user did this."
    )
    yield Objection("invented-behaviour", holds, refuted=not more)


@objections.register
def _offer(claim: claims.Offer, inputs: Inputs) -> Iterator[Objection]:
    message = f'The recommended item is "{inputs.item.name}", and no other.'
    yield Objection("wrong-item", message, claim.title.rows, claim.title.kind != "row" or claim.title.sure)


def _outsiders(titles: Titles, inputs: Inputs) -> Iterator[Objection]:
    """Titles that the user is said to have tried, and that the history lacks."""
    for title in titles:
        if title.kind == "item":
            if not rows_of_item(inputs):
                message = f'"{inputs.item.name}" is new to the user, who has not tried it.'
                yield Objection("item-already-seen", message, refuted=title.sure)
        elif title.kind != "row" and not _in_columns(title.name, inputs):
            rule = "invented-title" if title.kind == "unknown" and title.quoted else "not-in-history"
            yield Objection(rule, f'"{title.name}" is not in the history.', refuted=title.sure)


def rows_of_item(inputs: Inputs) -> tuple[int, ...]:
    """Where the history has the recommended item itself. A remake shares its name, but not its title."""
    item = inputs.item
    return tuple(at for at, row in enumerate(inputs.history) if item.id == row.item.id or item.title == row.item.title)


def has_tried(inputs: Inputs) -> bool:
    """Whether the user has ever had the recommended item."""
    return bool(rows_of_item(replace(inputs, history=inputs.earlier + inputs.history)))


def _in_columns(name: str, inputs: Inputs) -> bool:
    """Whether the data gives this name to a row or the user in another way, as a brand or an author."""
    values = [value for _, value in inputs.profile]
    for row in inputs.history:
        values += [*row.item.attributes, *(value for _, value in row.item.columns + row.columns)]
    return any(name.casefold() in value.casefold() for value in values)


def _rows(titles: Titles, inputs: Inputs) -> list[Mention]:
    """The titles that the history has, the recommended item's too."""
    linked = (replace(each, rows=rows_of_item(inputs)) if each.kind == "item" else each for each in titles)
    return [title for title in linked if title.rows]


def _indices(titles: Titles) -> tuple[int, ...]:
    return tuple(row for title in titles for row in title.rows)


def _sure(titles: Titles) -> bool:
    return all(title.sure for title in titles)


def _members(group: Group, inputs: Inputs) -> tuple[int, ...]:
    return tuple(
        index
        for index, row in enumerate(inputs.history)
        if (not group.categories or any(_is_of(row.item, category) for category in group.categories))
        and group.rating in (None, row.rating)
    )


def _is_of(item: Item, category: str) -> bool:
    """Indie Folk is Folk too, but Non-Fiction is not Fiction."""
    return any(own == category or own.endswith(f" {category}") for own in item.categories)


def _is_known(group: Group, inputs: Inputs) -> bool:
    """A row with no category may belong to any."""
    return not group.categories or all(row.item.categories for row in inputs.history)


def _precedes(first: int, second: int, inputs: Inputs) -> bool:
    """Rows of the same moment have no order."""
    time = inputs.history[first].time
    return first < second and (time is None or time != inputs.history[second].time)


def _known_ratings(rows: Iterable[int], inputs: Inputs) -> list[float]:
    return [rating for row in rows if (rating := inputs.history[row].rating) is not None]


def _names(rows: Iterable[int], inputs: Inputs) -> str:
    return " and ".join(f'"{inputs.history[row].item.name}"' for row in list(rows)[:LISTED])


def rating_facts(rows: Iterable[int], inputs: Inputs) -> str:
    said = []
    for row in (inputs.history[index] for index in list(rows)[:LISTED]):
        rating = inputs.scale.show(row.rating)
        said.append(f'rated "{row.item.name}" {rating}' if rating else f'gave "{row.item.name}" no rating')
    return f"The user {' and '.join(said)}."


def _size(group: Group, rows: tuple[int, ...], inputs: Inputs) -> str:
    kind = [" or ".join(group.categories)] if group.categories else []
    if group.rating is not None:
        kind.append(f"rated {inputs.scale.show(group.rating)}")
    return (
        f"{len(rows)} of the history's {len(inputs.history)} rows are {' and '.join(kind)}."
        if kind
        else f"The history has {len(rows)} rows."
    )
