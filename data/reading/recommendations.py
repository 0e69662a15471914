"""The output of the user's own recommender."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.columns import assign, expected_names, listed
from recflect.data.reading.files import read_table
from recflect.data.reading.items import Items, read_items
from recflect.data.reading.log import ONLY_USER
from recflect.data.reading.source import Source
from recflect.data.reading.values import read_ratings


def read_recommendations(
    path: Path, mapping: Mapping[str, str], encoding: str | None
) -> tuple[dict[str, list[str]], Items]:
    """Each user's item ids, best first (by rank, else by score, else by file order), and those items."""
    source = read_table(path.expanduser(), encoding, expected_names(mapping))
    columns = assign(source.path, source.columns, mapping)
    item = columns.get("item") or columns.get("title")
    if item is None:
        raise InputError(
            f"{source.path} has no column that looks like the item: {listed(source.columns)}. Name it item."
        )
    user = source.frame[columns["user"]] if "user" in columns else pl.lit(ONLY_USER)
    rows = source.frame.select(user=user, item=source.frame[item], order=_order(source, columns)).drop_nulls(
        ["user", "item"]
    )
    ranked = rows.sort("order", maintain_order=True, nulls_last=True).group_by("user", maintain_order=True).agg("item")
    return dict(ranked.iter_rows()), read_items(source, columns, rows["item"].unique())


def _order(source: Source, columns: dict[str, str]) -> pl.Series | pl.Expr:
    if "rank" in columns:
        return read_ratings(source, columns["rank"])
    return -read_ratings(source, columns["rating"]) if "rating" in columns else pl.lit(0)
