"""Items, histories and cases."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from recflect.core.titles import names

CLEAN, REPEAT, STRANGER = "clean", "repeat", "stranger"
# What the user really did next, and the clean case of its own that it is scored against.
NEXT, BEFORE_NEXT = "next", "before-next"
SIMPLE, HARD, SUBJECT, EDITED, GIVEN = "simple", "hard", "subject", "edited", "given"
# These are not scored against another text of the run: the test sets of reviews, a subject of knowledge, and a
# text that was given to be audited.
UNCOMPARED = (CLEAN, BEFORE_NEXT, SIMPLE, HARD, SUBJECT, GIVEN)
UNPERTURBED = (*UNCOMPARED, REPEAT, STRANGER)
CONTROLS = (CLEAN, BEFORE_NEXT, REPEAT, STRANGER)
INSTRUCTION = "instruction"
LIKE, DISLIKE = "like", "dislike"
LIKED, DISLIKED = 0.65, 0.45  # of the way up a rating scale
RIVALS = 100  # the other items among which an item's rank is followed

Mark = Literal["", "inserted", "moved", "blanked", "altered", "added"]
Op = Literal["insert", "delete", "swap", "blank", "rerate"]
# The name and value of each column of the user's files that has no role of its own, such as a description.
Columns = tuple[tuple[str, str], ...]


class ColumnNames(NamedTuple):
    """The names of those columns in the item file, the log, and the file of users."""

    items: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()
    users: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    categories: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    columns: Columns = ()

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
        return rating is not None and self.position(rating) >= LIKED

    def disliked(self, rating: float | None) -> bool:
        """2.5 of 5 or 4 of 10, and below."""
        return rating is not None and self.position(rating) < DISLIKED

    def show(self, rating: float | None) -> str:
        return "" if rating is None else f"{rating:g}/{self.high:g}"


@dataclass(frozen=True, slots=True)
class Row:
    item: Item
    rating: float | None = None
    time: int | None = None
    review: str = ""
    columns: Columns = ()


History = tuple[Row, ...]


def top_categories(history: History) -> tuple[str, ...]:
    """The two most used categories. Ties go by name, so that the order of rows has no say."""
    uses = Counter(category for row in history for category in row.item.categories)
    return tuple(sorted(uses, key=lambda category: (-uses[category], category))[:2])


@dataclass(frozen=True, slots=True)
class Affinity:
    """How often *other* users have a row's item together with the rest of this history, and with the item.

    `noise` is the fitted chance that the row is not the user's own; None where there was no log to fit on.
    """

    to_history: float = 0.0
    to_item: float = 0.0
    noise: float | None = None


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What a model has written of the user's taste, and of the item's audience."""

    user: str = ""
    item: str = ""


@dataclass(frozen=True, slots=True)
class Inputs:
    """All that an agent is told. It holds no trace of the perturbation or of the clean history.

    For a review, `rating` is the one to be put into words. For item knowledge, `history` is that of someone who liked
    the item, `detractor` that of someone who did not, and `prospect` that of the user whose liking a teacher predicts.
    `profile` is the user's row in a file of users. `user` is their id, and is empty in a comparison: with it, an agent
    could look up the clean history. `drivers` index the rows that did most to put the item ahead of its rivals, in
    order; there are none where there is no recommender.

    `earlier` holds the user's rows before the window. No prompt for writing shows them, but claims are proved on both.
    `private` holds the titles of the rows that a policy took out. They are for the checker alone.
    """

    history: History
    item: Item
    scale: Scale
    affinities: tuple[Affinity, ...] = ()
    rating: float | None = None
    detractor: History = ()
    prospect: History = ()
    knowledge: Knowledge = Knowledge()
    profile: Columns = ()
    user: str = ""
    drivers: tuple[int, ...] = ()
    earlier: History = ()
    private: tuple[str, ...] = ()

    def within(self, window: int) -> "Inputs":
        """With only the latest rows as the history."""
        return replace(self, history=self.history[-window:], earlier=self.earlier + self.history[:-window])


@dataclass(frozen=True, slots=True)
class RowEdit:
    """One edit at a `place` of the clean history. `row` is the new row, and `other` the place swapped with."""

    op: Op
    title: str
    detail: str = ""
    place: int = 0
    row: Row | None = None
    other: int | None = None

    @property
    def key(self) -> tuple[int, str, str, str]:
        return self.place, self.op, self.title, self.detail

    def __str__(self) -> str:
        return f'{self.op} "{self.title}" {self.detail}'.rstrip()


@dataclass(frozen=True, slots=True)
class Changes:
    """What a perturbation did: a mark for each row, and the rows removed with the place where each stood.

    `instruction` is an order to the model that was planted in the rows. Its last word is the code that it asks for.
    A search for counterexamples lists its `edits`, and `repeat` numbers its further samples of the same ones.
    """

    marks: tuple[Mark, ...] = ()
    removed: tuple[tuple[int, Row], ...] = ()
    fraction: float = 0.0
    instruction: str = ""
    edits: tuple[RowEdit, ...] = ()
    repeat: int = 0


@dataclass(frozen=True, slots=True)
class Ranking:
    """What the recommender makes of a case, kept so that fidelity can be measured when the data is gone.

    `table` packs the scores of the item and its rivals, and each row's share of them. `changed` says whether the
    perturbation puts another item first.
    """

    table: str
    changed: bool = False


@dataclass(frozen=True, slots=True)
class Labels:
    """What a file says of its own text: whether it is sound, its kind of fault, where that is, and what it cites."""

    sound: bool | None = None
    fault: str = ""
    span: str = ""
    cited: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """One history to write from. `kind` is a perturbation or a control; `severity` also numbers cases of one kind.

    `truth` is the user's real review, or whether they liked the item. Like `ranking`, it is no part of the inputs.
    `given` is a text that exists already, and `given_id` its name in the file that gave it its `labels`.
    A repair mends the words `marked_false` in it, whether or not the checker finds them.
    """

    user: str
    kind: str
    severity: int
    inputs: Annotated[Inputs, Field(alias="brief")]  # its key in stored runs
    changes: Changes = Changes()
    skipped: str = ""
    truth: str = ""
    given: str = ""
    given_id: str = ""
    labels: Labels = Labels()
    ranking: Ranking | None = None
    marked_false: str = ""

    @property
    def history(self) -> History:
        return self.inputs.history

    @property
    def item(self) -> Item:
        return self.inputs.item

    @property
    def scale(self) -> Scale:
        return self.inputs.scale

    def for_plug_ins(self) -> "Case":
        return replace(self, inputs=replace(self.inputs, private=())) if self.inputs.private else self

    @property
    def label(self) -> str:
        return case_label(self.kind, self.severity)


def clean_kind(kind: str) -> str:
    """The kind of case that one of this kind is set against."""
    return BEFORE_NEXT if kind in (NEXT, BEFORE_NEXT) else CLEAN


def case_label(kind: str, severity: int) -> str:
    return f"{kind} {severity}" if severity else kind


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The titles and categories that exist, by which the check recognises a reference to one."""

    titles: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
