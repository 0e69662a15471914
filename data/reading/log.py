"""The interactions: who had what, how they rated it, and when."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Scale
from recflect.core.text import counted
from recflect.data.reading.columns import assign, key, listed
from recflect.data.reading.layouts import AMAZON, Layout
from recflect.data.reading.source import LINE, Source
from recflect.data.reading.values import infer_scale, parse_scale, read_ratings, read_times

ONLY_USER = "you"
_WITHOUT = {
    "user": "every row is taken as one person's",
    "rating": "no row is liked or disliked",
    "time": "file order is used",
}


@dataclass(frozen=True)
class Log:
    """`rows` has the columns user, item, rating, time and perhaps review. `reading` says what was read, and how."""

    rows: pl.DataFrame
    scale: Scale
    columns: dict[str, str]
    reading: dict[str, str]
    warnings: list[str]


def read_log(layout: Layout, mapping: Mapping[str, str], given_scale: str | None, dates: str | None) -> Log:
    columns, path = _columns(layout, mapping), layout.logs[0].path
    scale = parse_scale(given_scale) if given_scale else layout.scale
    reading = {role: f"column {column!r}" for role, column in columns.items()}
    parts, warnings = [], []
    for whole in layout.logs:
        source, dropped = _usable_rows(whole, columns)
        warnings += dropped
        ratings = times = pl.repeat(None, len(source.frame), dtype=pl.Float64, eager=True)
        if "rating" in columns:
            ratings = _ratings(source, columns["rating"], scale)
        if "time" in columns:
            times, how = read_times(source, columns["time"], dates)
            reading["time"] = f"column {columns['time']!r}, as {how}"
        user = source.frame[columns["user"]] if "user" in columns else pl.lit(ONLY_USER)
        reviews = {"review": _prose(source.frame[columns["review"]])} if "review" in columns else {}
        item = source.frame[_id(columns)]
        parts.append(source.frame.select(user=user, item=item, rating=ratings, time=times, **reviews))
    rows = pl.concat(parts)
    if rows.is_empty():
        raise InputError(f"{path} has no rows with a user and an item. Check the file, and --columns.")
    if scale is None:
        scale = infer_scale(rows["rating"], path)
        if rows["rating"].is_not_null().any():
            warnings.append(f"Ratings are taken to run from {scale.low:g} to {scale.high:g}. If not, give --scale.")
    if repeats := len(rows) - rows.n_unique(["user", "item"]):
        warnings.append(f"{counted(repeats, 'duplicate')} of a user and item. A history keeps the latest of each.")
    return Log(rows, scale, columns, reading, [*warnings, *_absences(layout.logs[0], columns)])


def _id(columns: Mapping[str, str]) -> str:
    return columns.get("item") or columns["title"]


def _columns(layout: Layout, mapping: Mapping[str, str]) -> dict[str, str]:
    log = layout.logs[0]
    available = [*log.columns, *(layout.items.columns if layout.items else ())]
    for role, name in mapping.items():
        if name and key(name) not in map(key, available):
            raise InputError(f"There is no column {name!r} for {role}. The columns are: {listed(available)}")
    # In Amazon's reviews, "title" is the review's headline.
    columns = assign(log.path, log.columns, {"title": "", **mapping} if layout.name == AMAZON else mapping)
    columns.pop("rank", None)
    if "title" not in columns:
        columns.pop("description", None)
    if "item" not in columns and "title" not in columns:
        raise InputError(
            f"{log.path} has no column that looks like the item. Its first row should name the columns, and reads: "
            f"{listed(log.columns)}. Say which is which, as in --columns user=NAME,item=NAME"
        )
    return columns


def _usable_rows(source: Source, columns: Mapping[str, str]) -> tuple[Source, list[str]]:
    frame, item = source.frame, _id(columns)
    user = columns.get("user", item)
    incomplete = frame[item].is_null() | frame[user].is_null()
    # Files that were joined end to end repeat their header.
    header = frame[item].eq_missing(item) & frame[user].eq_missing(user)
    warnings = [
        f"Dropped {counted(int(rows.sum()), 'row')} {why}: {source.places(frame[LINE].filter(rows))}."
        for rows, why in ((incomplete, "with no user or no item"), (header, "repeating the header"))
        if rows.any()
    ]
    return replace(source, frame=frame.filter(~incomplete & ~header)), warnings


def _ratings(source: Source, column: str, scale: Scale | None) -> pl.Series:
    ratings = read_ratings(source, column)
    if scale:
        problem = f"is off the scale of {scale.low:g} to {scale.high:g}. Give --scale."
        source.refuse(column, ~ratings.is_between(scale.low, scale.high), problem)
    return ratings


def _prose(reviews: pl.Series) -> pl.Series:
    """Shops store a review as a piece of a web page."""
    entities = {"&#34;": '"', "&quot;": '"', "&#39;": "'", "&nbsp;": " ", "&amp;": "&"}
    return reviews.str.replace_many(entities).str.replace_all(r"(?:<br\s*/?>|[\s\x00])+", " ").str.strip_chars()


def _absences(source: Source, columns: Mapping[str, str]) -> Iterator[str]:
    """A column that went unrecognised must not pass for one that is absent."""
    unused = [name for name in source.columns if name not in columns.values()]
    for role, effect in _WITHOUT.items():
        if role not in columns:
            hint = f" If it is one of {listed(unused)}, give --columns {role}=NAME" if unused else ""
            yield f"No {role} column: {effect}.{hint}"
