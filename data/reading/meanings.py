"""Check a column's role against its values, since a usual name may have another meaning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from recflect.core.text import one_line
from recflect.data.reading.columns import THINGS, USUAL_NAMES, assign, candidates, id_column, is_given, key
from recflect.data.reading.source import SAMPLE_ROWS, Source
from recflect.data.reading.times import EARLIEST_UNIX_TIME

CODE = r"^[#\w./:-]*\d[#\w./:-]*$"
LONGEST_STAND_IN, MOST_TRIED = 12, 100
_DATE = r"^(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:\d{4}|\d\d))(?:$|[T ,])"
_NOT_OF_EVENTS = re.compile("release|publi|birth|born|expir")
_OF_EVENTS = re.compile("order|invoice|transaction|session|event|review|rating|row|line|record|impression|store|visit")


@dataclass(frozen=True)
class Doubt:
    """Why a column may not have its role. Where no other column has it, the doubted one is dropped if `certain`."""

    reason: str
    certain: bool = False


def settle(
    source: Source, mapping: Mapping[str, str], roles: Sequence[str], flag: str
) -> tuple[dict[str, str], list[str]]:
    """The column for each role, by name and then by value, and a warning for each name that was not believed."""
    columns, warnings = assign(source, mapping, roles), []
    for role in ("user", "title", "rating", "time", "categories", "brand"):
        column = columns.get(role)
        if column is None or is_given(role, column, mapping) or not (doubt := _doubt(source, role, column, columns)):
            continue
        other = _alternative(source, role, columns, mapping)
        if other:
            columns[role], outcome = other, f"so {other!r} is used for the {role}. If not, give {flag} {role}={column}"
        elif doubt.certain:
            del columns[role]
            outcome = f"so it is not used for the {role}. If it should be, give {flag} {role}={column}"
        else:
            outcome = f"yet it is used for the {role}. If that is wrong, give {flag} {role}=NAME, or {role}= for none."
        if role != "title" or column != columns.get("item"):
            warnings.append(f"Column {column!r} of {source.path.name} {doubt.reason}, {outcome}")
    if "title" not in columns and "title" not in mapping and (other := _alternative(source, "title", columns, mapping)):
        columns["title"] = other
    # An id that only looks like one must not cost the rows that have just a title.
    if columns.keys() >= {"item", "title"} and key(columns["item"]) not in (*USUAL_NAMES["item"], *THINGS, "id"):
        blank = source.frame[columns["item"]].is_null() & source.frame[columns["title"]].is_not_null()
        if blank.any() and not is_given("item", columns["item"], mapping):
            del columns["item"]
    return columns, warnings


def guess_item(source: Source, columns: Mapping[str, str]) -> str | None:
    """The one unused column that is named as an id, as anime_id is, and is not an order's or an event's."""
    named = [name for name in source.unused(columns.values()) if re.search(r".(?:[\W_](?i:id)|Id|ID)$", name.strip())]
    found = [name for name in named if not _OF_EVENTS.search(key(name))]
    if len(found) != 1 or "user" not in columns:
        return None
    if title := columns.get("title"):  # beside one, an id must go with it, and tell namesakes apart
        ids, titles = (source.sample(name).n_unique() for name in (found[0], title))
        is_whole = not source.frame[found[0]].has_nulls() and not _within(source, found[0], title, None)[1]
        return found[0] if is_whole and titles < ids <= 1.5 * titles and ids < len(source.sample(title)) else None
    return found[0]


def guess_time(source: Source, columns: Mapping[str, str]) -> str | None:
    """The one unused column of dates, unless they are the item's or the user's own."""
    dated = [
        name
        for name in source.unused(columns.values())
        if _share(source.sample(name).str.contains(_DATE)) >= 0.9
        and 2 * len(source.sample(name)) > min(SAMPLE_ROWS, len(source.frame))
        if not _NOT_OF_EVENTS.search(key(name)) and not _doubt(source, "time", name, columns)
        if "user" not in columns or _within(source, columns["user"], name, None)[1]
    ]
    return dated[0] if len(dated) == 1 else None


def likely(source: Source, columns: Mapping[str, str]) -> dict[str, str]:
    """For the title and the categories, the first unused column of words that is the same in all rows of an item."""
    item, found = id_column(columns) or "", dict[str, str]()
    items = source.sample(item).n_unique()
    for name in source.unused(columns.values())[:MOST_TRIED]:
        values, (same, varied) = source.sample(name), _within(source, item, name, None)
        is_words = _share(values.str.contains(r"\p{L}{2}") & ~values.str.contains(CODE)) >= 0.9
        if is_words and varied <= same / 10 and values.n_unique() > 1:
            found.setdefault("title" if values.n_unique() > 0.7 * items else "categories", name)
    return found


def are_codes(values: pl.Series) -> bool:
    return _share(values.str.contains(CODE)) >= 0.9


def _share(rows: pl.Series) -> float:
    return float(rows.sum()) / max(1, len(rows))


def _alternative(source: Source, role: str, columns: Mapping[str, str], mapping: Mapping[str, str]) -> str | None:
    used = {column for each, column in columns.items() if each != "description"}
    others = candidates(role, source.columns, mapping)
    if role == "title" and "description" in columns and not is_given("description", columns["description"], mapping):
        words = source.sample(columns["description"]).str.count_matches(r"\S+")
        others += [columns["description"]] if _share(words <= LONGEST_STAND_IN) >= 0.9 else []
    usable = (name for name in others if name not in used and len(source.sample(name)))
    return next((name for name in usable if not _doubt(source, role, name, columns)), None)


def _doubt(source: Source, role: str, column: str, columns: Mapping[str, str]) -> Doubt | None:
    values = source.sample(column)
    example = repr(one_line(values[0], 40)) if len(values) else ""
    if role == "user":
        if len(values) and values.str.to_lowercase().is_in(["true", "false", "yes", "no"]).all():
            return Doubt(f"holds answers such as {example}", certain=True)
        is_sparse = 2 * len(values) < min(SAMPLE_ROWS, len(source.frame)) and key(column) not in USUAL_NAMES["user"]
        return Doubt("is mostly empty", certain=True) if is_sparse else None
    item = columns.get("item") if role == "title" else id_column(columns)
    same, varied = _within(source, item, column, columns.get("user")) if item and item != column else (0, 0)
    if role == "title":
        return _doubt_title(source, column, columns, example, varied >= max(3, same + 1))
    if role in ("categories", "brand"):
        is_varied = varied >= max(3, same + 1) and "user" in columns
        return Doubt("differs between rows of one item", certain=role == "brand") if is_varied else None
    numbers = values.cast(pl.Float64, strict=False)
    if role == "time" and len(values) and not numbers.has_nulls() and _are_small(numbers):
        # With nothing better, it gives the order, and reading it says so.
        dated = [name for name in candidates("time", source.columns, {}) if name != column]
        return Doubt(f"holds numbers such as {example}, which are no dates") if dated else None
    if "user" not in columns or varied or same < 3 or values.n_unique() < 2:
        return None
    if role == "rating" and ((numbers * 2) % 1 > 0).any():
        return Doubt("is the same for every user of an item, as an average is", certain=True)
    return Doubt("is the same for every user of an item") if same >= (30 if role == "rating" else 5) else None


def _are_small(numbers: pl.Series) -> bool:
    """Too small for Unix times, and not all spreadsheet days or dates in digits."""
    return bool((numbers < EARLIEST_UNIX_TIME).all() and (numbers < 1900).any())


def _doubt_title(source: Source, column: str, columns: Mapping[str, str], example: str, varied: bool) -> Doubt | None:
    values = source.sample(column)
    if varied:
        return Doubt("differs between rows of one item", certain=key(column) in ("title", "name", "description"))
    if are_codes(values) and (source.unused(columns.values()) or "description" in columns):
        return Doubt(f"holds codes such as {example}")
    if "user" in columns and values.n_unique() <= 0.75 * len(values):
        users = source.sample(columns["user"]).n_unique()
        if users > 1 and _within(source, column, columns["user"], None)[1] == 0:
            return Doubt("repeats, but never between users, as the name of a person or an order would")
    return None


def _within(source: Source, group: str, column: str, user: str | None) -> tuple[int, int]:
    """Of the groups with several rows (of several users, if there are users), how many have one value, and more."""
    head = source.frame.head(SAMPLE_ROWS)
    rows = pl.DataFrame({"group": head[group], "value": head[column], "by": head[user] if user else range(len(head))})
    counts = rows.drop_nulls().group_by("group").agg(pl.col("value", "by").n_unique()).filter(pl.col("by") > 1)
    return int((counts["value"] == 1).sum()), int((counts["value"] > 1).sum())
