"""Read typed tables: Parquet files, and pandas or Polars frames. Neither pandas nor pyarrow is imported."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from recflect.core.errors import InputError
from recflect.data.reading.columns import USUAL_NAMES, key
from recflect.data.reading.documents import BULKY, read_records
from recflect.data.reading.header import unique
from recflect.data.reading.limits import DEEPEST_NESTING, check_shape, check_size
from recflect.data.reading.source import LINE, Expected, Source

LONGEST_BINARY_ID = 64
_FRAME = "data frame"
# What a column of numbers that is all one value may unpack to, for each byte of the file.
_CELLS_A_BYTE, _FREE_CELLS = 100, 20_000_000


def read_parquet(path: Path, data: bytes, expected: Expected) -> Source:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        check_shape(path, rows, columns)
        check_shape(path, rows, columns, max(_FREE_CELLS, _CELLS_A_BYTE * len(data)))
        frame = scan.collect()
        # Rows that share a value share its memory, until they are worked on.
        sizes = frame.select(pl.selectors.string().str.len_bytes().cast(pl.Int64).sum())
        check_size(path, sum(column.item() for column in sizes), 10 * len(data))
        return _from_polars(path, frame, "Parquet", expected)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Write or copy it again.") from None


def read_frame(path: Path, frame: Any, expected: Expected) -> Source:
    """Read a pandas or Polars frame, or a list of dicts. `path` is only its name in messages."""
    if isinstance(frame, list):
        return read_records(path, enumerate(frame, 1), "list of dicts", "row", expected)
    try:
        if isinstance(frame, pl.DataFrame | pl.LazyFrame):
            return _from_polars(path, frame.lazy().collect(), _FRAME, expected)
        return _from_pandas(path, frame, expected)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Can't read {path}: {error}") from None


def _from_pandas(path: Path, frame: Any, expected: Expected) -> Source:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    check_shape(path, *frame.shape)
    columns = []
    for place, name in enumerate(unique([str(name) for name in frame.columns]) if frame.shape[1] else ()):
        column = frame.iloc[:, place]
        if column.dtype.kind == "M" and column.dt.tz is not None:
            column = column.dt.tz_convert(None)
        values = column.to_numpy()
        if values.dtype.kind in "biuf" and not (column.dtype.kind in "iu" and column.hasnans):
            columns.append(pl.Series(name, values))
        elif values.dtype.kind == "M":
            columns.append(pl.Series(name, values.astype("datetime64[us]")))
        else:
            cells = column.astype(object).where(column.notna(), None).tolist()
            columns.append(_from_objects(name, cells))
    return _from_polars(path, pl.DataFrame(columns), _FRAME, expected)


def _from_objects(name: str, cells: list[Any]) -> pl.Series:
    if all(cell is None or (type(cell) is str and (cell.isascii() or cell.isprintable())) for cell in cells):
        return pl.Series(name, cells, pl.String)
    if all(cell is None or type(cell) is bytes for cell in cells):
        return pl.Series(name, cells, pl.Binary)
    return pl.Series(name, [cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells], pl.Object)


def _from_polars(path: Path, frame: pl.DataFrame, form: str, expected: Expected) -> Source:
    check_shape(path, *frame.shape)
    frame.columns = unique(frame.columns) if frame.width else []
    names_items = any(key(name) in (*USUAL_NAMES["item"], *USUAL_NAMES["title"]) for name in frame.columns)
    if expected.nested or (not names_items and any(map(_holds_rows, frame))):
        return read_records(path, enumerate(frame.iter_rows(named=True), 1), form, "row", expected)
    texts: list[pl.Series] = []
    lists: set[str] = set()
    for column in (leaf for each in frame for leaf in _leaves(each, 0)):
        if column.dtype == pl.Object or _holds_rows(column):
            cells = enumerate(({column.name: cell} for cell in column), 1)
            inner = read_records(path, cells, form, "row", Expected(nested=("",)))
            texts += inner.frame.drop(LINE).get_columns()
            lists |= inner.lists
        elif (text := _as_text(column)) is not None:
            texts.append(text)
            lists |= {column.name} if column.dtype.is_nested() else set()
    named = [text.alias(name) for name, text in zip(unique([text.name for text in texts]), texts, strict=False)]
    read = {text.name.partition(".")[0] for text in texts} | {text.name for text in texts}
    left_out = tuple(name for name in frame.columns if name not in read)
    whole = pl.DataFrame(named).with_row_index(LINE, 1)
    return Source(path, whole, form, "row", lists=frozenset(lists), left_out=left_out)


def _holds_rows(column: pl.Series) -> bool:
    kind = column.dtype
    if kind == pl.Object:
        return any(isinstance(cell, list) and cell and isinstance(cell[0], dict) for cell in column.head(100))
    return isinstance(kind, pl.List | pl.Array) and kind.inner.is_nested()


def _leaves(column: pl.Series, depth: int) -> list[pl.Series]:
    """The fields of a struct, named as in item.id; or the column itself."""
    if column.name in BULKY and column.dtype.is_nested():
        return []
    if column.dtype != pl.Struct or depth == DEEPEST_NESTING:
        return [column]
    fields = (field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest())
    return [leaf for field in fields for leaf in _leaves(field, depth + 1)]


def _as_text(column: pl.Series) -> pl.Series | None:
    kind = column.dtype
    if isinstance(kind, pl.List | pl.Array):
        return column.cast(pl.List(pl.String)).list.join("|")
    if isinstance(kind, pl.Datetime):
        utc = column.dt.convert_time_zone("UTC") if kind.time_zone else column
        return utc.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("Z" if kind.time_zone else ""))
    if kind.is_float():
        # pandas turns a column of whole-number ids into floats as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind == pl.Binary:
        return _from_bytes(column)
    if kind == pl.Duration:
        return column.dt.total_seconds().cast(pl.String)
    return None if kind.is_nested() else column.cast(pl.String)


def _from_bytes(column: pl.Series) -> pl.Series | None:
    """Text, or an id such as a UUID. None for what is longer than an id, as a picture is."""
    with suppress(pl.exceptions.PolarsError):
        if not (text := column.cast(pl.String)).str.contains(r"[\x00-\x08\x0e-\x1f]").any():
            return text
    if (column.bin.size() > LONGEST_BINARY_ID).any():
        return None
    return column.bin.encode("hex").str.replace(r"^(.{8})(.{4})(.{4})(.{4})(.{12})$", "$1-$2-$3-$4-$5")
