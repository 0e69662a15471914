"""Rows, items and the user as templates see them."""

from dataclasses import dataclass, field

from recflect.core.records import Columns, History, Item, Scale
from recflect.core.text import first_sentences


class AllColumns(tuple[tuple[str, str], ...]):
    """Every column that the data has. In a case made of these, any other name is a mistake, not a blank cell."""


@dataclass(frozen=True)
class Record:
    """Each of the user's own columns is an attribute. A blank cell is an empty text."""

    cells: Columns = field(default=(), kw_only=True)

    @property
    def columns(self) -> dict[str, str]:
        return dict(self.cells)

    def __getattr__(self, name: str) -> str:
        if name.startswith("__") or name == "cells":
            raise AttributeError(name)
        if name not in self.columns and isinstance(self.cells, AllColumns):
            known = f"It has {', '.join(self.columns)}" if self.cells else "If it is in your data, give --data"
            raise ValueError(f"there is no field or column {name!r}. {known}")
        return self.columns.get(name, "")

    def __str__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.cells)


@dataclass(frozen=True)
class Entry(Record):
    """An item, or a row with its item. Printed whole, it is one line of a history, without the further columns."""

    name: str
    categories: tuple[str, ...]
    attributes: tuple[str, ...]
    rating: str = ""
    review: str = ""

    @classmethod
    def of(cls, item: Item, rating: str = "", review: str = "", columns: Columns = ()) -> "Entry":
        cells = type(item.columns)((*item.columns, *columns))
        # Prompts put names in double quotes, so one inside a name (a 12" pan) would seem to end it.
        return cls(item.name.replace('"', "″"), item.categories, item.attributes, rating, review, cells=cells)

    def __str__(self) -> str:
        details = ", ".join(self.categories + self.attributes)
        parts = f'"{self.name}"', details and f"({details})", self.rating, self.review and f"wrote: {self.review}"
        return " ".join(filter(None, parts))


def entries(history: History, scale: Scale, review_words: int = 0) -> list[Entry]:
    return [
        Entry.of(row.item, scale.show(row.rating), first_sentences(row.review, review_words), row.columns)
        for row in history
    ]
