"""What a text can claim about a user and their history."""

from dataclasses import dataclass
from typing import Literal

from recflect.checks.titles import Mention

Titles = tuple[Mention, ...]
Stance = Literal["liked", "disliked", "rated highly"]


@dataclass(frozen=True)
class Claim:
    """`span` is where the text makes it."""

    span: tuple[int, int]


@dataclass(frozen=True)
class Tried(Claim):
    """ "You have seen Up"; or, if `denied`, that they have not."""

    titles: Titles
    denied: bool = False


@dataclass(frozen=True)
class Opinion(Claim):
    titles: Titles
    stance: Stance


@dataclass(frozen=True)
class Rating(Claim):
    titles: Titles
    value: float


@dataclass(frozen=True)
class Preference(Claim):
    """ "You rated Up higher than Cars"."""

    higher: Titles
    lower: Titles


@dataclass(frozen=True)
class Taste(Claim):
    category: str
    liked: bool


@dataclass(frozen=True)
class Description(Claim):
    """ "Up and Cars are both comedies". Each has one of the categories."""

    titles: Titles
    categories: tuple[str, ...]


@dataclass(frozen=True)
class Group:
    """The rows that have one of these categories and this rating. With neither, all rows."""

    categories: tuple[str, ...] = ()
    rating: float | None = None


@dataclass(frozen=True)
class Count(Claim):
    """The group has at least this many rows; or, if `exact`, just so many."""

    group: Group
    number: int
    exact: bool


@dataclass(frozen=True)
class Majority(Claim):
    """More than half of the group, or with `every` all of it, has one of the categories."""

    group: Group
    categories: tuple[str, ...]
    every: bool = False


@dataclass(frozen=True)
class RatingRange(Claim):
    """Every rating in the group lies within these bounds."""

    group: Group
    least: float
    most: float


@dataclass(frozen=True)
class Extreme(Claim):
    """No row of the group is rated higher than these; or none lower."""

    titles: Titles
    group: Group
    highest: bool


@dataclass(frozen=True)
class Position(Claim):
    """These are the group's latest rows, or its first. `narrowed` says that an unknown noun may narrow the group."""

    titles: Titles
    group: Group
    latest: bool
    narrowed: bool = False


@dataclass(frozen=True)
class Recent(Claim):
    """`just` says that they are the very latest."""

    titles: Titles
    just: bool = False


@dataclass(frozen=True)
class LatestKind(Claim):
    """ "Your last three films were comedies"."""

    number: int
    categories: tuple[str, ...]


@dataclass(frozen=True)
class Order(Claim):
    earlier: Titles
    later: Titles


@dataclass(frozen=True)
class Behaviour(Claim):
    """Something that the user did, of a kind that a log of items does not hold, such as a search or a rewatch."""


@dataclass(frozen=True)
class Offer(Claim):
    """The text recommends this title."""

    title: Mention


@dataclass(frozen=True)
class Detail(Claim):
    """It describes the item in these words. That is outside the data, unless the data describes it too."""

    words: tuple[str, ...]


@dataclass(frozen=True)
class Unread(Claim):
    """It says something of the user that no reader understood."""


@dataclass(frozen=True)
class Guess(Claim):
    """The text may make this claim. It has to be proved, but no fault may rest on it."""

    claim: Claim
