"""Gather each item's details: from the item file, else from the log itself, else from the recommendations."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Item
from recflect.core.shell import quoted
from recflect.core.text import counted, one_line
from recflect.data.reading.columns import DETAILS, ITEM_ROLES, advice, column_called, is_given, listed
from recflect.data.reading.ids import find_key, matches, rekeyed, respelled
from recflect.data.reading.items import Items, read_items
from recflect.data.reading.log import Log
from recflect.data.reading.meanings import settle
from recflect.data.reading.others import other_columns
from recflect.data.reading.source import Source

FLAG = "--item-columns"


def join_items(item_file: Source | None, mapping: Mapping[str, str], log: Log, recommended: Items) -> Items:
    """`mapping` is that of the item file."""
    ids = pl.concat([log.rows["item"].unique(maintain_order=True), pl.Series(list(recommended.by_id), dtype=pl.String)])
    ids = ids.unique(maintain_order=True)
    items = _overlay(Items({each: Item(each, each) for each in ids}, set(ids)), recommended)
    in_log = read_items(log.details, log.columns, ids) if log.details else Items()
    items = _overlay(items, in_log)
    if item_file:
        items = _overlay(items, _with_categories_of(in_log, _from_file(item_file, mapping, log, ids)))
    hints = {
        role: f" If {name!r} holds them, give --columns {quoted(f'{role}={name}')}" for role, name in log.likely.items()
    }
    if items.untitled:
        share = f"{len(items.untitled):,} of {counted(len(ids), 'item')}"
        cure = hints.get("title") or ("" if item_file else " Give a file that has their titles as --items.")
        items.warnings.append(f"{share} have no title, and go by their id.{cure}")
    if not any(item.categories for item in items.by_id.values()):
        items.warnings.append(f"No categories: dilution and drift can't apply.{hints.get('categories', '')}")
    return items


def _from_file(source: Source, mapping: Mapping[str, str], log: Log, ids: pl.Series) -> Items:
    columns, warnings = settle(source, mapping, ITEM_ROLES, FLAG)
    # A description stands in for a title only where the log has none.
    titled = "title" in log.columns and log.columns["title"] != log.columns.get("item")
    if titled and "title" not in mapping and columns.get("title", "") == columns.get("description"):
        del columns["title"]
    if source.headless and not columns.keys() & set(DETAILS):
        raise InputError(f"{source.path} can't be read as it is. {advice(source, FLAG, ITEM_ROLES[:3])}")
    source, columns = log.with_its_ids(source, columns)
    column, doubts = _key(source, columns, mapping, log, ids)
    pairs = matches(ids, source.frame[column])
    others, too_many = other_columns(source, [column, *(columns[role] for role in DETAILS if role in columns)])
    # The key gets a column of its own, as it may be the title too, which must keep the file's spelling.
    keyed = replace(source, frame=source.frame.with_columns(source.frame[column].alias("\x00id")))
    items = read_items(rekeyed(keyed, "\x00id", pairs), {**columns, "item": "\x00id"}, ids, others)
    name = source.path.name
    items.reading.update({role: f"column {columns[role]!r} of {name}" for role in DETAILS if role in columns})
    items.reading["joined on"] = f"column {column!r} of {name}"
    if others:
        items.reading["other item columns"] = listed(others)
    items.warnings.extend([*warnings, *doubts, *respelled(source, pairs), *too_many])
    if "title" not in columns and others and "title" not in log.columns:
        items.warnings.append(f"{name} has no title column. If it is one of {listed(others)}, give {FLAG} title=NAME")
    if len(orphans := log.rows["item"].filter(~log.rows["item"].is_in(pairs["id"].implode()))):
        warning = f"{len(orphans):,} of {counted(len(log.rows), 'row')} don't join {name}"
        warning += f", such as item {one_line(orphans[0], 40)}."
        if 2 * len(orphans) > len(log.rows) and not is_given("item", column, mapping):
            warning += f" If its ids are not under {column!r}, give {FLAG} item=NAME"
        items.warnings.append(warning)
    return items


def _key(
    source: Source, columns: Mapping[str, str], mapping: Mapping[str, str], log: Log, ids: pl.Series
) -> tuple[str, list[str]]:
    """The column on which the item file joins the log, and a warning if another could be meant."""
    # A log that names its items by title joins on the title.
    by_title = "item" not in log.columns and "title" in columns
    named = columns["title"] if by_title else columns.get("item") or columns.get("title")
    if not (by_title or "item" in columns):
        named = column_called(source, log.columns.get("item", "")) or named
    others = [name for name in source.columns if name != named and name != columns.get("categories")]
    column, rival = find_key(source, named, others, ids)
    if named and is_given("item", named, mapping):
        column, rival = named, column if column != named else None
    if column is None:
        raise InputError(f"{source.path} has no column with the log's item ids. {advice(source, FLAG, ['item'])}")
    if rival is None or rival == columns.get("title"):
        return column, []
    joined = {name: len(matches(ids, source.frame[name])) for name in (column, rival)}
    return column, [
        f"{source.path.name} is joined on {column!r}, which has {joined[column]:,} of {counted(len(ids), 'item')}; "
        f"{rival!r} has {joined[rival]:,}. To join on that, give {FLAG} item={rival}"
    ]


def _with_categories_of(in_log: Items, items: Items) -> Items:
    """Neither file's categories are lost, since a policy may call any of them private."""
    by_id = dict(items.by_id)
    for item_id in by_id.keys() & in_log.by_id.keys():
        item = by_id[item_id]
        known = set(map(str.casefold, item.categories))
        more = (each for each in in_log.by_id[item_id].categories if each.casefold() not in known)
        by_id[item_id] = replace(item, categories=(*item.categories, *more))
    return replace(items, by_id=by_id)


def _overlay(below: Items, above: Items) -> Items:
    by_id = dict(below.by_id)
    for item_id, item in above.by_id.items():
        old = by_id[item_id]
        title = old.title if item_id in above.untitled else item.title
        columns = tuple((dict(old.columns) | dict(item.columns)).items()) if old.columns else item.columns
        categories, attributes = item.categories or old.categories, item.attributes or old.attributes
        by_id[item_id] = Item(item_id, title, categories, attributes, columns)
    untitled = below.untitled - (above.by_id.keys() - above.untitled)
    return Items(by_id, untitled, below.warnings + above.warnings, below.reading | above.reading)
