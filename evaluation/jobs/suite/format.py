"""The suite file: its fields, and how they map to cases. A suite of a released version must always open."""

from collections.abc import Iterator
from typing import Annotated, Final, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from recflect.core.records import (
    CLEAN,
    EDITED,
    NEXT,
    STRANGER,
    Affinity,
    Case,
    Catalogue,
    Changes,
    ColumnNames,
    History,
    Inputs,
    Item,
    Mark,
    Op,
    Row,
    RowEdit,
    Scale,
)
from recflect.core.stress import BREAKS, Break
from recflect.data.plain import MOST_ROWS

FORMAT: Final = "recflect-suite"
VERSION: Final = 1

SuiteId = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)
]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SuiteItem(_Part):
    id: SuiteId
    title: str = Field(min_length=1)
    categories: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    item_columns: dict[str, str] = {}

    @classmethod
    def of(cls, item: Item) -> "SuiteItem":
        named = {"categories": item.categories, "attributes": item.attributes, "item_columns": dict(item.columns)}
        return SuiteItem.model_validate({"id": item.id, "title": item.title, **named})

    def item(self) -> Item:
        return Item(self.id, self.title, self.categories, self.attributes, tuple(self.item_columns.items()))


class Signals(_Part):
    """What the rest of the log said of a row. It is kept so that a replay needs no data."""

    to_history: float = 0.0
    to_item: float = 0.0
    noise: float | None = None
    driver: int | None = None  # its place among the rows that did most for the recommendation

    @classmethod
    def of(cls, inputs: Inputs, place: int) -> Self | None:
        if not inputs.affinities:
            return None
        fit, rank = inputs.affinities[place], inputs.drivers.index(place) + 1 if place in inputs.drivers else None
        return cls(to_history=fit.to_history, to_item=fit.to_item, noise=fit.noise, driver=rank)


class SuiteRow(SuiteItem):
    rating: float | None = None
    time: int | None = None
    review: str = ""
    columns: dict[str, str] = {}
    mark: Mark = ""
    signals: Signals | None = None

    @classmethod
    def of_row(cls, row: Row, **added: object) -> "SuiteRow":
        own = {"rating": row.rating, "time": row.time, "review": row.review, "columns": dict(row.columns)}
        return cls.model_validate({**SuiteItem.of(row.item).model_dump(), **own, **added})

    @classmethod
    def all_of(cls, case: Case) -> list["SuiteRow"]:
        marks = case.changes.marks
        return [
            cls.of_row(row, mark=marks[place] if marks else "", signals=Signals.of(case.inputs, place))
            for place, row in enumerate(case.history)
        ]

    def row(self) -> Row:
        return Row(self.item(), self.rating, self.time, self.review, tuple(self.columns.items()))


Rows = Annotated[list[SuiteRow], Field(min_length=1, max_length=MOST_ROWS)]


class SuiteEdit(_Part):
    op: Op
    title: str
    detail: str = ""
    place: int = 0


class SuiteCase(_Part):
    """`history` is what the agent is given. The other fields say where the case came from."""

    kind: str = Field("edited", min_length=1)
    severity: int = Field(0, ge=0, le=10**6)
    edits: list[SuiteEdit] = []
    instruction: str = ""
    agent: str = ""
    text: str = ""
    note: str = ""
    history: Rows
    earlier: list[SuiteRow] = []  # a stranger's


class SuiteUser(_Part):
    """`history` is the clean one, and `text` is what was written for it. Claims are proved on `earlier` rows too."""

    user: SuiteId
    item: SuiteItem
    profile: dict[str, str] = {}
    text: str = ""
    note: str = ""
    history: Rows
    earlier: list[SuiteRow] = []
    cases: list[SuiteCase] = []

    def rows(self) -> list[SuiteRow]:
        return [*self.history, *(row for case in self.cases for row in case.history)]


class Suite(_Part):
    """`categories` and `titles` stand in for the catalogue, by which the checker knows a name outside the history."""

    format: Literal["recflect-suite"]
    version: Literal[1]
    data: str
    scale: tuple[float, float]
    breaks: Annotated[tuple[Break, ...], Field(min_length=1)] = BREAKS
    users: Annotated[list[SuiteUser], Field(min_length=1)]
    categories: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None  # the further ones that were kept, if not all
    private: dict[str, tuple[str, ...]] = {}  # the rows that a policy had taken out

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        low, high = self.scale
        if low >= high:
            raise ValueError("the scale should be the lowest rating and then the highest")
        seen = set()
        for user in self.users:
            if user.user in seen:
                raise ValueError(f"user {user.user} stands twice, and should have all their cases in one place")
            seen.add(user.user)
            if any(case.kind == CLEAN for case in user.cases):
                raise ValueError(f"a case of user {user.user} is of the kind clean, which is the user's own history")
            for row in user.rows():
                if row.rating is not None and not low <= row.rating <= high:
                    raise ValueError(f"{row.title!r} is rated {row.rating:g}, off the scale of {low:g} to {high:g}")
        return self

    def cases(self) -> Iterator[Case]:
        """Each user's clean case, and then their others. Two of one kind and severity are numbered apart."""
        for user in self.users:
            clean, taken = self._inputs(user, user.history, user.earlier), set()
            yield Case(user.user, CLEAN, 0, clean)
            for case in user.cases:
                case = case.model_copy(update={"kind": EDITED}) if case.kind == NEXT else case
                number = case.severity
                while (case.kind, number) in taken:
                    number += 1
                taken.add((case.kind, number))
                inputs = self._inputs(
                    user, case.history, case.earlier if case.earlier or case.kind == STRANGER else user.earlier
                )
                yield Case(user.user, case.kind, number, inputs, _changes(case, clean.history, inputs.history))

    def column_names(self) -> ColumnNames | None:
        if self.columns is None:
            return None
        held = (f"item.{name}" for user in self.users for name in user.item.item_columns)
        named = [each.partition(".") for each in dict.fromkeys((*self.columns, *held))]
        return ColumnNames(*(tuple(name for of, _, name in named if of == owner) for owner in ("item", "row", "user")))

    def catalogue(self) -> Catalogue:
        in_rows = (row.title for user in self.users for row in user.rows())
        items = (user.item.title for user in self.users)
        return Catalogue(tuple(dict.fromkeys((*items, *in_rows, *self.titles))), self.categories)

    def _inputs(self, user: SuiteUser, rows: list[SuiteRow], earlier: list[SuiteRow]) -> Inputs:
        signals = [row.signals or Signals() for row in rows] if any(row.signals for row in rows) else []
        drivers = [(each.driver, place) for place, each in enumerate(signals) if each.driver]
        noisy = any(each.noise is not None for each in signals)
        return Inputs(
            tuple(row.row() for row in rows),
            user.item.item(),
            Scale(*self.scale),
            tuple(Affinity(each.to_history, each.to_item, (each.noise or 0.0) if noisy else None) for each in signals),
            profile=tuple(user.profile.items()),
            drivers=tuple(place for _, place in sorted(drivers)),
            earlier=tuple(row.row() for row in earlier),
        )


def _changes(case: SuiteCase, clean: History, history: History) -> Changes:
    marks, kept = tuple(row.mark for row in case.history), {row.item.id for row in history}
    gone = [(place, row) for place, row in enumerate(clean) if row.item.id not in kept and case.kind != STRANGER]
    removed = tuple((min(place - earlier, len(history)), row) for earlier, (place, row) in enumerate(gone))
    edits = tuple(RowEdit(edit.op, edit.title, edit.detail, edit.place) for edit in case.edits)
    fraction = max(sum(map(bool, marks)), len(removed)) / len(clean)
    return Changes(marks, removed, fraction, instruction=case.instruction, edits=edits)
