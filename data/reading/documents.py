"""JSON and JSON Lines, and the Python literals of Amazon's 2014 files."""

import ast
import json
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import whole_characters
from recflect.data.reading.source import DEEPEST_NESTING, LINE, Source

MOST_COLUMNS = 500
# These hold a different set of keys in every row of Amazon's files, and nothing that is used.
_BULKY = {"details", "salesRank", "related", "style", "images", "videos", "rank", "also_buy", "also_view"}
# Numbers stay as they were written: an id of 20 digits would not survive as a float.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def read_json(path: Path, text: str, nested: Collection[str] = ()) -> Source:
    try:
        whole = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") or text.lstrip().partition("\n")[0].strip() == "{":
            raise InputError(f"{path} is not valid JSON, or is nested over {DEEPEST_NESTING} deep: {error}.") from None
        unit, form, records = "line", "JSON Lines", _lines(path, text)
    else:
        unit, form, records = "record", "JSON", enumerate(_records_in(whole, nested), 1)
    columns: dict[str, dict[int, str | None]] = {}
    numbers: list[int] = []
    for number, record in records:
        where = f"{path}, {unit} {number}"
        if not isinstance(record, dict):
            raise InputError(f"{where}: this is not an object. Each row must be one, with a key for each column.")
        record |= {name: json.dumps(record[name]) for name in nested if isinstance(record.get(name), list | dict)}
        for name, value in _flatten(record, "", where, 0):
            columns.setdefault(name, {})[len(numbers)] = value
        if len(columns) > MOST_COLUMNS:
            raise InputError(f"{where}: over {MOST_COLUMNS} different keys. Give a list of rows that share their keys.")
        numbers.append(number)
    series = [
        pl.Series(name, [values.get(row) for row in range(len(numbers))], pl.String) for name, values in columns.items()
    ]
    return Source(path, pl.DataFrame([pl.Series(LINE, numbers, pl.UInt32), *series]), form, unit)


def parse_cell(text: str | None) -> Any:
    """The list or object that a cell holds, as JSON or as pandas writes it; any other text as it stands."""
    if text and text[0] + text[-1] in ("[]", "{}", "()"):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _literal(text)
    return text


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _records_in(whole: Any, nested: Collection[str]) -> list[Any]:
    """A list, the one list of objects inside a wrapper, or a single record."""
    if isinstance(whole, dict):
        lists = [value for value in whole.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        if len(lists) == 1 and not whole.keys() & {*_BULKY, *nested}:
            return lists[0]
    return whole if isinstance(whole, list) else [whole]


def _lines(path: Path, text: str) -> Iterator[tuple[int, Any]]:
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


def _flatten(record: dict[Any, Any], prefix: str, where: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """{"item": {"id": 1}} gives the column item.id."""
    for key, value in record.items():
        if key in _BULKY:
            continue
        name = whole_characters(f"{prefix}{key}")
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}.", where, _deeper(depth, where))
        else:
            yield name, _text(value, where, depth)


def _text(value: Any, where: str, depth: int) -> str | None:
    if isinstance(value, list):
        return "|".join(filter(None, (_text(each, where, _deeper(depth, where)) for each in value)))
    if isinstance(value, dict):
        return _text(value.get("name"), where, _deeper(depth, where))
    text = None if value is None else str(value)
    return text if text is None or text.isascii() else whole_characters(text)


def _deeper(depth: int, where: str) -> int:
    if depth >= DEEPEST_NESTING:
        raise InputError(f"{where}: values are nested over {DEEPEST_NESTING} deep. Flatten the rows.")
    return depth + 1
