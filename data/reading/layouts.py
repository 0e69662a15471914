"""Finding the log and the item file, and what is known of the public data sets."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Scale
from recflect.data.reading.columns import assign, expected_names, listed
from recflect.data.reading.delimited import read_fields
from recflect.data.reading.files import as_utf8, is_table, read_bytes, read_table, tidy
from recflect.data.reading.source import LINE, Source

AMAZON = "Amazon reviews"
_LOG = ("user", "item", "rating", "timestamp")
_ITEM_FILE = re.compile(
    r"(?:^|[_-])(?:meta(?:data)?|items?|movies|products|books|catalog(?:ue)?)[._-]|\.item(?:\.gz)?$"
)
_NOT_A_LOG = re.compile(r"(?:tags|links|genome-\w+|users|recommendations|recs)\.")


@dataclass(frozen=True)
class Layout:
    name: str
    logs: list[Source]
    items: Source | None
    scale: Scale | None = None
    ignored: tuple[str, ...] = ()


def read_layout(path: Path, items_path: Path | None, encoding: str | None, mapping: Mapping[str, str]) -> Layout:
    for each, flag in ((path, "--data"), (items_path, "--items")):
        if each and not each.exists():
            raise InputError(f"There is no file or folder {each}. Check the path given as {flag}.")
    files = sorted(filter(is_table, path.iterdir())) if path.is_dir() else [path]
    names = {file.name.lower().removesuffix(".gz"): file for file in files}
    if "u.data" in names:
        return _movielens_100k(names["u.data"], items_path, encoding)
    if "ratings.dat" in names and b"::" in read_bytes(names["ratings.dat"])[:200]:
        return _double_colons(names["ratings.dat"], items_path, encoding)
    logs, ignored = files, []
    if path.is_dir():
        item_files = [file for name, file in names.items() if _ITEM_FILE.search(name)] if len(files) > 1 else []
        if len(item_files) > 1 and not items_path:
            raise InputError(
                f"{path} has several item files: {listed([f.name for f in item_files])}. Choose with --items."
            )
        items_path = items_path or next(iter(item_files), None)
        rest = [file for file in files if file not in item_files and not (items_path and file.samefile(items_path))]
        logs = [file for file in rest if not _NOT_A_LOG.match(file.name.lower())]
        ignored = [file.name for file in rest if file not in logs]
        if not logs:
            raise InputError(f"{path} holds no interaction log. Give --data a CSV, TSV, JSON, Parquet or xlsx file.")
    expected = expected_names(mapping)
    sources = [read_table(file, encoding, expected) for file in logs]
    if len({tuple(assign(source.path, source.columns, mapping).items()) for source in sources}) > 1:
        raise InputError(
            f"The tables in {path} differ: {listed([f.name for f in logs])}. Choose with --data and --items."
        )
    name, scale, beside = _recognise(sources[0])
    items_path = items_path or next(
        (file for each in beside if (file := sources[0].path.with_name(each)).exists()), None
    )
    return Layout(
        name, sources, read_table(items_path, encoding, expected) if items_path else None, scale, tuple(ignored)
    )


def _recognise(log: Source) -> tuple[str, Scale | None, list[str]]:
    """The layout's name, its rating scale, and the names that its item file may have."""
    columns, file = set(log.columns), log.path.name
    if columns >= {"userId", "movieId", "rating"} and log.path.with_name("movies.csv").exists():
        return "MovieLens", Scale(0.5, 5), ["movies.csv"]
    if columns >= {"reviewerID", "asin", "overall"} or columns >= {"user_id", "parent_asin", "rating"}:
        stem = re.sub(r"^reviews_|(?:_5)?\.jsonl?(?:\.gz)?$", "", file)
        return AMAZON, Scale(1, 5), [f"meta_{stem}.{end}" for end in ("json", "json.gz", "jsonl", "jsonl.gz")]
    if file.endswith(".inter"):
        return "RecBole", None, [file.removesuffix(".inter") + ".item"]
    return log.form, None, []


def _fields(path: Path, encoding: str | None, separator: str, header: tuple[str, ...]) -> Source:
    source = tidy(read_fields(path, as_utf8(path, read_bytes(path), encoding).decode(), separator, header, "text"))
    source.refuse(
        header[0], source.frame[header[1]].is_null(), f"is not followed by {separator!r}. Mend or remove the line."
    )
    return source


def _double_colons(log: Path, items: Path | None, encoding: str | None) -> Layout:
    """MovieTweetings and MovieLens 1M and 10M share their names and separator, but not their scale or encoding."""
    ratings = _fields(log, encoding, "::", _LOG)
    values = ratings.frame["rating"].cast(pl.Float64, strict=False)
    tweetings = bool((values > 5).any() or ratings.frame["item"].str.contains(r"^\d{7,}$").all())
    items = items or log.with_name(log.name.lower().replace("ratings", "movies"))
    header = ("item", "title", "genres")
    try:
        movies = _fields(items, encoding, "::", header)
    except InputError:
        if tweetings or encoding:
            raise
        movies = _fields(items, "latin-1", "::", header)
    if tweetings:
        return Layout("MovieTweetings", [ratings], movies, Scale(0, 10))
    return Layout("MovieLens 1M or 10M", [ratings], movies, Scale(0.5 if (values % 1 > 0).any() else 1, 5))


def _movielens_100k(log: Path, items: Path | None, encoding: str | None) -> Layout:
    genres = _fields(log.with_name("u.genre"), encoding or "latin-1", "|", ("name", "index")).frame["name"].to_list()
    header = ("item", "title", "released", "on video", "url", *genres)
    movies = _fields(items or log.with_name("u.item"), encoding or "latin-1", "|", header)
    flags = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in genres]
    frame = movies.frame.select(LINE, "item", "title", genres=pl.concat_str(flags, separator="|", ignore_nulls=True))
    return Layout("MovieLens 100K", [_fields(log, encoding, "\t", _LOG)], replace(movies, frame=frame), Scale(1, 5))
