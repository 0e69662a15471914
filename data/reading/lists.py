"""Unfold a table that holds a list of items in one field into a table with a row for each item."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from recflect.data.reading.columns import DETAILS, THINGS, id_column, key
from recflect.data.reading.limits import check_shape
from recflect.data.reading.meanings import are_codes
from recflect.data.reading.source import LINE, SAMPLE_ROWS, Source

_HISTORY = re.compile(r".*(?:hist|seq|past|prev).*|.*list")
_ITEMS = re.compile(rf".*(?:hist|seq|recommend).*|.*(?:list|recs|titles|(?:{'|'.join(THINGS)})(?:id)?s)")
_BESIDE = {"rating": "rating|stars|score", "time": "time|date", "score": "score|pred", "rank": "rank"}
_SHOWN = r"^(?:\S+-[01](?: +|$))+$"
_PART = "\x00part"


@dataclass(frozen=True)
class Lists:
    """The columns that hold lists: of `items`, of items `shown` (id-1 if clicked, else id-0), and `beside` the items.

    `own` is the column of a row's own item, which follows those in its list.
    """

    items: str | None
    shown: str | None
    beside: dict[str, str]
    own: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.items, self.shown, *self.beside.values()) if name]


def find_lists(source: Source, columns: Mapping[str, str], mapping: Mapping[str, str], history: bool) -> Lists | None:
    """`history` is whether a row that has an item of its own may also hold a list of earlier ones."""
    own, unused = id_column(columns), source.unused(columns.values())
    items, shown = columns.get("history"), columns.get("impressions")
    if own and "item" in columns and _is_item_list(source, own, columns):
        items, own = own, None
    if not own and "impressions" not in mapping:
        shown = next((name for name in unused if _is_shown(source.sample(name))), None)
    if not items and "history" not in mapping and (history or not own):
        items = _find_items(source, [name for name in unused if name != shown], own)
    if not items and not shown:
        return None
    beside: dict[str, str] = {}
    for role, pattern in _BESIDE.items():
        named = [name for name in unused if re.search(pattern, key(name)) and name != items and role not in mapping]
        for name in (*filter(None, [columns.get(role)]), *named):
            if items and (role in ("rating", "time")) == history and _runs_beside(source, name, items):
                beside.setdefault(role, name)
    return Lists(items, shown, beside, own)


def unfold(source: Source, columns: Mapping[str, str], lists: Lists) -> tuple[Source, dict[str, str]]:
    """The table with a row for each item, and its columns. Rows keep the number of the line that they came from."""
    item = lists.own or lists.names[0]
    found = {role: name for role, name in columns.items() if role not in ("history", "impressions")}
    found = {**lists.beside, **found}
    if not lists.own:
        found = {role: name for role, name in found.items() if role not in DETAILS} | {"item": item, "title": item}
    if not lists.own and not lists.shown:
        found = {role: name for role, name in found.items() if role in lists.beside or role not in ("rating", "review")}
    frame, parts = source.frame, []
    plain = frame.drop(lists.names)
    if lists.items:
        spread = [_split(source, name).alias(found[role]) for role, name in lists.beside.items()]
        entries = _split(source, lists.items).alias(item)
        check_shape(source.path, int(entries.list.len().sum()), frame.width)
        for each, name in zip(spread, lists.beside.values(), strict=True):
            uneven = each.list.len().fill_null(0) != entries.list.len().fill_null(0)
            source.refuse(name, uneven, f"is not as long as the list under {lists.items!r}. Mend it.")
        # A row's other values speak of its own item or click. With neither, they speak of the list, as of a basket.
        shared = [name for name in plain.columns if name in (LINE, found.get("user")) or not (lists.own or lists.shown)]
        # Where each row repeats the one before and adds to it, the shorter list is the earlier.
        place = entries.list.len().fill_null(0).alias(_PART) if lists.own else pl.lit(0, pl.UInt32).alias(_PART)
        listed = plain.select(shared).with_columns(entries, *spread, place).filter(pl.col(item).list.len() > 0)
        parts.append(listed.explode(item, *(each.name for each in spread)))
        plain = plain.with_columns(place)
    if lists.shown:
        clicks = frame[lists.shown].str.extract_all(r"\S+-1\b").list.eval(pl.element().str.strip_suffix("-1"))
        parts.append(plain.with_columns(clicks.alias(item)).filter(pl.col(item).list.len() > 0).explode(item))
    if lists.own:
        parts.append(plain.filter(pl.col(item).is_not_null()))
    rows = pl.concat(parts, how="diagonal")
    rows = rows.sort([name for name in (_PART, LINE) if name in rows.columns], maintain_order=True)
    return replace(source, frame=rows.drop(_PART, strict=False)), found


def without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep one copy of a history that several lines repeat, and `order` its untimed rows just before their line."""
    rows = rows.with_columns(order=pl.col("time").backward_fill().over(LINE)).sort("order", maintain_order=True)
    first_line = pl.col(LINE) == pl.col(LINE).first().over("user", "item")
    first_time = pl.struct("user", "item", "time").is_first_distinct()
    return rows.filter(pl.when(pl.col("time").is_null()).then(first_line).otherwise(first_time))


def _split(source: Source, column: str, sample: bool = False) -> pl.Series:
    """Cut each value at the one separator that the column uses, and take off brackets and quotes."""
    text = source.frame[column].head(SAMPLE_ROWS) if sample else source.frame[column]
    if column in source.lists:
        return text.str.split("|")
    if _is_bracketed(text) and text.str.contains("""^.\\s*['"]""").any():
        quoted = text.str.extract_all(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
        return quoted.list.eval(pl.element().str.slice(1).str.head(-1).str.replace_all(r"""\\(['"\\])""", "$1"))
    text = text.str.slice(1).str.head(-1) if _is_bracketed(text) else text
    separator = next((each for each in "|;,^" if text.str.contains(each, literal=True).any()), None)
    return text.str.extract_all(rf"[^\s\{separator}](?:[^\{separator}]*[^\s\{separator}])?" if separator else r"\S+")


def _is_bracketed(text: pl.Series) -> bool:
    return text.is_not_null().any() and text.str.contains(r"(?s)^[\[{].*[\]}]$").all()


def _is_declared(source: Source, column: str) -> bool:
    return column in source.lists or column.endswith("_seq") or _is_bracketed(source.sample(column))


def _is_shown(values: pl.Series) -> bool:
    return values.str.contains(" ").any() and values.str.contains(_SHOWN).all()


def _entries(source: Source, column: str) -> pl.Series:
    return _split(source, column, sample=True).explode().drop_nulls()


def _is_item_list(source: Source, column: str, columns: Mapping[str, str]) -> bool:
    """Whether the item's own column holds lists, and not ids that have parts, such as 12|XL."""
    if _is_declared(source, column):
        return not column.endswith("_seq") or column != columns.get("title")
    if not source.sample(column).str.contains(r"[\s|;,^].*[\s|;,^]").any() or not are_codes(_entries(source, column)):
        return False
    if "user" not in columns or source.sample(column).str.contains(r"^\d{1,3}(?:[, ]\d{3})*$").all():
        return False
    users = source.sample(columns["user"])
    return users.n_unique() > len(users) / 2 or _split(source, column, sample=True).list.len().n_unique() > 3


def _find_items(source: Source, names: list[str], own: str | None) -> str | None:
    def is_list(name: str) -> bool:
        if _is_declared(source, name):
            return True
        several = _split(source, name, sample=True).list.len().drop_nulls() > 1
        spaced = not source.sample(name).str.contains(r"[|;,^]").any()
        return 2 * several.sum() > len(several) and (not spaced or are_codes(_entries(source, name)))

    def is_of_items(name: str) -> bool:
        return not any(re.search(pattern, key(name)) for pattern in _BESIDE.values())

    if own:
        found = (name for name in names if _HISTORY.fullmatch(key(name)) and is_of_items(name) and is_list(name))
        known = source.sample(own).implode()
        return next(
            (name for name in found if key(own) in key(name) or _entries(source, name).is_in(known).any()), None
        )
    named = [name for name in names if _ITEMS.fullmatch(key(name)) and is_of_items(name) and is_list(name)]
    coded = (
        name
        for name in names[:50]
        if is_of_items(name) and is_list(name) and are_codes(entries := _entries(source, name))
        if not entries.str.contains(":").any()
    )
    return next(iter(named), None) or (lists[0] if len(lists := list(coded)) == 1 else None)


def _runs_beside(source: Source, column: str, items: str) -> bool:
    one, other = (_split(source, name, sample=True).list.len().fill_null(0) for name in (column, items))
    return bool((other > 1).any() and (one == other).sum() > 0.9 * len(one)) and (
        _is_declared(source, column) or not source.sample(column).str.contains(r"^[^|;,^]*:").any()
    )
