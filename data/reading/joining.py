"""Each item's details: from the item file, else from the log itself, else from the recommendations."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Item
from recflect.core.text import counted, one_line
from recflect.data.reading.columns import assign, listed
from recflect.data.reading.items import DETAILS, Items, read_items
from recflect.data.reading.layouts import Layout
from recflect.data.reading.log import Log
from recflect.data.reading.source import Source


def join_items(layout: Layout, mapping: Mapping[str, str], log: Log, recommended: Items) -> Items:
    ids = pl.concat([log.rows["item"].unique(), pl.Series(list(recommended.by_id), dtype=pl.String)]).unique()
    items = _overlay(Items({each: Item(each, each) for each in ids}, set(ids)), recommended)
    if log.columns.keys() & set(DETAILS):
        names = dict.fromkeys(log.columns.values())
        inline = pl.concat(source.frame.select(source.frame[name] for name in names) for source in layout.logs)
        items = _overlay(items, read_items(replace(layout.logs[0], frame=inline), log.columns, ids))
    if layout.items:
        items = _overlay(items, _from_file(layout.items, mapping, log, ids))
    if items.untitled:
        share = f"{len(items.untitled):,} of {counted(len(ids), 'item')}"
        items.warnings.append(f"{share} have no title, and go by their id. See --items.")
    if not any(item.categories for item in items.by_id.values()):
        items.warnings.append("No categories: dilution and drift can't apply.")
    return items


def _from_file(source: Source, mapping: Mapping[str, str], log: Log, ids: pl.Series) -> Items:
    columns = assign(source.path, source.columns, mapping, of_items=True)
    # A log that names its items by title joins on the title.
    if "item" not in log.columns and "title" in columns:
        columns.pop("item", None)
    if not columns.keys() & {"item", "title"}:
        raise InputError(f"{source.path} has no item id among: {listed(source.columns)}. Give --columns item=NAME")
    items = read_items(source, columns, ids)
    items.reading.update(
        {role: f"column {columns[role]!r} of {source.path.name}" for role in DETAILS if role in columns}
    )
    joined = pl.Series(list(items.by_id), dtype=pl.String)
    if len(orphans := log.rows["item"].filter(~log.rows["item"].is_in(joined.implode()))):
        share = f"{len(orphans):,} of {counted(len(log.rows), 'row')}"
        items.warnings.append(f"{share} don't join {source.path.name}, such as item {one_line(orphans[0], 40)}.")
    return items


def _overlay(below: Items, above: Items) -> Items:
    by_id = dict(below.by_id)
    for item_id, item in above.by_id.items():
        old = by_id[item_id]
        title = old.title if item_id in above.untitled else item.title
        by_id[item_id] = Item(item_id, title, item.categories or old.categories, item.attributes or old.attributes)
    untitled = below.untitled - (above.by_id.keys() - above.untitled)
    return Items(by_id, untitled, below.warnings + above.warnings, below.reading | above.reading)
