"""Rows, items and the user as templates see them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from recflect.core.records import Columns, History, Item, Scale
from recflect.core.text import first_sentences

_used: ContextVar[set[str]] = ContextVar("used")


@contextmanager
def columns_used() -> Iterator[set[str]]:
    """Gather the columns that a template reads meanwhile, each named as in `item.size`, `row.device` or `user.age`."""
    token = _used.set(used := set[str]())
    try:
        yield used
    finally:
        _used.reset(token)


class AllColumns(tuple[tuple[str, str], ...]):
    """Every column that the data has. In a case made of these, any other name is a mistake, not a blank cell."""


class _Cells(dict[str, str]):
    """Reading one name uses that column, and any other look at the values uses them all."""

    _owner: str

    def __getitem__(self, name: str) -> str:
        _use(self._owner, name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        _use(self._owner, name)
        return super().get(name, default)

    def items(self) -> Any:
        _use(self._owner, *self)
        return super().items()

    def values(self) -> Any:
        return [value for _, value in self.items()]

    def __repr__(self) -> str:
        return repr(dict(self.items()))


def _use(owner: str, *names: str) -> None:
    _used.get(set()).update(f"{owner}.{name}" for name in names)


@dataclass(frozen=True)
class Record:
    """Each of the user's own columns is an attribute. A blank cell is an empty text."""

    cells: Columns = field(default=(), kw_only=True)
    _owner: str = field(default="user", kw_only=True)

    @property
    def columns(self) -> dict[str, str]:
        cells = _Cells(self.cells)
        cells._owner = self._owner
        return cells

    def __getattr__(self, name: str) -> str:
        if name.startswith("__") or name == "cells":
            raise AttributeError(name)
        if name not in self.columns and isinstance(self.cells, AllColumns):
            known = f"It has {', '.join(self.columns)}" if self.cells else "If it is in your data, give --data"
            raise ValueError(f"there is no field or column {name!r}. {known}")
        return str(self.columns.get(name, ""))

    def __str__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.columns.items())


@dataclass(frozen=True)
class Entry(Record):
    """An item, or a row with its item. Printed whole, it is one line of a history, without the further columns."""

    name: str
    categories: tuple[str, ...]
    attributes: tuple[str, ...]
    rating: str = ""
    review: str = ""

    @classmethod
    def of(cls, item: Item, rating: str = "", review: str = "", columns: Columns = (), owner: str = "item") -> "Entry":
        cells = type(item.columns)((*item.columns, *columns))
        # Prompts put names in double quotes, so one inside a name (a 12" pan) would seem to end it.
        name = item.name.replace('"', "″")
        return cls(name, item.categories, item.attributes, rating, review, cells=cells, _owner=owner)

    def __str__(self) -> str:
        details = ", ".join(self.categories + self.attributes)
        parts = f'"{self.name}"', details and f"({details})", self.rating, self.review and f"wrote: {self.review}"
        return " ".join(filter(None, parts))


def entries(history: History, scale: Scale, review_words: int = 0) -> list[Entry]:
    return [
        Entry.of(row.item, scale.show(row.rating), first_sentences(row.review, review_words), row.columns, "row")
        for row in history
    ]
