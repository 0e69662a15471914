"""Make items from a table of their details."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from recflect.core.records import Columns, Item
from recflect.core.text import counted, first_words, one_line
from recflect.data.reading.columns import DETAILS
from recflect.data.reading.others import packed
from recflect.data.reading.source import Source

DESCRIPTION_WORDS = 8
LONGEST_TITLE = 200
_NO_CATEGORY = {"(no genres listed)", "unknown", "none", "n/a", "na", "null", "nan"}
_MARKUP = re.compile(r"</?(?:span|div|a|img|script|style|p|br)\b(?:\s+[\w-]+=|\s*/?>)|\bvar \w+ ?=")
_CODE = re.compile(r"(?=\D*\d)#?[\w.-]+")
_ENTITY = re.compile(r"&(?:#\d{1,8}|#x[\da-fA-F]{1,8}|\w{1,32});")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_GARBLED = re.compile("Ã[\x80-\xbf]|â[€\x80]")


@dataclass(frozen=True)
class Items:
    """`untitled` are the ids for which no usable title was found; they go by their id."""

    by_id: dict[str, Item] = field(default_factory=dict)
    untitled: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    reading: dict[str, str] = field(default_factory=dict)


def read_items(source: Source, columns: Mapping[str, str], used: pl.Series, others: Sequence[str] = ()) -> Items:
    """Make the items whose ids are `used`. Their description and the `others` become their `columns`."""
    id_column = columns.get("item") or columns["title"]
    details = [
        source.frame[columns[role]].alias(role) if role in columns else pl.lit(None, pl.String).alias(role)
        for role in DETAILS
    ]
    kept = [*filter(None, [columns.get("description")]), *others]
    rows = source.frame.select(
        source.frame[id_column].alias("id"), *details, columns=packed(source, kept) if kept else None
    ).filter(pl.col("id").is_in(used.implode()))
    merged = rows.group_by("id", maintain_order=True).agg(
        pl.col("title").drop_nulls().first(),
        pl.col("categories").drop_nulls().unique(maintain_order=True),  # an item may have a row for each
        pl.col("brand", "description").drop_nulls().first(),
        pl.col("columns").drop_nulls(),
        titles=pl.col("title").drop_nulls().n_unique(),
    )
    separator = _category_separator(rows["categories"].drop_nulls(), columns.get("categories", ""))
    # Among words, a title such as 1917 is no code.
    are_codes = 2 * merged["title"].str.contains(r"^#?[\w.-]*\d[\w.-]*$").sum() >= len(merged)
    spellings: dict[str, str] = {}
    by_id, untitled, replaced = {}, set(), 0
    for item_id, title, categories, brand, description, values, _ in merged.iter_rows():
        name, maker = _clean(title), _clean(brand)
        if not name and title and (stand_in := first_words(_clean(description), DESCRIPTION_WORDS) or maker):
            name, replaced = stand_in, replaced + 1
        if not name or (title == item_id and are_codes and _CODE.fullmatch(name)):
            untitled.add(item_id)
        parts = (_clean(part.strip(" '\"[]")) for cell in categories for part in _unescape(cell).split(separator))
        named = (
            spellings.setdefault(_folded(part), part) for part in parts if part and part.lower() not in _NO_CATEGORY
        )
        kinds = tuple(dict.fromkeys(named))
        attributes = (maker,) if maker and maker not in name else ()
        rest = _further_columns(values or ())
        by_id[item_id] = Item(item_id, name or item_id, kinds, attributes, rest)
    warnings = []
    if replaced:
        warnings.append(
            f"{counted(replaced, 'title')} in {source.path.name} are junk (HTML); "
            "the start of the description stands in, or else the brand."
        )
    if conflicts := merged.filter(pl.col("titles") > 1)["id"].to_list():
        warnings.append(
            f"{counted(len(conflicts), 'item')} with several titles, as {one_line(conflicts[0])}; the first is used."
        )
    titles = Counter(item.title for item in by_id.values()).most_common(1)
    if titles and titles[0][1] > max(3, len(by_id) // 10):
        warnings.append(
            f"{titles[0][1]:,} items share the title {one_line(titles[0][0], 60)!r}, which looks like junk."
        )
    if garbled := next((item.title for item in by_id.values() if _GARBLED.search(item.title)), None):
        warnings.append(
            f"The title {one_line(garbled, 60)!r} in {source.path.name} looks like UTF-8 that was read as another "
            "encoding. If the file is UTF-8, give --encoding utf-8"
        )
    return Items(by_id, untitled, warnings)


def _further_columns(rows: Sequence[Mapping[str, str | None]]) -> Columns:
    """Where an item's rows differ, as with a row for each tag, a column has all of their values."""
    cells = {label: [_plain(row[label] or "") for row in rows] for label in (rows[0] if rows else ())}
    joined = ((label, " | ".join(dict.fromkeys(filter(None, values)))) for label, values in cells.items())
    return tuple((label, text) for label, text in joined if text)


def _category_separator(categories: pl.Series, column: str) -> str:
    """One separator for the whole file, so that "Home, Garden" survives among values split by bars."""
    by_spaces = column.endswith(":token_seq")
    fewest = max(1, categories.str.contains(" ", literal=True).sum() / 2) if by_spaces else 1
    for each in "|;>,":
        if categories.str.contains(each, literal=True).sum() >= fewest and not _only_entities(categories, each):
            return each
    return " " if by_spaces else "|"


def _only_entities(categories: pl.Series, separator: str) -> bool:
    return not categories.str.replace_all(r"&#?\w+;|<[^>]*>", "").str.contains(separator, literal=True).any()


def _folded(category: str) -> str:
    """One key for "Jazz", "JAZZ" and "jazz."."""
    return unicodedata.normalize("NFKC", category).casefold().rstrip(".")


def _unescape(text: str) -> str:
    """Only whole entities: `html.unescape` alone would turn "R&notes" into "R¬es"."""
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


def _flat(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_unescape(text).replace("\x00", "").split()))


def _plain(text: str) -> str:
    return _flat(_TAG.sub(" ", text)) if "<" in text or "&" in text or not text.isprintable() else text


def _clean(text: str | None) -> str:
    if not text or _MARKUP.search(text):
        return ""
    flat = _flat(text)
    return flat if len(flat) <= LONGEST_TITLE else flat[: LONGEST_TITLE - 1] + "…"
