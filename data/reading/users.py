"""Read the file of users, whose columns become each user's profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import counted, one_line
from recflect.data.reading.columns import candidates, expecting, key, listed
from recflect.data.reading.files import read_table
from recflect.data.reading.header import UNNAMED
from recflect.data.reading.ids import find_key, matches, rekeyed, respelled
from recflect.data.reading.log import ONLY_USER
from recflect.data.reading.others import other_columns, packed
from recflect.data.reading.source import Source


@dataclass(frozen=True)
class Profiles:
    """`rows` has a struct, or null, for each user of the log."""

    rows: pl.Series
    reading: dict[str, str]
    warnings: list[str]


def read_profiles(path: str, users: Sequence[str], mapping: Mapping[str, str], encoding: str | None) -> Profiles:
    source = read_table(path, encoding, expecting({}, mapping))
    ids = pl.Series("user", users, pl.String)
    if list(users) == [ONLY_USER] and len(source.frame) == 1:
        names, warnings = _kept(source, [])
        return Profiles(packed(source, names), {"profile": f"{listed(names)} of {source.path.name}"}, warnings)
    named = [*candidates("user", source.columns, mapping), *(name for name in source.columns if key(name) == "id")]
    column, _ = find_key(source, next(iter(named), None), source.unused(named[:1]), ids)
    pairs = matches(ids, source.frame[column]) if column else None
    if column is None or pairs is None or pairs.is_empty():
        raise InputError(
            f"No column of {source.path} holds the log's users, such as {one_line(users[0], 40)!r}. "
            f"Its columns are: {listed(source.columns)}. Put their ids in a column named user."
        )
    names, warnings = _kept(source, [column])
    if (blank := source.frame[column].is_null()).any():
        if blank[0] and not source.headless and any(name.startswith(UNNAMED) for name in source.columns):
            raise InputError(f"{source.places(blank, 1)}: the header seems to go on here. Put it all on one row.")
        warnings.append(f"Dropped {counted(int(blank.sum()), 'row')} with no user: {source.places(blank)}.")
    found = rekeyed(source, column, pairs)
    rows = pl.DataFrame([found.frame[column].alias("user"), packed(found, names)])
    if repeats := len(rows) - len(pairs):
        warnings.append(f"{counted(repeats, 'row')} of {source.path.name} repeat a user. The first of each is used.")
    if absent := len(ids) - len(pairs):
        warnings.append(f"{absent:,} of {counted(len(ids), 'user')} are not in {source.path.name}, so have no profile.")
    profiles = ids.to_frame().join(rows.unique("user", keep="first"), on="user", how="left", maintain_order="left")
    reading = {"profile": f"{listed(names)} of {source.path.name}, joined on {column!r}"}
    return Profiles(profiles["columns"], reading, [*respelled(source, pairs), *warnings])


def _kept(source: Source, used: Sequence[str]) -> tuple[list[str], list[str]]:
    names, warnings = other_columns(source, used)
    if not names:
        raise InputError(f"{source.path} says nothing of its users but their ids. Add columns, or drop --user-file.")
    return names, warnings
