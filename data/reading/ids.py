"""Join two tables whose ids may stand under another name, or be spelled another way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from recflect.core.text import counted, one_line
from recflect.data.reading.columns import key
from recflect.data.reading.source import SAMPLE_ROWS, Source

_ID_NAME = re.compile(r".*(?:id|key|code|no|nr|number|idx|sku|isbn\d*|ean|upc|ref)|column[12]")
_MOST_TRIED = 50


def matches(ids: pl.Series, known: pl.Series) -> pl.DataFrame:
    """Pair each `id` with the `known` one that it is, or is another spelling of. Ids with no pair are left out."""
    ids, known = (each.drop_nulls().unique(maintain_order=True) for each in (ids.alias("id"), known.alias("known")))
    exact = ids.is_in(known.implode())
    pairs = ids.filter(exact).to_frame().with_columns(known="id")
    if exact.all():
        return pairs
    pairs = pl.concat([pairs, _paired(ids.filter(~exact), known, _folded)])
    # As in tt0111161 and 111161. One side must be bare numbers, or users u1, u2 would join items i1, i2.
    if pairs.is_empty() and sorted(len(_prefixes(each)) for each in (ids, known)) == [0, 1]:
        return _paired(ids, known, lambda each: _folded(each.str.replace(r"^\D+", "")))
    return pairs


def respelled(source: Source, pairs: pl.DataFrame) -> list[str]:
    """A warning of the ids that joined under another spelling, if any did."""
    other = pairs.filter(pl.col("id") != pl.col("known"))
    if other.is_empty():
        return []
    one, another = (repr(one_line(each, 40)) for each in other.row(0))
    return [f"{counted(len(other), 'id')} joined {source.path.name} under another spelling, as {one} and {another}."]


def rekeyed(source: Source, column: str, pairs: pl.DataFrame) -> Source:
    """The rows of `source` that are `known`, with `column` spelled as their `id` is."""
    keys = source.frame[column].alias("known").to_frame().with_row_index("row")
    joined = keys.join(pairs, on="known", maintain_order="left")
    return replace(source, frame=source.frame[joined["row"]].with_columns(joined["id"].alias(column)))


def find_key(source: Source, named: str | None, others: Sequence[str], ids: pl.Series) -> tuple[str | None, str | None]:
    """The column of `source` that lists these ids, and a rival: the `named` one if it lost, or one that fits as well.

    A name is believed unless its join mostly fails while another column's holds.
    """
    ids = ids.gather_every(1 + len(ids) // SAMPLE_ROWS)
    fit = {named: len(matches(ids, source.frame[named])) / len(ids)} if named else {}
    poor = not named or fit[named] < 0.5
    for name in others[:_MOST_TRIED]:
        values = source.sample(name)
        is_copy = named and source.frame[name].equals(source.frame[named])
        if values.n_unique() > len(values) / 2 and not is_copy and may_be_ids(source, name, unnamed=poor):
            fit[name] = len(matches(ids, source.frame[name])) / len(ids)
    best = max((name for name in fit if name != named), key=fit.__getitem__, default=None)
    if best is None or fit[best] < 0.5:
        return named, None
    if not named or fit[named] == 0 or (poor and fit[best] >= min(0.9, 3 * fit[named])):
        return best, named
    return named, best if fit[best] >= fit[named] else None


def may_be_ids(source: Source, column: str, unnamed: bool) -> bool:
    """Whether a column is named as ids are. If `unnamed` ones count, any but numbers, which would join by chance."""
    if _ID_NAME.fullmatch(key(column)):
        return True
    return unnamed and (column in source.columns[:2] or not source.sample(column).str.contains(r"^[\d.]{1,4}$").all())


def _folded(ids: pl.Series) -> pl.Series:
    """Undo what spreadsheets and pandas do to ids: case, a final .0, leading zeros, ="…", and an ISBN's hyphens."""
    text = pl.first().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.str.replace(r'^="(.*)"$', "$1").str.replace(r"^'(\d)", "$1").str.replace(r"^(\d+)[.,]0{1,2}$", "$1")
    text = pl.when(text.str.contains(r"^[\d -]{11,}[\dx]$")).then(text.str.replace_all("[ -]", "")).otherwise(text)
    return ids.to_frame().select(text.str.replace(r"^0+(\d)", "$1")).to_series()


def _prefixes(ids: pl.Series) -> list[str | None]:
    """The different texts that stand before the numbers; with None, and so two or more, for ids of another form."""
    found = ids.str.extract(r"^(\D*)\d+$").unique().to_list()
    return [] if found == [""] else found * 2 if None in found else found


def _paired(ids: pl.Series, known: pl.Series, fold: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    left, right = (pl.DataFrame([each, fold(each).alias("key")]) for each in (ids, known))
    return left.join(right.filter(pl.col("key").is_unique()), on="key", maintain_order="left").drop("key")
