"""Read the interactions: who had what, how they rated it, and when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions
from recflect.core.records import Scale
from recflect.core.text import counted
from recflect.data.reading.columns import DETAILS, LOG_ROLES, advice, column_called, id_column, key, listed
from recflect.data.reading.dropping import drop_rows
from recflect.data.reading.layouts import Layout
from recflect.data.reading.lists import find_lists, unfold, without_repeats
from recflect.data.reading.meanings import guess_item, guess_time, likely, settle
from recflect.data.reading.notes import PLACES, ROWS, Note, summed
from recflect.data.reading.others import other_columns, packed
from recflect.data.reading.ratings import Ratings, parse_scale, read_ratings
from recflect.data.reading.source import LINE, SAMPLE_ROWS, Source
from recflect.data.reading.times import read_times

ONLY_USER = "you"
_BLANKS: tuple[str, ...] = ("N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N", "undefined")
_BLANKS += ("(not set)", "(null)", "(none)", "nil")
_TITLE_AND_MAKER, _BY = "title and maker", " by "
_WITHOUT = {
    "user": "every row is taken as one person's",
    "rating": "no row is liked or disliked",
    "time": "file order is used (if the newest row is first, give --order newest-first)",
}


@dataclass(frozen=True)
class Log:
    """`rows` is as `Dataset.build` takes it. `details` holds what the log says of its items, if it says anything.

    `reading` tells what was read, and how. `likely` names, for a role that no column has, one that looks like it.
    """

    rows: pl.DataFrame
    scale: Scale
    columns: dict[str, str]
    details: Source | None
    reading: dict[str, str]
    warnings: list[str]
    likely: dict[str, str]

    def with_its_ids(self, source: Source, columns: dict[str, str]) -> tuple[Source, dict[str, str]]:
        """Where the log tells items apart by their makers, do so in another table that has their titles and makers."""
        if self.columns.get("item") != _TITLE_AND_MAKER or not self.details:
            return source, columns
        names = {role: column_called(source, self.columns[role]) or columns.get(role) for role in ("title", "brand")}
        if not (names["title"] and names["brand"]):
            return source, columns
        title = pl.col(names["title"])
        both = title + _BY + pl.col(names["brand"])
        # A title with one maker in the log is its own id, and so it is here, unless the maker is another.
        logged = self.details.frame.select(
            title=self.columns["title"], maker=self.columns["brand"], id=_TITLE_AND_MAKER
        )
        alone = logged.filter(pl.col("id") == pl.col("title"))
        same = _is_among(both, alone["title"] + _BY + alone["maker"])
        of_anyone = _is_among(title, alone.filter(pl.col("maker").is_null())["title"])
        is_shared = _is_among(both, logged["id"])
        ids = pl.when(both.is_null() | same | (of_anyone & ~is_shared)).then(title).otherwise(both)
        named = replace(source, frame=source.frame.with_columns(ids.alias(_TITLE_AND_MAKER)))
        return named, columns | {"title": names["title"], "item": _TITLE_AND_MAKER}


def read_log(layout: Layout, mapping: Mapping[str, str], options: DataOptions) -> Log:
    """`mapping` names columns; positions have been resolved."""
    first = layout.logs[0]
    columns, warnings = settle(first, mapping, LOG_ROLES, "--columns")
    wholes = [_with_columns_of(first, source) for source in layout.logs]
    reading = {}
    if lists := find_lists(first, columns, mapping, history=True):
        unfolded = [unfold(source, columns, lists) for source in wholes]
        wholes, columns = [source for source, _ in unfolded], unfolded[0][1]
        reading["lists"] = f"{listed([repr(name) for name in lists.names])}, a row for each item"
    if "item" not in columns and "item" not in mapping and (guess := guess_item(first, columns)):
        columns["item"] = guess
    if not (item := id_column(columns)):
        cure = advice(first, "--columns", ("user", "item", "rating", "time")[: max(2, len(first.columns))])
        raise InputError(f"{first.path} has no column that looks like the item. {cure}")
    if "title" not in columns:
        columns.pop("description", None)
    dated = None if "time" in columns or "time" in mapping else guess_time(wholes[0], columns)
    if dated and _is_a_time(wholes[0], dated, options, warnings):
        columns["time"] = dated
    reading = {role: f"column {column!r}" for role, column in columns.items()} | reading
    by_title = item == columns.get("title")
    # Beside a title, a store is more often where it was bought than who made it.
    has_makers = "brand" in columns and ("brand" in mapping or key(columns["brand"]) != "store")
    if by_title and has_makers and (apart := _told_apart(wholes, columns)):
        wholes, item = apart, _TITLE_AND_MAKER
        columns["item"] = item
        reading["item"] = (
            f"columns {columns['title']!r} and {columns['brand']!r}; if one title is one item, give --columns brand="
        )

    notes: list[Note] = []
    sources = [_usable_rows(whole, columns, item, options.drop or (), notes) for whole in wholes]
    warnings += summed(notes)
    if not any(len(source.frame) for source in sources):
        raise InputError(f"{first.path} has no rows with a user and an item. Check the file, --columns and --drop.")
    ratings = _ratings(sources, columns, parse_scale(options.scale) if options.scale else layout.scale, options)
    others, too_many = other_columns(wholes[0], columns.values())
    options = options.model_copy(update={"dates": options.dates or layout.dates})
    parts = []
    for source, rated in zip(sources, ratings.parts, strict=True):
        part = _interactions(source, columns, item, others).with_columns(rating=rated)
        if "time" in columns:
            times = read_times(_with_clock(source, columns["time"]), columns["time"], options)
            part = part.with_columns(time=times.seconds)
            reading["time"] = f"column {columns['time']!r}, as {times.form}"
            warnings += times.warnings
        if options.order == "newest-first" or (not options.order and not lists and _is_newest_first(part)):
            part = _reversed(part)
            reading["order"] = "newest first, and so are rows of one time; if not, give --order oldest-first"
        parts.append(without_repeats(part) if lists else part.drop(LINE))
    rows = pl.concat(parts)
    if others:
        reading["other columns"] = listed(others)
    if first.left_out:
        reading["columns not read"] = listed(first.left_out)
    warnings += ratings.warnings
    if repeats := len(rows) - rows.n_unique(["user", "item"]):
        said = f"{counted(repeats, 'duplicate')} of a user and item. A history keeps the latest of each."
        if "item" not in columns and others:
            said += f" If they only share a title, name one of {listed(others)} as --columns item=NAME or brand=NAME"
        warnings.append(said)
    warnings += [*too_many, *_absences(wholes[0], columns, options)]
    details = _details(sources, wholes, columns)
    return Log(rows, ratings.scale, columns, details, reading, [*dict.fromkeys(warnings)], likely(wholes[0], columns))


def _with_columns_of(first: Source, source: Source) -> Source:
    """A part of a log in JSON has only the keys that its own rows use."""
    absent = (pl.lit(None, pl.String).alias(name) for name in first.unused(source.columns))
    return replace(source, frame=source.frame.with_columns(absent))


def _is_among(names: pl.Expr, known: pl.Series) -> pl.Expr:
    """Whatever their case, and however their accents are encoded."""
    folded = known.drop_nulls().str.normalize("NFKC").str.to_lowercase()
    return names.str.normalize("NFKC").str.to_lowercase().is_in(folded.implode())


def _is_a_time(source: Source, column: str, options: DataOptions, warnings: list[str]) -> bool:
    """Whether a column that only looks like the time can be read as one. If not, the log does without."""
    try:
        read_times(source, column, options)
    except InputError as error:
        warnings.append(f"{column!r} may be the time, and is not used. {error}")
        return False
    warnings.append(f"{column!r} is the only column of dates, and is used for the time. If not, give --columns time=")
    return True


def _told_apart(sources: Sequence[Source], columns: Mapping[str, str]) -> list[Source]:
    """With an id for each item, if one title has several makers, as a song's name has several artists."""
    title, maker = pl.col(columns["title"]), pl.col(columns["brand"])
    pairs = pl.concat(each.frame.select(title, maker).unique() for each in sources).drop_nulls().unique()
    shared = pairs.filter(title.is_duplicated())[columns["title"]]
    ids = pl.when(title.is_in(shared.implode()) & maker.is_not_null()).then(title + _BY + maker).otherwise(title)
    named = ids.alias(_TITLE_AND_MAKER)
    return [replace(each, frame=each.frame.with_columns(named)) for each in sources] if len(shared) else []


def _usable_rows(
    source: Source, columns: Mapping[str, str], item: str, rules: Sequence[str], warnings: list[Note]
) -> Source:
    item = columns["title"] if item == _TITLE_AND_MAKER else item
    frame, user = source.frame, columns.get("user", item)
    incomplete = frame[item].is_null() if item == columns.get("title") else _is_no_id(frame[item])
    incomplete |= _is_no_id(frame[user]) if "user" in columns else False
    # Files that were joined end to end repeat their header.
    header = frame[item].eq_missing(item) & frame[user].eq_missing(user)
    for rows, why in ((incomplete, "with no user or no item"), (header, "repeating the header")):
        if rows.any():
            warnings.append(Note(f"Dropped {ROWS} {why}: {PLACES}.", int(rows.sum()), source.places(rows)))
    source, dropped = drop_rows(source.keeping(~incomplete & ~header), columns, rules)
    warnings += dropped
    return source


def _is_no_id(ids: pl.Series) -> pl.Series:
    """NA is how R writes a blank, unless the other ids are two capitals too."""
    blanks = [*_BLANKS, *([] if ids.head(SAMPLE_ROWS).str.contains("^[A-Z]{2}$").all() else ["NA"])]
    return ids.is_in(blanks).fill_null(True)


def _ratings(sources: list[Source], columns: Mapping[str, str], scale: Scale | None, options: DataOptions) -> Ratings:
    if "rating" in columns:
        return read_ratings(sources, columns["rating"], scale, options.unrated)
    blanks = [pl.repeat(None, len(source.frame), dtype=pl.Float64, eager=True) for source in sources]
    return Ratings(blanks, scale or Scale(1, 5), [])


def _interactions(source: Source, columns: Mapping[str, str], item: str, others: Sequence[str]) -> pl.DataFrame:
    frame = source.frame
    rows = pl.DataFrame({LINE: frame[LINE], "item": frame[item]}).with_columns(
        user=frame[columns["user"]] if "user" in columns else pl.lit(ONLY_USER), time=pl.lit(None, pl.Float64)
    )
    if "review" in columns:
        rows = rows.with_columns(review=_prose(frame[columns["review"]]))
    return rows.with_columns(packed(source, others)) if others else rows


def _with_clock(source: Source, column: str) -> Source:
    """Join a column of days with the time of day, where that has a column of its own."""
    clock = next((name for name in source.unused([column]) if key(name) in ("time", key(column)[:-4] + "time")), None)
    if clock is None or not source.sample(clock).str.contains(r"^\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?$").all():
        return source
    if not source.frame[clock].str.contains(r"^(?:[01]?\d|2[0-3]):[0-5]\d").all():
        return source
    days = source.frame[column]
    joined = (days + " " + source.frame[clock]).zip_with(days.str.contains(r"^[^:]+[./-][^:]+[./-][^:]+$"), days)
    return replace(source, frame=source.frame.with_columns(joined.fill_null(days).alias(column)))


def _is_newest_first(rows: pl.DataFrame) -> bool:
    """Whether times fall from each of a user's rows to the next, but for a few strays."""
    steps = rows.head(5 * SAMPLE_ROWS).select(pl.col("time").diff().over("user")).to_series()
    return bool((steps < 0).sum() >= max(2, 19 * (steps > 0).sum()))


def _reversed(rows: pl.DataFrame) -> pl.DataFrame:
    """Turn each user's rows round, and leave the users in their order."""
    return rows[rows.select("user").with_row_index("row").select(pl.col("row").reverse().over("user")).to_series()]


def _prose(reviews: pl.Series) -> pl.Series:
    """Make plain text of reviews, which shops store as pieces of a web page."""
    entities = {"&#34;": '"', "&quot;": '"', "&#39;": "'", "&nbsp;": " ", "&amp;": "&"}
    return reviews.str.replace_many(entities).str.replace_all(r"(?:<br\s*/?>|[\s\x00])+", " ").str.strip_chars()


def _details(kept: Sequence[Source], whole: Sequence[Source], columns: Mapping[str, str]) -> Source | None:
    """The different descriptions of items. Rows that were left out count only if an item has no other."""
    if not columns.keys() & set(DETAILS):
        return None
    names = list({columns[role]: None for role in ("item", *DETAILS) if role in columns})

    def distinct(sources: Sequence[Source]) -> pl.DataFrame:
        return pl.concat(each.frame.select(names).unique(maintain_order=True) for each in sources)

    found = distinct(kept)
    if sum(len(each.frame) for each in whole) > sum(len(each.frame) for each in kept):
        item = columns.get("item") or columns.get("title")
        others = distinct(whole).join(found, on=item, how="anti", maintain_order="left") if item else found.clear()
        found = pl.concat([found, others])
    return replace(kept[0], frame=found)


def _absences(source: Source, columns: Mapping[str, str], options: DataOptions) -> Iterator[str]:
    """Warn of each role with no column, since one that went unrecognised must not pass for one that is absent."""
    unused = source.unused(columns.values())
    for role, effect in _WITHOUT.items():
        if role not in columns and not (role == "time" and options.order):
            hint = f" If it is one of {listed(unused)}, give --columns {role}=NAME" if unused else ""
            yield f"No {role} column: {effect}.{hint}"
