"""Turn a history and an item, given as plain dicts and strings, into `Inputs`. It imports nothing heavy."""

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime
from numbers import Integral
from typing import Any

from recflect.core.errors import InputError
from recflect.core.records import Catalogue, Columns, Inputs, Item, Row, Scale
from recflect.core.text import one_line, whole_characters

MOST_ROWS = 10_000
_ITEM_KEYS = frozenset({"id", "title", "categories", "attributes"})
_ROW_KEYS = _ITEM_KEYS | {"rating", "time", "review"}
_EXAMPLE = '{"title": "Alien (1979)", "categories": ["Horror"], "rating": 5}'


def inputs_from(history: Any, item: Any, scale: Any = None) -> Inputs:
    """Read `history` (oldest row first, unless every row has a time) and the recommended `item`.

    A row or an item is a dict, a bare title, or a `Row` or `Item`. Keys with no role are kept as `columns`.
    `scale` is the lowest and highest rating, and may be None only if no row is rated.
    """
    if isinstance(history, str | bytes | Mapping) or not isinstance(history, Iterable):
        raise InputError(f"The history is {_shown(history)}. Give a list of rows, each like {_EXAMPLE}.")
    rows: list[Row] = []
    for number, given in enumerate(history, 1):
        if number > MOST_ROWS:
            raise InputError(f"The history has over {MOST_ROWS:,} rows. Give the latest ones.")
        rows.append(_row(given, f"Row {number} of the history"))
    bounds = _scale(scale, rows)
    if all(row.time is not None for row in rows):
        rows.sort(key=lambda row: row.time or 0)
    return Inputs(tuple(rows), _item(item, "The item", _ITEM_KEYS), bounds)


def columns_from(values: Mapping[Any, Any], without: Collection[str] = ()) -> Columns:
    """Each key that has a value, with that value as text."""
    pairs = [(str(name), _text(value)) for name, value in values.items() if name not in without]
    return tuple([(whole_characters(name), text) for name, text in pairs if text])


def _row(given: Any, where: str) -> Row:
    if isinstance(given, Row):
        return given
    if not isinstance(given, dict | Mapping):  # a dict is far quicker to recognise
        return Row(_item(given, where, _ROW_KEYS))
    item = _item({name: given[name] for name in _ITEM_KEYS if name in given}, where, _ROW_KEYS)
    rating, time = _number(given.get("rating"), f"{where} has a rating that"), _time(given.get("time"), where)
    return Row(item, rating, time, _text(given.get("review")), columns_from(given, _ROW_KEYS))


def _item(given: Any, where: str, roles: Collection[str]) -> Item:
    if isinstance(given, Item):
        return given
    fields = {"title": given} if isinstance(given, str) else given
    if not isinstance(fields, dict | Mapping):
        raise InputError(f"{where} is {_shown(given)}. Give a title, or a dict like {_EXAMPLE}.")
    if not (title := " ".join(_text(fields.get("title")).split())):
        raise InputError(f'{where} has no "title". Give one, as in {_EXAMPLE}.')
    categories, attributes = _names(fields.get("categories")), _names(fields.get("attributes"))
    return Item(_text(fields.get("id")) or title, title, categories, attributes, columns_from(fields, roles))


def _scale(given: Any, rows: list[Row]) -> Scale:
    rated = [(row.item.title, row.rating) for row in rows if row.rating is not None]
    if given is None:
        if rated:
            raise InputError("The history has ratings but no scale. Give the lowest and highest rating, as in [1, 5].")
        return Scale(1, 5)
    ends = (given.low, given.high) if isinstance(given, Scale) else given
    numbers = [_number(end, "The scale has an end that") for end in ends] if _is_list(ends) else []
    low, high = numbers if len(numbers) == 2 else (None, None)
    if low is None or high is None or low >= high:
        raise InputError(f"The scale is {_shown(given)}. Give the lowest and highest rating, as in [1, 5].")
    for title, rating in rated:
        if not low <= rating <= high:
            raise InputError(
                f"{one_line(title, 60)!r} is rated {rating:g}, which is off the scale of {low:g} to {high:g}. "
                "Mend the scale, or give an unrated row no rating."
            )
    return Scale(low, high)


def _number(value: Any, subject: str) -> float | None:
    if _is_blank(value):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if math.isinf(number):
        raise InputError(f"{subject} is not a number: {_shown(value)}. Write it like 4 or 4.5.")
    return None if math.isnan(number) else number


def _time(value: Any, where: str) -> int | None:
    """Seconds since 1970, from a Unix time, a date or its ISO 8601 text. A time with no zone is in UTC."""
    if _is_blank(value):
        return None
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        if "-" in text[1:] or (len(text) == 8 and text.startswith(("19", "20"))):
            moment = datetime.fromisoformat(text)
            return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
        seconds = int(float(text))
    except (ValueError, OverflowError):
        raise InputError(f"{where} has the time {_shown(value)}. Write it like 2024-03-31, or in Unix time.") from None
    while seconds > 1e11:  # milliseconds, or a finer unit
        seconds //= 1000
    return seconds


def _names(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    parts = value if _is_list(value) else _text(value).split("|")
    return tuple(dict.fromkeys(filter(None, map(_text, parts))))


def _text(value: Any) -> str:
    if type(value) is str:
        return whole_characters(value).replace("\x00", "").strip()
    if value is None or _is_blank(value):
        return ""
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {text}" for name, text in columns_from(value))
    if _is_list(value):
        return ", ".join(filter(None, map(_text, value)))
    return whole_characters(str(value)).replace("\x00", "").strip()


def _is_list(value: Any) -> bool:
    return type(value) is list or (isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping))


def _is_blank(value: Any) -> bool:
    """None, an empty text, or the NaN, NaT or NA that a data frame puts in an empty cell."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, int | float):
        return value != value
    return value is None or (not isinstance(value, Iterable) and str(value) in ("nan", "NaT", "<NA>"))


def _shown(value: Any) -> str:
    return one_line(repr(value), 60)


def catalogue_of(titles: Iterable[Any]) -> Catalogue:
    """From a column of titles, which may have gaps, and numbers such as 1917."""
    given = [titles] if isinstance(titles, str) else titles
    return Catalogue(tuple(str(each) for each in given if isinstance(each, str | Integral)))
