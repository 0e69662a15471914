"""From the user's settings to a data set, with a warning for everything that was dropped or assumed."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Item, Scale
from recflect.core.settings import Settings
from recflect.core.text import counted, one_line
from recflect.data.dataset import Dataset
from recflect.data.reading.columns import assign, key, listed, parse_mapping
from recflect.data.reading.items import Items, read_items
from recflect.data.reading.layouts import Layout, read_layout
from recflect.data.reading.source import LINE, Source
from recflect.data.reading.values import infer_scale, parse_scale, read_ratings, read_times
from recflect.data.recommendations import read_recommendations
from recflect.data.synthetic import synthetic_shop

ONLY_USER = "you"


def load_dataset(settings: Settings) -> Dataset:
    if settings.data == "synthetic":
        if settings.items or settings.recommendations:
            raise InputError("--items and --recommendations go with a log of your own. Name that log with --data.")
        return synthetic_shop(settings.seed)
    path, mapping = Path(settings.data).expanduser(), parse_mapping(settings.columns)
    layout = read_layout(
        path, Path(settings.items).expanduser() if settings.items else None, settings.encoding, mapping
    )
    columns = _log_columns(layout, mapping)
    scale = parse_scale(settings.scale) if settings.scale else layout.scale
    warnings: list[str] = []
    reading = {role: f"column {column!r}" for role, column in columns.items()}
    log = pl.concat(
        [_interactions(source, columns, scale, settings.dates, reading, warnings) for source in layout.logs]
    )
    if log.is_empty():
        raise InputError(f"{path} has no rows with a user and an item. Check the file, and --columns.")
    if scale is None:
        scale = infer_scale(log["rating"], path)
        if log["rating"].is_not_null().any():
            warnings.append(
                f"Ratings are taken to run from {scale.low:g} to {scale.high:g}. If they don't, give --scale."
            )
    if repeats := len(log) - log.n_unique(["user", "item"]):
        copies = len(log) - log.n_unique() if "time" in columns else 0
        exact = f" ({copies:,} of them exact duplicates)" if copies else ""
        warnings.append(f"{counted(repeats, 'row')} repeat a user and item{exact}. A history keeps the latest of each.")
    recommended, described = read_recommendations(settings, ONLY_USER) if settings.recommendations else (None, {})
    items = _items(layout, columns, mapping, log, recommended or {}, described, reading, warnings)
    warnings += _absences(layout, columns, items)
    dataset = Dataset.build(path.resolve().name, layout.name, scale, log, items, warnings)
    reading |= {"not read": ", ".join(layout.ignored)} if layout.ignored else {}
    return replace(dataset, reading=reading, recommendations=recommended)


def _log_columns(layout: Layout, mapping: Mapping[str, str]) -> dict[str, str]:
    log = layout.logs[0]
    available = [*log.columns, *(layout.items.columns if layout.items else ())]
    for role, name in mapping.items():
        if name and key(name) not in map(key, available):
            raise InputError(f"There is no column {name!r} for {role}. The columns are: {listed(available)}")
    # In Amazon's reviews, "title" is the review's headline.
    columns = assign(log.path, log.columns, {"title": "", **mapping} if layout.name == "Amazon reviews" else mapping)
    columns.pop("rank", None)
    if "item" not in columns and "title" not in columns:
        raise InputError(
            f"{log.path} has no column that looks like the item. Its first row should name the columns, and reads: "
            f"{listed(log.columns)}. Say which is which, as in --columns user=NAME,item=NAME"
        )
    return columns


def _interactions(
    source: Source,
    columns: Mapping[str, str],
    scale: Scale | None,
    dates: str | None,
    reading: dict[str, str],
    warnings: list[str],
) -> pl.DataFrame:
    frame, item = source.frame, columns.get("item") or columns["title"]
    incomplete = frame[item].is_null() | frame[columns.get("user", item)].is_null()
    # Files that were joined end to end repeat their header.
    header = (frame[item] == item).fill_null(False) & (frame[columns.get("user", item)] == columns.get("user", item))
    for dropped, why in ((incomplete, "with no user or no item"), (header.fill_null(False), "repeating the header")):
        if dropped.any():
            warnings.append(
                f"Dropped {counted(int(dropped.sum()), 'row')} {why}: {source.places(frame[LINE].filter(dropped))}."
            )
    source = replace(source, frame=frame.filter(~incomplete & ~header.fill_null(False)))
    ratings = times = pl.repeat(None, len(source.frame), dtype=pl.Float64, eager=True)
    if "rating" in columns:
        ratings = read_ratings(source, columns["rating"])
        if scale:
            outside = ~ratings.is_between(scale.low, scale.high)
            source.refuse(
                columns["rating"], outside, f"is off the scale of {scale.low:g} to {scale.high:g}. Give --scale."
            )
    if "time" in columns:
        times, how = read_times(source, columns["time"], dates)
        reading["time"] = f"column {columns['time']!r}, as {how}"
    user = source.frame[columns["user"]] if "user" in columns else pl.lit(ONLY_USER)
    return source.frame.select(user=user, item=source.frame[item], rating=ratings, time=times)


def _items(
    layout: Layout,
    columns: Mapping[str, str],
    mapping: Mapping[str, str],
    log: pl.DataFrame,
    recommended: Mapping[str, list[str]],
    described: Mapping[str, Item],
    reading: dict[str, str],
    warnings: list[str],
) -> list[Item]:
    offered = pl.Series([item for items in recommended.values() for item in items], dtype=pl.String)
    used = pl.concat([log["item"].unique(maintain_order=True), offered]).unique(maintain_order=True)
    found = Items({}, set(), [])
    if columns.keys() & {"title", "categories"}:
        frames = [
            source.frame.select(source.frame[name] for name in dict.fromkeys(columns.values()))
            for source in layout.logs
        ]
        found = read_items(replace(layout.logs[0], frame=pl.concat(frames)), columns, used)
    if source := layout.items:
        details = assign(source.path, source.columns, mapping, of_items=True)
        details = {role: name for role, name in details.items() if role in ("item", "title", "categories", "brand")}
        if "item" not in columns and "title" in details:
            details.pop("item", None)
        if not details.keys() & {"item", "title"}:
            raise InputError(f"{source.path} has no item id among: {listed(source.columns)}. Give --columns item=NAME")
        reading |= {role: f"column {name!r} of {source.path.name}" for role, name in details.items() if role != "item"}
        found = _overlay(found, read_items(source, details, used), source, log, warnings)
    warnings += found.warnings
    known = {
        **found.by_id,
        **described,
        **{name: item for name, item in found.by_id.items() if name not in found.untitled},
    }
    if untitled := sum(item not in known or (item in found.untitled and item not in described) for item in used):
        warnings.append(f"{untitled:,} of {counted(len(used), 'item')} have no title, and go by their id. See --items.")
    return [known.get(item) or Item(item, item) for item in used]


def _overlay(inline: Items, filed: Items, source: Source, log: pl.DataFrame, warnings: list[str]) -> Items:
    """The item file's details, with the log's own where it has none."""
    orphans = log.filter(~pl.col("item").is_in(list(filed.by_id)))["item"] if filed.by_id else log["item"]
    if len(orphans):
        example = one_line(orphans[0], 40)
        warnings.append(
            f"{len(orphans):,} of {counted(len(log), 'row')} don't join {source.path.name}, such as item {example}."
        )
    by_id = dict(inline.by_id)
    for item_id, item in filed.by_id.items():
        own = inline.by_id.get(item_id, item)
        title = own.title if item_id in filed.untitled else item.title
        by_id[item_id] = Item(item_id, title, item.categories or own.categories, item.attributes or own.attributes)
    titled = (inline.by_id.keys() - inline.untitled) | (filed.by_id.keys() - filed.untitled)
    return Items(by_id, by_id.keys() - titled, inline.warnings + filed.warnings)


def _absences(layout: Layout, columns: Mapping[str, str], items: list[Item]) -> list[str]:
    """A column that went unrecognised must not pass for one that is absent."""
    unused = [name for name in layout.logs[0].columns if name not in columns.values()]
    effects = {
        "user": "every row is taken as one person's",
        "rating": "no row is liked or disliked",
        "time": "file order is used",
    }
    found = [
        f"No {role} column: {effect}."
        + (f" If it is one of {listed(unused)}, give --columns {role}=NAME" if unused else "")
        for role, effect in effects.items()
        if role not in columns
    ]
    return (
        found if any(item.categories for item in items) else [*found, "No categories: dilution and drift can't apply."]
    )
