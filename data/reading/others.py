"""Keep the columns that have no role, for prompts, checkers and agents to use."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from recflect.data.reading.columns import listed, untyped
from recflect.data.reading.header import UNNAMED, unique
from recflect.data.reading.source import Source

MOST_KEPT = 100
LONGEST_KEPT = 2_000


def other_columns(source: Source, used: Iterable[str]) -> tuple[list[str], list[str]]:
    """The columns to keep (all but the empty ones and a frame's index), and a warning if there are too many."""
    names = [
        name
        for name in source.unused(used)
        if (source.headless or not name.startswith(UNNAMED)) and not re.fullmatch(r"Unnamed: \d+|__index_level.*", name)
        if source.frame[name].null_count() < len(source.frame)
    ]
    if len(names) <= MOST_KEPT:
        return names, []
    rest = listed(names[MOST_KEPT:])
    return names[:MOST_KEPT], [f"Prompts can use {MOST_KEPT} other columns of {source.path.name}, and so not: {rest}"]


def packed(source: Source, names: Sequence[str]) -> pl.Series:
    """These columns as one column of structs, which stays in Polars until a row is asked for."""
    fields = []
    for name, label in zip(names, unique([untyped(name) for name in names]), strict=True):
        values = source.frame.get_column(name, default=pl.repeat(None, len(source.frame), dtype=pl.String, eager=True))
        values = values.str.replace_all("|", ", ", literal=True) if name in source.lists else values
        fields.append(values.str.head(LONGEST_KEPT).alias(label))
    return pl.DataFrame(fields).to_struct("columns")
