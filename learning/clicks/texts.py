"""Tables of knowledge: writing one for `--export`, and reading that or any other for `--texts`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions
from recflect.core.text import counted, one_line
from recflect.data.dataset import Dataset
from recflect.data.reading.columns import candidates, expecting, key, listed, parse_mapping
from recflect.data.reading.files import read_table
from recflect.data.reading.ids import matches, respelled
from recflect.data.reading.source import Source
from recflect.learning.clicks.controls import CONTROLS
from recflect.learning.clicks.knowledge import NONE, SUBJECTS, TITLES, WRITTEN, Piece
from recflect.learning.clicks.split import Coverage

TEXT_NAMES = ("text", "tag", "tags", "description", "summary", "plot", "overview", "review", "reviewtext")
VECTOR_NAMES = ("vector", "embedding")
MOST_KINDS = 8


@dataclass(frozen=True)
class Texts:
    """What a table holds of the log's users and items. `summary` says how its columns were read."""

    pieces: list[Piece]
    coverage: Coverage
    summary: str
    warnings: list[str]


def export(pieces: Sequence[Piece], file: str) -> None:
    frame = pl.DataFrame(
        {
            "subject": [each.subject for each in pieces],
            "id": [each.id for each in pieces],
            "knowledge": [each.knowledge for each in pieces],
            "generated": [each.knowledge in WRITTEN for each in pieces],
            "text": ["\n".join(each.texts) for each in pieces],
            "vector": pl.Series(
                [None if e.vector is None else e.vector.tolist() for e in pieces], dtype=pl.List(pl.Float32)
            ),
            "written_by": pl.Series([list(each.authors) for each in pieces], dtype=pl.List(pl.String)),
        }
    )
    try:
        with Path(file).open("xb") as out:
            frame.write_parquet(out)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}. Name a new file.") from None


def read_texts(file: str, dataset: Dataset, settings: DataOptions, subjects: Sequence[str]) -> Texts:
    """Read the texts or vectors of these `subjects`. Several rows of one user or item make one piece."""
    mapping = parse_mapping(settings.columns)
    expected = expecting({}, mapping)
    usual = {*expected.usual, *TEXT_NAMES, *VECTOR_NAMES, "subject", "knowledge"}
    source = read_table(file, settings.encoding, replace(expected, usual=usual))
    columns = _columns(source, mapping)
    known = {"user": pl.Series(dataset.users), "item": pl.Series([item.id for item in dataset.items])}
    rows, warnings = _rows(source, columns, known["user"])
    joined = []
    for subject in subjects:
        own = rows.filter(pl.col("subject") == subject)
        pairs = matches(own["id"], known[subject])
        joined.append(own.join(pairs, on="id", maintain_order="left"))
        warnings += respelled(source, pairs)
        if strays := own["id"].n_unique() - len(pairs):
            warnings.append(f"Left out {counted(strays, subject)} of {source.path.name} that the log does not have.")
    groups = pl.concat(joined).group_by("subject", "known", "knowledge", maintain_order=True)
    pieces = [_piece(*row) for row in groups.agg(pl.col("text", "vector", "authors").drop_nulls()).iter_rows()]
    own_pieces = [each for each in pieces if each.knowledge != TITLES]
    if not any(each.texts or each.vector is not None for each in own_pieces):
        example = one_line(known[subjects[-1]][0], 40)
        raise InputError(
            f"{source.path} has no text of any {' or '.join(subjects)} in {dataset.name}. "
            f"The ids under {columns['id']!r} should be the log's, such as {example!r}."
        )
    users, items = (
        list(dict.fromkeys(index[each.id] for each in own_pieces if each.subject == subject))
        for subject, index in (("user", dataset.user_index), ("item", dataset.index_of))
    )
    authored = {(dataset.user_index[user], dataset.index_of[each.id]) for each in own_pieces for user in each.authors}
    roles = "; ".join(f"{role}: {name!r}" for role, name in columns.items() if role not in SUBJECTS)
    summary = f"Read {source.path.name}: {counted(len(users), 'user')}, {counted(len(items), 'item')}. {roles}"
    return Texts(pieces, Coverage(users, items, authored), summary, warnings)


def _columns(source: Source, mapping: Mapping[str, str]) -> dict[str, str]:
    """Find the column of each role. The `id` column stands under "user" or "item" too, if it holds only those."""

    def named(*names: str) -> str | None:
        return next((column for name in names for column in source.columns if key(column) == name), None)

    user, item = (next(iter(candidates(role, source.columns, mapping)), None) for role in SUBJECTS)
    found = {"text": named(*TEXT_NAMES), "vector": named(*VECTOR_NAMES), "author": named("writtenby")}
    if named("subject") and named("id") and not item:
        found |= {"subject": named("subject"), "id": named("id")}
    elif item := item or named("item") or (None if user else named("id")):
        found |= {"id": item, "item": item, "author": found["author"] or user}
    else:
        found |= {"id": user, "user": user, "author": None}
    found["knowledge" if found["text"] or found["vector"] else "text"] = named("knowledge")
    if not found["id"] or not (found["text"] or found["vector"]):
        raise InputError(
            f"{source.path} needs a column named item or user, and one named text or vector. "
            f"Its columns are: {listed(source.columns)}. Rename them, or add a header."
        )
    return {role: name for role, name in found.items() if name}


def _rows(source: Source, columns: Mapping[str, str], users: pl.Series) -> tuple[pl.DataFrame, list[str]]:
    """Put the table in one shape. Returns it, and warnings."""

    def column(role: str, otherwise: str | None = None) -> pl.Series:
        if role in columns:
            return source.frame[columns[role]]
        return pl.repeat(otherwise, len(source.frame), dtype=pl.String, eager=True)

    subject = column("subject", "user" if "user" in columns else "item").str.to_lowercase()
    if "subject" in columns:
        source.refuse(columns["subject"], ~subject.is_in(SUBJECTS).fill_null(False), "should be user or item.")
    stem, taken = source.path.name.partition(".")[0], (NONE, *CONTROLS)
    plain = stem if stem.isidentifier() and stem not in (*taken, TITLES) else "texts"
    kinds = column("knowledge").fill_null(plain)
    if "knowledge" in columns:
        source.refuse(columns["knowledge"], kinds.is_in(taken), "is the name of a baseline. Choose another.")
        too_many = kinds.is_first_distinct().cum_sum() > MOST_KINDS
        source.refuse(columns["knowledge"], too_many, f"is one kind more than {MOST_KINDS}. Texts go under 'text'.")
    authors = column("author")
    lists = (
        authors.str.split("|")
        if columns.get("author") in source.lists
        else authors.to_frame().select(pl.concat_list(pl.first())).to_series()
    )
    spelled = dict(matches(lists.explode(), users).iter_rows())
    logged = [[spelled[name] for name in each or () if name in spelled] for each in lists.to_list()]
    rows = pl.DataFrame(
        {"subject": subject, "id": column("id"), "knowledge": kinds, "text": column("text")}
        | {"vector": _vectors(source, columns, subject + kinds) if "vector" in columns else column("vector")}
        | {"authors": pl.Series(logged, dtype=pl.List(pl.String))}
    )
    warnings = []
    if (blank := rows["id"].is_null()).any():
        warnings.append(f"Dropped {counted(int(blank.sum()), 'row')} with no id: {source.places(blank)}.")
    if authors.count() and not spelled:
        warnings.append(f"No one under {columns['author']!r} is a user of the log, so no rating is set aside.")
    return rows.filter(~blank), warnings


def _vectors(source: Source, columns: Mapping[str, str], kinds: pl.Series) -> pl.Series:
    name = columns["vector"]
    cells = source.frame[name]
    vectors = cells.str.extract_all(r"[^\s\[\](),|]+").cast(pl.List(pl.Float32), strict=False)
    finite = vectors.list.eval(pl.element().is_finite().fill_null(False)).list.all() & (vectors.list.len() > 0)
    source.refuse(name, ~finite.fill_null(True), "should be a list of numbers, as in [0.1, -0.2].")
    has_text = source.frame[columns["text"]].is_not_null() if "text" in columns else cells.is_not_null()
    frame = pl.DataFrame({"kind": kinds, "length": vectors.list.len(), "filled": has_text | cells.is_not_null()})
    usual = pl.col("length").drop_nulls().first().over("kind")
    odd = frame.select(pl.col("filled") & usual.ne_missing(pl.col("length"))).to_series()
    source.refuse(name, odd, "is not as long as the first vector of its kind. Give every text one, or none.")
    return vectors


def _piece(
    subject: str, name: str, kind: str, texts: list[str], vectors: list[list[float]], authors: list[list[str]]
) -> Piece:
    vector = np.array(vectors, dtype=np.float32).mean(axis=0) if vectors else None
    writers = dict.fromkeys(user for each in authors for user in each) if subject == "item" else ()
    return Piece(subject, name, kind, tuple(texts), vector, tuple(writers))
