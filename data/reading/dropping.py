"""Leave out the rows that are no sign of taste: returns, refunds, cancellations and wishes."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import one_line
from recflect.data.reading.columns import id_column, key, listed
from recflect.data.reading.notes import PLACES, ROWS, Note
from recflect.data.reading.source import SAMPLE_ROWS, Source

NONE = "none"
MOST_STATUSES, MOST_MARKS, MOST_MARKED = 30, 6, 0.8
_NO = r"(?i)false|f|no|n|0|none|n/?a|-"
_UNDONE = "return(?:ed|s)?|refund(?:ed|s)?|cancell?(?:ed|ation)?|void(?:ed)?|chargeback|creditnote"
_WISHED = "(?:(?:want|plan)s?)?to(?:read|watch|play|listen|buy)|(?:addto)?(?:wish|watch)list(?:ed)?"
_STATUS = re.compile(
    f"(?:order|item|fully|full)?(?:{_UNDONE})(?:by[a-z]+)?|{_WISHED}|(?:payment)?(?:failed|declined)|removefromcart"
)
_MARK = re.compile(f"(?:is|was|order|item)?(?:{_UNDONE})(?:at|on|date|flag)?")
_YES = r"(?i)^(?:true|t|yes|y|x|1(?:\.0)?|\d{9,}|\d{1,4}[./-]\d.*[./-]\d.*)$"
_QUANTITY = re.compile(".*(?:quantity|qty|units|pieces).*|count|(?:line|net|order|sales?|unit)?(?:amount|total|price)")
_NEGATIVE = r"^[$€£]?[-−(] ?[$€£]?[\d.,]*[1-9][\d.,]*\)?$"


def drop_rows(source: Source, columns: Mapping[str, str], rules: Sequence[str]) -> tuple[Source, list[Note]]:
    """Apply the `rules` of --drop, and unless they include "none", those that the values themselves suggest."""
    dropped, warnings = pl.repeat(False, len(source.frame), eager=True), []
    for rule in rules:
        if rule != NONE:
            rows = matching(source, rule, "--drop")
            dropped |= rows
            warnings.append(Note(f"Left out {ROWS} of {PLACES} for --drop {rule}.", int(rows.sum()), source.path.name))
    unused = source.unused(columns.values())
    for rule, rows, sure in () if NONE in rules else _suspects(source, unused):
        if not (rows := rows & ~dropped).any():
            continue
        found, count = f"{ROWS} with {one_line(rule, 80)}", int(rows.sum())
        if sure and _is_of_rows(source, columns, rule, rows):
            dropped |= rows
            why = "as returns, refunds, cancellations and wishes are no sign of taste"
            said = f"Left out {found}, {why}: {PLACES}. To keep them, give --drop none"
            warnings.append(Note(said, count, source.places(rows)))
        else:
            warnings.append(Note(f'Kept {found}. If they show no taste, give --drop "{one_line(rule, 80)}"', count))
    return source.keeping(~dropped) if dropped.any() else source, warnings


def matching(source: Source, rule: str, flag: str) -> pl.Series:
    """The rows that fit COLUMN=VALUE, where a final * stands for any ending; or COLUMN<0."""
    name, equals, value = (part.strip() for part in rule.partition("="))
    if not equals and not name.endswith("<0"):
        raise InputError(f"Bad value {rule!r} for {flag}. Write COLUMN=VALUE, COLUMN=START* or COLUMN<0.")
    name = name if equals else name.removesuffix("<0")
    column = next((each for each in source.columns if key(each) in (key(name), f"column{name}")), None)
    if column is None:
        raise InputError(f"{source.path} has no column {name!r} for {flag}. Its columns are: {listed(source.columns)}")
    text, value = source.frame[column].str.to_lowercase(), value.lower()
    if not equals:
        return text.str.contains(_NEGATIVE).fill_null(False)
    return text.str.starts_with(value[:-1]).fill_null(False) if value.endswith("*") else text.fill_null("") == value


def _suspects(source: Source, unused: Sequence[str]) -> Iterator[tuple[str, pl.Series, bool]]:
    """Each rule that the data suggests, its rows, and whether its meaning is plain."""
    head = source.frame.head(SAMPLE_ROWS).select(unused)
    distinct = head.select(pl.all().n_unique()).row(0, named=True) if unused else {}
    for name in unused:
        text = source.frame[name]
        if _MARK.fullmatch(key(name)):
            marked = text.str.contains(_YES).fill_null(False)
            if marked.any():
                value = text.filter(marked)[0] if text.filter(marked).n_unique() == 1 else "*"
                yield f"{name}={value}", _whole_orders(source, unused, marked), True
        elif distinct[name] <= MOST_STATUSES:
            values = text.drop_nulls().unique(maintain_order=True).head(10 * MOST_STATUSES)
            undone = [value for value in values if len(value) < 40 and _STATUS.fullmatch(key(value))]
            for value in undone:
                yield f"{name}={value}", _whole_orders(source, unused, text.eq_missing(value)), True
            if not undone:
                yield from _flag(name, text, values)
        if text.str.contains(r"^[$€£]?[-−(]").any():
            negative = text.str.contains(_NEGATIVE).fill_null(False)
            is_quantity = bool(_QUANTITY.fullmatch(key(name)))
            if is_quantity or (text.str.contains(r"^-?\d+$").all() and 2 * negative.sum() < len(text)):
                yield f"{name}<0", negative, is_quantity


def _flag(name: str, text: pl.Series, values: pl.Series) -> Iterator[tuple[str, pl.Series, bool]]:
    """A column that marks some rows with one of a few words, and is blank or "no" in the others."""
    marks = [value for value in values if not re.fullmatch(_NO, value)]
    marked = text.is_in(marks).fill_null(False)
    is_few = 0 < len(marks) <= MOST_MARKS and len(marks) < marked.sum() < MOST_MARKED * len(text)
    if is_few and all(re.fullmatch(r"[^\W\d][\w -]{0,30}", mark) for mark in marks):
        if len(marks) == len(values) > 1:
            yield f"{name}=*", marked, False
        else:
            yield from ((f"{name}={mark}", text.eq_missing(mark), False) for mark in marks)


def _whole_orders(source: Source, unused: Sequence[str], rows: pl.Series) -> pl.Series:
    """Where an order's details stand only on its first line, let a mark there cover its other lines."""
    frame, names = source.frame, unused[:100]
    filled = [frame[name].is_not_null() for name in names if frame[name].has_nulls()]
    for name in names if filled else ():
        starts = frame[name].ne_missing(frame[name].shift())
        if frame[name].has_nulls() or (rows & ~starts).any() or starts.sum() != frame[name].n_unique():
            continue
        if any(each.equals(starts) for each in filled):
            return pl.select(pl.when(starts).then(rows).forward_fill()).to_series()
    return rows


def _is_of_rows(source: Source, columns: Mapping[str, str], rule: str, rows: pl.Series) -> bool:
    """False where the word means something else: books returned to a library, a cancelled show or subscription."""
    is_wish = re.search(_WISHED, key(rule.partition("=")[2]))
    if rows.all() or (2 * rows.sum() > len(rows) and not is_wish):
        return False
    if is_wish or rule.endswith("<0"):
        return True
    for name in filter(None, (columns.get("user"), id_column(columns))):
        marked, others = source.frame[name].filter(rows), source.frame[name].filter(~rows)
        if 3 <= marked.n_unique() <= len(marked) / 3 and not marked.is_in(others.implode()).any():
            return False
    return True
