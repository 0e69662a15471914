"""Find the row that names a table's columns, or find that there is none."""

import re
from collections import Counter
from collections.abc import Sequence

from recflect.core.text import whole_characters
from recflect.data.reading.columns import THINGS, key
from recflect.data.reading.limits import MOST_COLUMNS
from recflect.data.reading.source import Expected

HEADER_SEARCH = 30
UNNAMED = "(column "

Rows = Sequence[Sequence[str]]


def header_scores(rows: Rows, expected: Expected) -> list[int]:
    """How many known names each row has. One name alone, below the top of the table, is a value such as "video"."""
    names = {*expected.usual, *(key(name) for name in expected.given if not name.isdecimal())}
    found = [{key(cell) for cell in row[:MOST_COLUMNS] if 0 < len(cell) < 200} & names for row in rows]
    top = _top(rows)
    # A row that names groups of columns stands above the header, and has gaps.
    if top + 1 < len(rows) and found[top + 1] - set(THINGS) and _filled(rows[top]) < _filled(rows[top + 1]):
        top += 1
    return [len(known) if len(known) > 1 or at <= top else 0 for at, known in enumerate(found)]


def find_header(rows: Rows, expected: Expected) -> tuple[int, bool]:
    """The table's first row, below any title rows, and whether that row is a header."""
    scores = header_scores(rows, expected)
    at = scores.index(max(scores)) if any(scores) else _top(rows)
    return at, _is_header(rows[at], [row for row in rows[at + 1 :] if row != rows[at]], expected)


def unique(header: Sequence[str]) -> list[str]:
    """A different name for each column, and none that Polars would take for a pattern."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate(header or [""], 1):
        name = whole_characters(cell).replace("\x00", "").strip() or f"{UNNAMED}{number})"
        repeats[name] += 1
        names[name + " " * (repeats[name] - 1 + (name == "*" or name.startswith("^")))] = None
    return list(names)


def _top(rows: Rows) -> int:
    """The first row that is over half as full as the usual one. Title rows are emptier."""
    filled = [_filled(row) for row in rows]
    usual = Counter(filter(None, filled)).most_common(1)
    return next((at for at, count in enumerate(filled) if 2 * count > usual[0][0]), 0) if usual else 0


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_header(row: Sequence[str], below: Rows, expected: Expected) -> bool:
    cells = {at: cell.strip() for at, cell in enumerate(row[:MOST_COLUMNS]) if cell.strip()}
    known = {key(cell) for cell in cells.values()} & set(expected.usual)
    # pandas numbers the columns that have no name.
    if len(known) > 1 or known - set(THINGS) or list(cells.values()) == [str(n) for n in range(max(2, len(cells)))]:
        return True
    values = {key(cell) for at, cell in cells.items() if _is_value(cell, [r[at] for r in below if at < len(r)])}
    given = {key(name) for name in expected.given if not name.isdecimal()} & set(map(key, cells.values()))
    if (given and not given & values) or key(cells.get(0, "")) in known - values:
        return True
    if values or not any(name.isdecimal() for name in expected.given):
        return not values
    # Positions were given, and nothing in the row looks like a value: it is a header only if it stands over numbers.
    return any(below and all(at < len(r) and r[at][:1].isdecimal() for r in below) for at in cells) or bool(known)


def _is_value(cell: str, below: Sequence[str]) -> bool:
    """Whether a cell is like those below it: the same but for its digits, or a kind of item among others."""
    if key(cell) in THINGS and any(key(each) in THINGS for each in below):
        return True
    return bool(re.fullmatch(r"-?[\d.,]+", cell)) or _shape(cell) in {_shape(each.strip()) for each in below}


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", cell[:200])
