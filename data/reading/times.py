"""Read times from numbers and dates. What could be read in two ways is named, with the flag that settles it."""

from dataclasses import dataclass, field

import polars as pl

from recflect.core.options.data import DataOptions
from recflect.data.reading.numbers import present, unless
from recflect.data.reading.source import Source
from recflect.data.reading.zones import Clock

EARLIEST_UNIX_TIME = 1e8
_EXCEL_EPOCH_DAYS, _DAY = 25569, 86400
_CURE = "Write it like 2024-03-31, or leave times out with --columns time="
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NUMERIC_DATE = r"^(?<a>\d{1,2})[./-] ?(?<b>\d{1,2})[./-] ?(?<c>\d{4}|\d{2})(?:$|[T,\s]+(?<rest>.*))"
_YEAR, _MONTH, _DAY_OF_MONTH = r"((?:19|20)\d\d)", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_YMD, _HOUR, _SIXTY = _YEAR + _MONTH + _DAY_OF_MONTH, r"([01]\d|2[0-3])", r"([0-5]\d)"
# Numbers that are dates, if every value of the column has the form; and how to write them out.
_DIGIT_DATES = {
    _YMD + f"(?:{_HOUR}{_SIXTY}{_SIXTY})?": "$1-$2-$3 $4:$5:$6",
    _YMD + _HOUR + _SIXTY: "$1-$2-$3 $4:$5:00",
    _YMD + _HOUR: "$1-$2-$3 $4:00:00",
    _YEAR + _MONTH: "$1-$2-01",
    _YEAR: "$1-01-01",
    r"([1-9]|[0-2]\d|3[01])" + _DAY_OF_MONTH + _YEAR: "$1/$2/$3",
    r"([0-3]\d)" + _MONTH + _DAY_OF_MONTH: "$1/$2/$3",
}
_ISO_FORMS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %H:%M:%S%.f%#z")


@dataclass(frozen=True)
class Times:
    """Seconds since 1970, and how they were read."""

    seconds: pl.Series
    form: str
    warnings: list[str] = field(default_factory=list)


def read_times(source: Source, column: str, options: DataOptions) -> Times:
    text = source.frame[column]
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() > text.null_count():
        text = present(text)
        numbers = text.str.replace(r"^(\d+),(\d+)$", "$1.$2").cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        return _from_dates(source, column, text, options)
    source.refuse(column, numbers.abs() > 1e20, "is not a time. Mend it.")
    text = unless(text, numbers.is_null())
    for form, written in _DIGIT_DATES.items():
        pattern = rf"^{form}(?:\.0+)?$"
        if text.is_not_null().any() and text.head(100).str.contains(pattern).all() and text.str.contains(pattern).all():
            return _from_dates(source, column, text.str.replace(pattern, written).str.strip_suffix(" ::"), options)
    return _from_numbers(source, column, numbers)


def _from_numbers(source: Source, column: str, numbers: pl.Series) -> Times:
    rounded = source.frame[column].str.contains(r"^\d[.,]\d{1,5}[eE]\+?(?:09|9|1\d)$")
    if rounded.any() and rounded.all():
        source.refuse(column, rounded, "has been rounded by a spreadsheet. Export the column as whole numbers.")
    if numbers.is_between(20_000, 60_000).all() and numbers.is_not_null().any():
        return Times(((numbers - _EXCEL_EPOCH_DAYS) * _DAY).round(), "spreadsheet day numbers")
    if numbers.is_not_null().any() and (numbers.abs() < EARLIEST_UNIX_TIME).all():
        warning = (
            f"{source.first(column, numbers.is_not_null())} is no date. The column only puts the rows in order; "
            "if it is something else, such as a duration, give --columns time="
        )
        return Times(numbers, "numbers that give the order", [warning])
    # Each value is judged alone, as logs that were joined may mix their units.
    value = pl.first()
    unit = pl.when(value > 1e17).then(1e9).when(value > 1e14).then(1e6).when(value > 1e11).then(1e3).otherwise(1)
    return Times(numbers.to_frame().select(value / unit).to_series(), "Unix times")


def _from_dates(source: Source, column: str, text: pl.Series, options: DataOptions) -> Times:
    clock = Clock(options.timezone, options.dates == "ymd")
    order, warnings = _order(source, column, text, options.dates)
    distinct = text.drop_nulls().unique(maintain_order=True)
    written = _year_first(distinct, order) if order else distinct
    seconds = _iso_seconds(written, options.timezone)
    slow, parsed = seconds.is_null().arg_true(), []
    for value in written.gather(slow):
        if (moment := clock.seconds(value)) is None:
            break
        parsed.append(moment)
    seconds = seconds.scatter(slow.head(len(parsed)), pl.Series(parsed, dtype=pl.Float64))
    times = text.replace_strict(distinct, seconds, default=None, return_dtype=pl.Float64)
    said = f", {_ORDERS[order]}" if order else ""
    source.refuse(column, times.is_null() & text.is_not_null(), f"is not a date{said}. {_CURE}")
    warnings += [
        f"The zone {name} under {column!r} is unknown or names several, and is taken as {zone}. "
        "If it is another, give it, as in --timezone Asia/Kolkata"
        for name, zone in clock.unclear.items()
    ]
    return Times(times, f"dates{said}", warnings)


def _iso_seconds(text: pl.Series, zone: str | None) -> pl.Series:
    """Read the usual forms all at once, which is a hundred times quicker than dateutil. Null for the others."""
    text = unless(text, ~text.str.contains(r"^\d{4}[-/.]\d")).str.replace(r"^(\d{4})[/.](\d\d?)[/.]", "$1-$2-")
    text = text.str.replace(r"(\d)T", "$1 ").str.replace(r"(\d) ?(?:Z|UTC)$", "$1+00:00")
    text = text.str.replace(r" ([+-][\d:]+)$", "$1")
    seconds = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    for form in _ISO_FORMS:
        if (left := unless(text, seconds.is_not_null())).is_not_null().any():
            moments = left.str.to_datetime(form, time_unit="us", strict=False)
            if zone and not form.endswith("z"):
                moments = moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            seconds = seconds.fill_null(moments.dt.epoch("ms") / 1000)
    return seconds


def _year_first(text: pl.Series, order: str) -> pl.Series:
    """Write each date such as 01/02/24 as 2024-02-01, and leave the other values as they are."""
    parts = text.str.extract_groups(_NUMERIC_DATE).struct.unnest()
    year, month, day = (pl.col("abc"[order.index(letter)]) for letter in "ymd")
    century = pl.when(year.str.len_chars() > 2).then(pl.lit("")).when(year < "69").then(pl.lit("20"))
    date = pl.concat_str(century.otherwise(pl.lit("19")), year, pl.lit("-"), month, pl.lit("-"), day)
    written = pl.concat_str(date, pl.lit(" "), pl.col("rest").fill_null("")).str.strip_chars()
    return parts.select(written).to_series().fill_null(text)


def _order(source: Source, column: str, text: pl.Series, given: str | None) -> tuple[str | None, list[str]]:
    """The order of day, month and year in dates such as 01/02/24: the one in which every value is a date."""
    numeric = text.str.contains(_NUMERIC_DATE).fill_null(False)
    if not numeric.any():
        return None, []
    dates = unless(text, ~numeric).str.replace(r"(\d)[T,\s]+\d\d?:.*", "$1")
    distinct = dates.drop_nulls().unique()
    short = distinct.str.contains(r"^\d\d\D+\d\d\D+\d\d$").all()
    readings = {
        order: _year_first(distinct, order).str.extract(r"^(\S+)").str.to_date("%Y-%m-%d", strict=False)
        for order in ([given] if given else _ORDERS)
        if order != "ymd" or short or given
    }
    possible = [order for order, days in readings.items() if not days.has_nulls()]

    def rows_where(wrong: pl.Series) -> pl.Series:
        return dates.is_in(distinct.filter(wrong).implode())

    if not possible:
        order = min(readings, key=lambda each: readings[each].null_count())
        problem = f"is not a date if it is {_ORDERS[order]}. It may have its day and month the other way round."
        source.refuse(column, rows_where(readings[order].is_null()), f"{problem} Mend it, or check --dates.")
    differ = pl.select(pl.any_horizontal(readings[each] != readings[possible[0]] for each in possible)).to_series()
    if not differ.any():
        return possible[0], []
    ways, flags = " or ".join(map(_ORDERS.__getitem__, possible)), " or ".join(f"--dates {each}" for each in possible)
    if possible[:2] == ["dmy", "mdy"]:
        source.refuse(column, rows_where(readings["dmy"] != readings["mdy"]), f"may be {ways}. Give {flags}.")
    # Days taken for years scatter a log over decades.
    order = min(possible, key=lambda each: (readings[each].cast(pl.Int32).sort().diff().sum(), each))
    doubt = f"{source.first(column, rows_where(differ))} may be {ways}"
    return order, [f"{doubt}. It is read {_ORDERS[order]}, which keeps the dates closest. Settle it with {flags}."]
