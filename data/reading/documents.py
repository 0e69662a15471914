"""Read JSON, JSON Lines, the Python literals of Amazon's 2014 files, and lists of dicts."""

import ast
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import whole_characters
from recflect.data.reading.columns import USUAL_NAMES, key
from recflect.data.reading.header import unique
from recflect.data.reading.limits import DEEPEST_NESTING, LONGEST_FIELD, MOST_KEYS, check_shape
from recflect.data.reading.source import LINE, Expected, Source

# These hold a different set of keys in every row of Amazon's files, and nothing that is used.
BULKY = {"details", "salesRank", "related", "style", "images", "videos", "also_buy", "also_view"}
_ITEM_NAMES = {*USUAL_NAMES["item"], *USUAL_NAMES["title"]} - {"name"}


class _Number(str):
    """A number as it was written: an id of 20 digits would not survive as a float."""


_DECODER = json.JSONDecoder(
    parse_int=_Number, parse_float=_Number, parse_constant=lambda word: None if word == "NaN" else _Number(word)
)


def read_json(path: Path, text: str, expected: Expected) -> Source:
    try:
        whole = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") or text.lstrip().partition("\n")[0].strip() == "{":
            raise InputError(f"{path} is not valid JSON, or is nested over {DEEPEST_NESTING} deep: {error}.") from None
        return read_records(path, _lines(path, text), "JSON Lines", "line", expected)
    if isinstance(whole, dict) and "\n" not in text.strip() and not _inner_rows(whole, expected, wrapper=True):
        return read_records(path, _lines(path, text), "JSON Lines", "line", expected)
    rows = whole if isinstance(whole, list) else _inner_rows(whole, expected, wrapper=True) or [whole]
    return read_records(path, enumerate(rows, 1), "JSON", "record", expected)


def read_records(path: Path, records: Iterable[tuple[int, Any]], form: str, unit: str, expected: Expected) -> Source:
    """Make a table of numbered dicts. One that holds its items as a list of dicts gives a row for each."""
    columns: dict[str, dict[int, str | None]] = {}
    numbers: list[int] = []
    lists: set[str] = set()
    for number, record in records:
        where = f"{path}, {unit} {number}"
        if not isinstance(record, dict):
            raise InputError(f"{where}: this is not an object. Each row must be one, with a key for each column.")
        for row in _inner_rows(record, expected) or [record]:
            for name, value in _flatten(_kept_whole(row, expected, where), "", where, 0):
                columns.setdefault(name, {})[len(numbers)] = as_text(value, where)
                if isinstance(value, list):
                    lists.add(name)
            numbers.append(number)
            if len(columns) > MOST_KEYS:
                raise InputError(f"{where}: over {MOST_KEYS} different keys. Give rows that share their keys.")
    check_shape(path, len(numbers), len(columns))
    series = [
        pl.repeat(None, len(numbers), dtype=pl.String, eager=True).scatter(list(values), list(values.values()))
        if 4 * len(values) < len(numbers) and any(values.values())
        else pl.Series([values.get(row) for row in range(len(numbers))], dtype=pl.String)
        for values in columns.values()
    ]
    named = [column.alias(name) for name, column in zip(unique(list(columns)), series, strict=False)]
    frame = pl.DataFrame([pl.Series(LINE, numbers, pl.UInt32), *named])
    return Source(path, frame, form, unit, lists=frozenset(lists))


def parse_cell(text: str | None) -> Any:
    """The list or object that a cell holds, as JSON or as pandas writes it; any other text as it stands."""
    if text and text[0] + text[-1] in ("[]", "{}", "()"):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _literal(text)
    return text


def as_text(value: Any, where: str, depth: int = 0) -> str | None:
    """A value as one text. A list is joined by bars, and a dict in it goes by its name."""
    if isinstance(value, list | tuple):
        return "|".join(filter(None, (as_text(each, where, _deeper(depth, where)) for each in value)))
    if isinstance(value, dict):
        return as_text(value.get("name"), where, _deeper(depth, where))
    if isinstance(value, float):
        # pandas turns a column of whole-number ids into floats as soon as one is missing.
        return None if value != value else str(value).removesuffix(".0")
    try:
        text = None if value is None else str(value)
    except ValueError:
        raise InputError(f"{where}: a number has thousands of digits. Mend it.") from None
    return text if text is None or text.isascii() else whole_characters(text)


def _literal(text: str) -> Any:
    """Python's parser takes hundreds of bytes for each one that it reads, so it gets no more than a field holds."""
    if len(text) > LONGEST_FIELD:
        raise ValueError
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _inner_rows(record: Any, expected: Expected, wrapper: bool = False) -> list[Any]:
    """The rows inside a record that is no row itself: a user and their history, or a `wrapper` round a whole file."""
    if not isinstance(record, dict):
        return []
    held = [name for name, value in record.items() if type(value) is list and value and isinstance(value[0], dict)]
    if len(held) != 1 or record.keys() & {*BULKY, *expected.nested, *expected.prose}:
        return []
    rows = record[held[0]]
    outer = {name: value for name, value in record.items() if name != held[0]}
    if wrapper and _ITEM_NAMES.isdisjoint(map(key, outer.keys() - {"title"})):
        users = {name: value for name, value in outer.items() if key(name) in USUAL_NAMES["user"]}
        return [users | row if isinstance(row, dict) else row for row in rows]
    names = {key(str(name)) for name in outer}
    is_item = names & _ITEM_NAMES or (names >= {"id", "name"} and names.isdisjoint(USUAL_NAMES["user"]))
    of_items = str(held[0]).lower().endswith(("items", "history")) or {key(str(n)) for n in rows[0]} & _ITEM_NAMES
    if is_item or not of_items or not all(isinstance(row, dict) for row in rows):
        return []
    return [outer | row for row in rows]


def _kept_whole(record: dict[Any, Any], expected: Expected, where: str) -> dict[Any, Any]:
    if not (expected.prose or expected.nested):
        return record
    kept = {}
    for name, value in record.items():
        role = key(str(name))
        if role in expected.prose and value is not None and value == value and type(value) is not str:
            raise InputError(f'{where}: there is no text under "{name}". Put it in quotes.')
        if role in expected.nested and isinstance(value, list | tuple | dict):
            try:
                value = json.dumps(value, default=_plain, ensure_ascii=False)
            except (TypeError, ValueError, RecursionError):
                raise InputError(f'{where}: "{name}" is not plain lists and objects. Write it as JSON.') from None
        kept[name] = value
    return kept


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _lines(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    check_shape(path, text.count("\n"), 1)
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = _literal(line) if line.startswith("{'") else _DECODER.decode(line)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"{path}, line {number}: this is not JSON, or is nested over {DEEPEST_NESTING} deep. "
                "Each line must be one whole object: mend or remove it."
            ) from None
        yield number, record


def _flatten(record: dict[Any, Any], prefix: str, where: str, depth: int) -> Iterator[tuple[str, Any]]:
    """{"item": {"id": 1}} gives the column item.id."""
    for name, value in record.items():
        if name in BULKY and isinstance(value, dict | list):
            continue
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}."[:200], where, _deeper(depth, where))
        else:
            yield f"{prefix}{name}", value


def _deeper(depth: int, where: str) -> int:
    if depth >= DEEPEST_NESTING:
        raise InputError(f"{where}: values are nested over {DEEPEST_NESTING} deep. Flatten the rows.")
    return depth + 1
