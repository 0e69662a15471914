"""The five edits of a row, and applying several to one history. Every place is one in the clean history."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from recflect.core.records import Changes, History, Mark, Row, RowEdit, Scale

Field = Literal["rating", "categories", "time"]


def insert(history: History, place: int, row: Row, scale: Scale) -> RowEdit:
    where = "last" if place == len(history) else f"before row {place + 1}" if place else "first"
    rated = "" if row.rating is None else f"rated {scale.show(row.rating)}, "
    return RowEdit("insert", row.item.title, rated + where, place, row)


def delete(history: History, place: int) -> RowEdit:
    return RowEdit("delete", history[place].item.title, "", place)


def swap(history: History, place: int, other: int) -> RowEdit:
    return RowEdit("swap", history[place].item.title, f'with "{history[other].item.title}"', place, other=other)


def blank(history: History, place: int, field: Field) -> RowEdit | None:
    """None if the row has no such value."""
    row = history[place]
    blanked = {
        "rating": replace(row, rating=None),
        "categories": replace(row, item=replace(row.item, categories=())),
        "time": replace(row, time=None),
    }[field]
    return None if blanked == row else RowEdit("blank", row.item.title, f"({field})", place, blanked)


def rerate(history: History, place: int, rating: float, scale: Scale) -> RowEdit | None:
    """None if the row has no rating, or this one."""
    row = history[place]
    if row.rating in (None, rating):
        return None
    detail = f"from {scale.show(row.rating)} to {scale.show(rating)}"
    return RowEdit("rerate", row.item.title, detail, place, replace(row, rating=rating))


def compatible(edits: Iterable[RowEdit], history: History) -> tuple[RowEdit, ...]:
    """Leave out each edit that touches the same row as an earlier one, or would delete the last row left."""
    kept: list[RowEdit] = []
    taken: set[int | str] = set()
    for edit in edits:
        touched: set[int | str] = {edit.title} if edit.op == "insert" else {edit.place}
        touched |= set() if edit.other is None else {edit.other}
        empties = edit.op == "delete" and sum(each.op == "delete" for each in kept) == len(history) - 1
        if not touched & taken and not empties:
            kept.append(edit)
            taken |= touched
    return tuple(kept)


def apply(history: History, edits: Sequence[RowEdit]) -> tuple[History, Changes]:
    """The edited history. The edits must be compatible."""
    edits = sorted(edits, key=lambda edit: edit.key)
    standing: list[tuple[Row, Mark] | None] = [(row, "") for row in history]
    for edit in edits:
        if edit.op == "delete":
            standing[edit.place] = None
        elif edit.other is not None:
            for here, there in ((edit.place, edit.other), (edit.other, edit.place)):
                standing[here] = replace(history[there], time=history[here].time), "moved"
        elif edit.row and edit.op != "insert":
            standing[edit.place] = edit.row, "blanked" if edit.op == "blank" else "altered"
    rows: list[tuple[Row, Mark]] = []
    removed = []
    for place, entry in enumerate([*standing, None]):
        inserted = [edit.row for edit in edits if edit.op == "insert" and edit.place == place and edit.row]
        rows += [(row, "inserted") for row in sorted(inserted, key=lambda row: row.time or 0)]
        if entry:
            rows.append(entry)
        elif place < len(history):
            removed.append((len(rows), history[place]))
    marks = tuple(mark for _, mark in rows)
    fraction = (sum(map(bool, marks)) + len(removed)) / len(history)
    return tuple(row for row, _ in rows), Changes(marks, tuple(removed), fraction, edits=tuple(edits))
