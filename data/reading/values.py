"""Ratings and times from their text. What could be read in two ways is refused, with the flag that settles it."""

import re
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from recflect.core.errors import InputError
from recflect.core.records import Scale
from recflect.data.reading.source import Source

BLANKS = ["na", "n/a", "#n/a", "nan", "null", "none", "nat", "-", "–", "?", "\\n"]
_NUMERIC_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](?:\d{4}|\d{2})\b"
_EXCEL_EPOCH_DAYS, _DAY = 25569, 86400


def _present(source: Source, column: str) -> pl.Series:
    text = pl.selectors.by_name(column).as_expr()
    return source.frame.select(pl.when(text.str.to_lowercase().is_in(BLANKS).not_()).then(text)).to_series()


def read_ratings(source: Source, column: str) -> pl.Series:
    numbers = source.frame[column].cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() > source.frame[column].null_count():
        text = _present(source, column).str.replace(r"^(-?\d+),(\d{1,2})$", "$1.$2")
        numbers = text.cast(pl.Float64, strict=False)
        cure = "Mend it, or leave ratings out with --columns rating="
        source.refuse(column, numbers.is_null() & text.is_not_null(), f"is not a number. {cure}")
    source.refuse(column, numbers.is_infinite(), "is not a rating. Mend it.")
    return numbers


def parse_scale(text: str) -> Scale:
    match = re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|,|to)\s*(\d+(?:\.\d+)?)\s*", text)
    if not match or float(match[1]) >= float(match[2]):
        raise InputError(f"Bad value {text!r} for --scale. Give the lowest and highest rating, as in 1-5.")
    return Scale(float(match[1]), float(match[2]))


def infer_scale(ratings: pl.Series, file: object) -> Scale:
    """The smallest usual scale that holds every rating."""
    values = ratings.drop_nulls().unique().to_list()
    low, high = min(values, default=1), max(values, default=5)
    if low >= 0 and high <= 1:
        return Scale(0, 1)
    if low >= 0 and high <= 5:
        return Scale(0 if low == 0 else 0.5 if any(value % 1 for value in values) else 1, 5)
    if low >= 0 and high <= 10:
        return Scale(0 if low < 1 else 1, 10)
    raise InputError(
        f"The ratings in {file} run from {low:g} to {high:g}, which is no usual scale. "
        "Give it, as in --scale 0-100; or, if they are counts, leave them out with --columns rating="
    )


def read_times(source: Source, column: str, dates: str | None) -> tuple[pl.Series, str]:
    """Seconds since 1970, and how they were read."""
    text = source.frame[column]
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() > text.null_count():
        text = _present(source, column)
        numbers = text.str.replace(r"^(\d+),(\d+)$", "$1.$2").cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        source.refuse(column, numbers.is_infinite(), "is not a time. Mend it.")
        if not text.str.contains(r"^(?:19|20)\d\d[01]\d[0-3]\d(?:[0-2]\d[0-5]\d[0-5]\d)?$").all():
            return _from_numbers(source, column, numbers)
    return _from_dates(source, column, text, dates)


def _from_numbers(source: Source, column: str, numbers: pl.Series) -> tuple[pl.Series, str]:
    rounded = source.frame[column].str.contains(r"^\d[.,]\d{1,5}[eE]\+?(?:09|9|1\d)$")
    if rounded.any() and rounded.all():
        source.refuse(column, rounded, "has been rounded by a spreadsheet. Export the column as whole numbers.")
    if numbers.is_between(20_000, 60_000).all() and numbers.is_not_null().any():
        return ((numbers - _EXCEL_EPOCH_DAYS) * _DAY).round(), "spreadsheet day numbers"
    # Each value is judged alone, as logs that were joined may mix their units.
    value = pl.first()
    unit = pl.when(value > 1e17).then(1e9).when(value > 1e14).then(1e6).when(value > 1e11).then(1e3).otherwise(1)
    return numbers.to_frame().select(value / unit).to_series(), "Unix times"


def _from_dates(source: Source, column: str, text: pl.Series, dates: str | None) -> tuple[pl.Series, str]:
    distinct = text.drop_nulls().unique()
    day_first = _day_first(source, column, text, dates)
    quick = distinct.str.replace("T", " ").str.strip_suffix("Z").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    seconds = (quick.dt.epoch("ms") / 1000).scatter(
        slow := (quick.is_null() | ~distinct.str.contains(r"^\d{4}-")).arg_true(),
        pl.Series([_parse(value, day_first) for value in distinct.gather(slow)], dtype=pl.Float64),
    )
    times = text.replace_strict(distinct, seconds, default=None, return_dtype=pl.Float64)
    order = "" if day_first is None else ", day first" if day_first else ", month first"
    cure = "Write it like 2024-03-31, or leave times out with --columns time="
    source.refuse(column, times.is_null() & text.is_not_null(), f"is not a date{order}. {cure}")
    return times, f"dates{order}"


def _day_first(source: Source, column: str, text: pl.Series, dates: str | None) -> bool | None:
    first, second = (text.str.extract(_NUMERIC_DATE, group).cast(pl.Int32) for group in (1, 2))
    if first.null_count() == len(first):
        return None
    if dates is None and not (first > 12).any() and not (second > 12).any():
        source.refuse(column, first != second, "may be day first or month first. Give --dates dmy or --dates mdy.")
    day_first = dates == "dmy" if dates else bool((first > 12).any())
    source.refuse(column, (second if day_first else first) > 12, "has its day and month the other way round. Mend it.")
    return day_first


def _parse(value: str, day_first: bool | None) -> float | None:
    """dateutil fills in what a text lacks; two different fillings show when it has done so."""
    day_first = bool(day_first and re.match(_NUMERIC_DATE, value))
    try:
        one, other = (parser.parse(value, default=datetime(year, 1, 1), dayfirst=day_first) for year in (2000, 2004))
    except (ValueError, OverflowError):
        return None
    return (one if one.tzinfo else one.replace(tzinfo=UTC)).timestamp() if one == other else None
