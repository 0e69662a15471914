"""Find the log and the item file, and apply what is known of the public data sets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions, Frame
from recflect.core.paths import user_path
from recflect.core.records import Scale
from recflect.data.reading.columns import LOG_ROLES, assign, expecting, listed
from recflect.data.reading.delimited import read_fields
from recflect.data.reading.files import (
    decode,
    opening,
    partitions,
    read_bytes,
    read_table,
    tables_among,
    tidy,
)
from recflect.data.reading.header import unique
from recflect.data.reading.source import LINE, Expected, Source

AMAZON = "Amazon reviews"
_LOG = ("user", "item", "rating", "timestamp")
_ITEM_FILE = re.compile(
    r"(?:^|[_-])(?:meta(?:data)?|items?|movies|products|books|catalog(?:ue)?)[._-]|\.item(?:\.gz)?$|^news\.tsv"
)
_NOT_A_LOG = re.compile(r"(?:tags|links|genome-\w+|users|recommendations|recs)\.")


@dataclass(frozen=True)
class Layout:
    """The tables of a data set. A known layout states its `scale`, the order of its `dates`, and its columns.

    `name` is the layout's, and `title` that of the file or folder.
    """

    name: str
    logs: list[Source]
    items: Source | None = None
    scale: Scale | None = None
    dates: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    item_columns: Mapping[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    title: str = ""


def read_layout(options: DataOptions, mapping: Mapping[str, str], of_items: Mapping[str, str]) -> Layout:
    """`mapping` and `of_items` are what the user says of the columns of the log and of the item file."""
    items = _existing(options.items, "--items") if options.items else None
    expected = expecting(mapping), expecting(of_items, mapping)
    if isinstance(path := _existing(options.data, "--data"), Frame):
        return replace(_tables([path], items, options.encoding, mapping, *expected), title=str(path))
    with opening(path):
        files = tables_among(path.iterdir()) if path.is_dir() else [path]
        names = {file.name.lower().removesuffix(".gz"): file for file in files}
        if "u.data" in names:
            layout = _movielens_100k(names["u.data"], items, options.encoding)
        elif "ratings.dat" in names and b"::" in read_bytes(names["ratings.dat"])[:200]:
            layout = _double_colons(names["ratings.dat"], items, options.encoding)
        elif path.is_dir():
            logs, items, ignored = _sorted_out(path, names, items, options)
            layout = replace(_tables(logs, items, options.encoding, mapping, *expected), ignored=ignored)
        else:
            layout = _tables(files, items, options.encoding, mapping, *expected)
        return replace(layout, title=path.resolve().name)


def _existing(given: str, flag: str) -> Path | Frame:
    if isinstance(given, Frame):
        return given
    with opening(given) as path:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}. Check the path given as {flag}.")
    return path


def _sorted_out(
    folder: Path, names: Mapping[str, Path], items: Path | Frame | None, options: DataOptions
) -> tuple[list[Path], Path | Frame | None, tuple[str, ...]]:
    """A folder's logs, its item file, and the names of the tables that are neither."""
    given = {user_path(each).resolve() for each in (items, options.user_file, options.recommendations) if each}
    nested = partitions(folder)
    parts = [file for file in nested if file.resolve() not in given]
    item_files = [file for name, file in names.items() if _ITEM_FILE.search(name)] if len(names) > 1 or parts else []
    if len(item_files) > 1 and not items:
        raise InputError(
            f"{folder} has several item files: {listed([f.name for f in item_files])}. Choose with --items."
        )
    rest = [file for file in tables_among(folder.iterdir()) if file not in item_files and file.resolve() not in given]
    logs = [file for file in rest if not _NOT_A_LOG.match(file.name.lower())]
    if logs and parts:
        raise InputError(
            f"{folder} holds {logs[0].name}, and also {parts[0].relative_to(folder)}, which may be part of a log. "
            "Give the log's file as --data, or say what the other is with --items, --user-file or --recommendations."
        )
    if parts and (inside := given.intersection(file.resolve() for file in nested)):
        raise InputError(f"{min(inside)} would be read as part of the log in {folder}. Move it out of that folder.")
    logs = [folder] if parts else logs
    if not logs:
        raise InputError(f"{folder} holds no interaction log. Give --data a CSV, TSV, JSON, Parquet or xlsx file.")
    return logs, items or next(iter(item_files), None), tuple(file.name for file in rest if file not in logs)


def _tables(
    logs: Sequence[Path | Frame],
    items: Path | Frame | None,
    encoding: str | None,
    mapping: Mapping[str, str],
    of_log: Expected,
    of_items: Expected,
) -> Layout:
    sources = [read_table(file, encoding, of_log) for file in logs]
    roles = [assign(source, mapping, LOG_ROLES) for source in sources]
    userless = [at for at, columns in enumerate(roles) if "user" not in columns]
    # Beside tables of users, the one table without any describes the items.
    if len(userless) == 1 < len(sources) and not items:
        items = logs[userless[0]]
        del sources[userless[0]], roles[userless[0]]
    if len({(*columns.items(), s.headless and len(s.columns)) for s, columns in zip(sources, roles, strict=True)}) > 1:
        names = listed([source.path.name for source in sources])
        raise InputError(f"The tables in {sources[0].path.parent} differ: {names}. Choose with --data and --items.")
    layout, beside = _recognise(sources)
    if not items and isinstance(logs[0], Path):
        items = next((file for each in beside if (file := _beside(sources[0], each)).exists()), None)
    details = read_table(items, encoding, of_items) if items else None
    return replace(layout, items=details, item_columns=layout.item_columns if details and details.headless else {})


def _beside(log: Source, name: str) -> Path:
    """The path of a log in partitions is its folder."""
    return (log.path if log.path.is_dir() else log.path.parent) / name


def _recognise(logs: list[Source]) -> tuple[Layout, list[str]]:
    """The layout, and the names that its item file may have."""
    log = logs[0]
    columns, file = set(log.columns), log.path.name
    if columns >= {"userId", "movieId", "rating"} and _beside(log, "movies.csv").exists():
        return Layout("MovieLens", logs, scale=Scale(0.5, 5)), ["movies.csv"]
    if columns >= {"reviewerID", "asin", "overall"} or columns >= {"user_id", "parent_asin", "rating"}:
        stem = re.sub(r"^reviews_|(?:_5)?\.jsonl?(?:\.gz)?$", "", file)
        beside = [f"meta_{stem}.{end}" for end in ("json", "json.gz", "jsonl", "jsonl.gz")]
        # Here "title" is the review's headline.
        return Layout(AMAZON, logs, scale=Scale(1, 5), columns={"title": ""}), beside
    if file.endswith(".inter"):
        return Layout("RecBole", logs), [file.removesuffix(".inter") + ".item"]
    shown = log.sample(log.columns[-1]).str.contains(r"^(?:N\d+(?:-[01])? ?)+$")
    if log.headless and len(columns) == 5 and shown.any() and shown.all():
        fields = {"user": "2", "time": "3", "history": "4", "impressions": "5"}
        of_news = {"item": "1", "categories": "2", "title": "4", "description": "5"}
        return Layout("MIND", logs, dates="mdy", columns=fields, item_columns=of_news), ["news.tsv"]
    return Layout(log.form, logs), []


def _fields(path: Path | Frame, encoding: str, separator: str, header: Sequence[str]) -> Source:
    if isinstance(path, Frame):
        return read_table(path, None, expecting({}))
    text = decode(path, read_bytes(path), encoding)
    source = tidy(read_fields(path, text, separator, header, "text"), Expected())
    problem = f"is not followed by {separator!r}. Mend or remove the line."
    source.refuse(header[0], source.frame[header[1]].is_null(), problem)
    return source


def _double_colons(log: Path, items: Path | Frame | None, encoding: str | None) -> Layout:
    """Tell apart three data sets that share their names and separator, but not their scale or encoding."""
    ratings = _fields(log, encoding or "utf-8", "::", _LOG)
    values = ratings.frame["rating"].cast(pl.Float64, strict=False)
    if (values > 5).any() or ratings.frame["item"].str.contains(r"^\d{7,}$").all():
        name, scale, stated = "MovieTweetings", Scale(0, 10), "utf-8"
    elif (values % 1 > 0).any():
        name, scale, stated = "MovieLens 10M", Scale(0.5, 5), "utf-8"
    else:
        name, scale, stated = "MovieLens 1M", Scale(1, 5), "latin-1"
    items = items or log.with_name(log.name.lower().replace("ratings", "movies"))
    return Layout(name, [ratings], _fields(items, encoding or stated, "::", ("item", "title", "genres")), scale)


def _movielens_100k(log: Path, items: Path | Frame | None, encoding: str | None) -> Layout:
    encoding = encoding or "latin-1"
    names = _fields(log.with_name("u.genre"), encoding, "|", ("name", "index")).frame["name"].fill_null("").to_list()
    header = unique(["item", "title", "released", "on video", "url", *names])
    movies = _fields(items or log.with_name("u.item"), encoding, "|", header)
    if not isinstance(items, Frame):
        flags = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in header[5:]]
        genres = pl.concat_str(flags, separator="|", ignore_nulls=True)
        movies = replace(movies, frame=movies.frame.select(LINE, *header[:2], genres=genres))
    return Layout("MovieLens 100K", [_fields(log, encoding, "\t", _LOG)], movies, Scale(1, 5))
