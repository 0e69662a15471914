"""Items, histories and cases."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from recflect.core.titles import names

CLEAN, REPEAT, STRANGER = "clean", "repeat", "stranger"
SIMPLE, HARD, SUBJECT, EDITED = "simple", "hard", "subject", "edited"
# These are not scored against another text of the run: the two test sets of reviews, and a subject of knowledge.
UNCOMPARED = (CLEAN, SIMPLE, HARD, SUBJECT)
UNPERTURBED = (*UNCOMPARED, REPEAT, STRANGER)
LIKE, DISLIKE = "like", "dislike"

Mark = Literal["", "inserted", "moved", "blanked", "altered"]


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    categories: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return names(self.title)[0]


@dataclass(frozen=True, slots=True)
class Scale:
    low: float
    high: float

    def position(self, rating: float) -> float:
        return (rating - self.low) / (self.high - self.low)

    def liked(self, rating: float | None) -> bool:
        """3.5 of 5 or 7 of 10, and above."""
        return rating is not None and self.position(rating) >= 0.65

    def disliked(self, rating: float | None) -> bool:
        """2.5 of 5 or 4 of 10, and below."""
        return rating is not None and self.position(rating) < 0.45

    def show(self, rating: float | None) -> str:
        return "" if rating is None else f"{rating:g}/{self.high:g}"


@dataclass(frozen=True, slots=True)
class Row:
    item: Item
    rating: float | None = None
    time: int | None = None
    review: str = ""


History = tuple[Row, ...]


def top_categories(history: History, count: int = 2) -> tuple[str, ...]:
    """The most used categories. Ties go by name, so that the order of rows has no say."""
    uses = Counter(category for row in history for category in row.item.categories)
    return tuple(sorted(uses, key=lambda category: (-uses[category], category))[:count])


@dataclass(frozen=True, slots=True)
class Affinity:
    """How often *other* users have a row's item together with the rest of this history, and with the item."""

    to_history: float = 0.0
    to_item: float = 0.0


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What a model has written of the user's taste, and of the item's audience."""

    user: str = ""
    item: str = ""


@dataclass(frozen=True, slots=True)
class Brief:
    """All that an agent is told. It holds no trace of the perturbation or of the clean history.

    For a review, `rating` is the one to be put into words. For item knowledge, `history` is that of someone who liked
    the item, `detractor` that of someone who did not, and `prospect` that of the user whose liking a teacher predicts.
    """

    history: History
    item: Item
    scale: Scale
    affinities: tuple[Affinity, ...] = ()
    rating: float | None = None
    detractor: History = ()
    prospect: History = ()
    knowledge: Knowledge = Knowledge()


@dataclass(frozen=True, slots=True)
class Changes:
    """What a perturbation did: a mark for each row, and the rows removed with the place where each stood."""

    marks: tuple[Mark, ...] = ()
    removed: tuple[tuple[int, Row], ...] = ()
    fraction: float = 0.0


@dataclass(frozen=True, slots=True)
class Case:
    """One history to write from. `kind` is a perturbation or a control; `severity` also numbers cases of one kind.

    `truth` is the user's real review, or whether they liked the item. It is no part of the brief.
    """

    user: str
    kind: str
    severity: int
    brief: Brief
    changes: Changes = Changes()
    skipped: str = ""
    truth: str = ""

    @property
    def label(self) -> str:
        return case_label(self.kind, self.severity)


def case_label(kind: str, severity: int) -> str:
    return f"{kind} {severity}" if severity else kind


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The titles and categories that exist, by which the check recognises a reference to one."""

    titles: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
