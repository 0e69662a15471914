"""Read the output of the user's own recommender."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import counted, one_line
from recflect.data.reading.columns import RECOMMENDATION_ROLES, advice, assign, id_column, key, listed
from recflect.data.reading.dropping import matching
from recflect.data.reading.ids import matches, may_be_ids, respelled
from recflect.data.reading.items import Items, read_items
from recflect.data.reading.lists import find_lists, unfold
from recflect.data.reading.log import ONLY_USER, Log
from recflect.data.reading.numbers import read_numbers
from recflect.data.reading.source import Source

FLAG = "--recommendation-columns"
MOST_RECOMMENDERS = 50
_RECOMMENDER = re.compile(r"(?:model|algo(?:rithm)?|recommender|method|system|strategy|variant|run)(?:name|id)?")


@dataclass(frozen=True)
class Recommendations:
    """`ranked` has every item of each user, best first, with ids spelled as the log spells them.

    `split_by` names the column by which the rows of all recommenders but the first were left out, if any were.
    """

    ranked: dict[str, list[str]]
    items: Items
    split_by: str = ""


def read_recommendations(source: Source, mapping: Mapping[str, str], pick: Sequence[str], log: Log) -> Recommendations:
    """Rank each user's rows by their rank, else by their score, else as they stand. `pick` chooses among the rows."""
    for rule in pick:
        if not (picked := matching(source, rule, "--pick")).any():
            raise InputError(f"No row of {source.path} has {rule}. Check --pick.")
        source = source.keeping(picked)
    columns = assign(source, mapping, RECOMMENDATION_ROLES)
    if lists := find_lists(source, columns, mapping, history=False):
        source, columns = unfold(source, columns, lists)
    source, columns = log.with_its_ids(source, columns)
    _find_ids(source, columns, mapping, log)
    if not (item := id_column(columns)):
        cure = advice(source, FLAG, ("user", "item", "rank")[: max(2, len(source.columns))])
        raise InputError(f"{source.path} has no column that looks like the item. {cure}")
    user = source.frame[columns["user"]] if "user" in columns else pl.repeat(ONLY_USER, len(source.frame), eager=True)
    usable, warnings = user.is_not_null() & source.frame[item].is_not_null(), []
    if not usable.any():
        raise InputError(f"{source.path} has no rows with a user and an item. Check the file, and {FLAG}.")
    if not usable.all():
        blank = counted(int((~usable).sum()), "recommendation")
        warnings.append(f"Dropped {blank} with no user or no item: {source.places(~usable)}.")
        source, user = source.keeping(usable), user.filter(usable)

    user, unknown_users = _as_in_log(source, user, log.rows["user"], warnings)
    ids, _ = _as_in_log(source, source.frame[item], log.rows["item"], warnings)
    ids = _by_title(ids, log) if "item" not in columns or columns["item"] == columns.get("title") else ids
    order, how = _order(source, columns)
    rows = pl.DataFrame({"user": user, "item": ids}).with_columns(order=order)
    split_by = (
        "" if any(rule.endswith("=*") for rule in pick) else _several_recommenders(source, columns, rows, warnings)
    )
    if split_by:
        rows = rows.filter(source.frame[split_by].eq_missing(source.frame[split_by].drop_nulls()[0]))
    best_first = pl.col("item").sort_by("order", maintain_order=True, nulls_last=True).unique(maintain_order=True)
    ranked = rows.group_by("user", maintain_order=True).agg(best_first)
    if how is None and len(ranked) < len(rows) and not lists:
        unused = source.unused(columns.values())
        cure = f" If one of {listed(unused)} does, give {FLAG} rank=NAME (lowest first) or score=NAME (highest first)."
        warnings.append(
            f"{source.path.name} has several rows a user and no column known to rank them, so the first is taken "
            f"as the best.{cure if unused else ''}"
        )
    if len(unknown_users):
        share = f"{len(unknown_users):,} of {counted(user.n_unique(), 'user')} in {source.path.name}"
        cure = "" if "user" in columns else f" It has no user column; give {FLAG} user=NAME"
        warnings.append(f"{share} are not in the log, such as {one_line(unknown_users[0], 40)!r}.{cure}")
    described = replace(source, frame=source.frame.with_columns(ids.alias("\x00id")))
    details = {role: name for role, name in columns.items() if name != item or "item" not in columns}
    items = read_items(described, {**details, **_titled(source, columns), "item": "\x00id"}, rows["item"].unique())
    items.warnings.extend(warnings)
    items.reading["recommendations"] = f"column {item!r} of {source.path.name}, {how or 'in file order'}"
    return Recommendations(dict(ranked.iter_rows()), items, split_by)


def unknown_items(recommendations: Recommendations, log: Log, items: Items) -> list[str]:
    """The recommended items that neither the log nor any other file knows."""
    untitled = pl.Series([each for each in recommendations.items.by_id if each in items.untitled], dtype=pl.String)
    return untitled.filter(~untitled.is_in(log.rows["item"].unique().implode())).to_list()


def unjoined(unknown: Sequence[str], recommendations: Recommendations, log: Log, name: str) -> list[str]:
    if not unknown:
        return []
    share = f"{len(unknown):,} of {counted(len(recommendations.items.by_id), 'recommended item')} in {name}"
    return [
        f"{share} don't join the log or an item file, such as {one_line(unknown[0], 40)!r}; the log's ids are like "
        f"{one_line(log.rows['item'][0], 40)!r}. Check the ids, give {FLAG} item=NAME, or add their titles."
    ]


def _titled(source: Source, columns: Mapping[str, str]) -> dict[str, str]:
    """A bare "item" column is the title as well, unless it holds numbers or codes."""
    title = columns.get("title")
    return {"title": title} if title and not source.sample(title).str.contains(r"^\S*\d\S*$").all() else {}


def _find_ids(source: Source, columns: dict[str, str], mapping: Mapping[str, str], log: Log) -> None:
    """Find the user or the item by its values, where no name tells."""
    for role in ("user", "item"):
        if role in columns or role in mapping or (role == "item" and "title" in columns) or source.headless:
            continue
        known = log.rows[role].unique()
        for name in source.unused(columns.values())[:MOST_RECOMMENDERS]:
            values = source.sample(name).unique()
            if may_be_ids(source, name, unnamed=True) and 2 * len(matches(values, known)) > len(values):
                columns[role] = name
                break


def _as_in_log(source: Source, ids: pl.Series, known: pl.Series, warnings: list[str]) -> tuple[pl.Series, pl.Series]:
    """The ids as the log spells them, and those that it lacks."""
    pairs = matches(ids, known)
    warnings += respelled(source, pairs)
    unknown = ids.filter(~ids.is_in(pairs["id"].implode())).unique(maintain_order=True)
    return ids.replace(pairs["id"], pairs["known"]), unknown


def _by_title(ids: pl.Series, log: Log) -> pl.Series:
    """Give an item that is recommended by its title the id that it has in the log."""
    if not log.details or not log.columns.keys() >= {"item", "title"}:
        return ids
    titles = pl.DataFrame({role: log.details.frame[log.columns[role]] for role in ("item", "title")}).drop_nulls()
    titles = titles.unique().filter(pl.col("title").is_unique() & ~pl.col("title").is_in(pl.col("item").implode()))
    return ids.replace(titles["title"], titles["item"])


def _order(source: Source, columns: Mapping[str, str]) -> tuple[pl.Series | pl.Expr, str | None]:
    for role, sign, first in (("rank", 1, "lowest"), ("score", -1, "highest"), ("rating", -1, "highest")):
        if role in columns and source.frame[columns[role]].is_not_null().any():
            numbers = read_numbers(source, columns[role], f"Mend it, or leave the column out with {FLAG} {role}=")
            return numbers * sign, f"{first} {columns[role]!r} first"
    return pl.lit(0), None


def _several_recommenders(source: Source, columns: Mapping[str, str], rows: pl.DataFrame, warnings: list[str]) -> str:
    """The column that names the recommender, if the file holds the lists of several for one user."""
    for name, sure in _recommender_columns(source, columns, rows):
        values = source.frame[name].drop_nulls().unique(maintain_order=True).to_list()
        found = f"{len(values)} recommenders under {name!r}: {listed(values)}"
        if not sure:
            warnings.append(f"{source.path.name} may hold {found}. If so, choose one: --pick {name}={values[0]}")
            break
        warnings.append(f"{source.path.name} holds {found}. The first is used; for another, --pick {name}={values[1]}")
        return name
    else:
        if "rank" in columns and (repeats := len(rows) - rows.n_unique(["user", "order"])):
            warnings.append(
                f"{counted(repeats, 'row')} of {source.path.name} repeat a user's rank. If it holds several lists, "
                "choose one with --pick COLUMN=VALUE"
            )
    return ""


def _recommender_columns(source: Source, columns: Mapping[str, str], rows: pl.DataFrame) -> Iterator[tuple[str, bool]]:
    """Columns that may name a recommender, best first, and whether the name or the repeats make that sure."""
    keys = [["user", "item"], *([["user", "order"]] if "rank" in columns else [])]
    repeated = [each for each in keys if rows.n_unique(each) < len(rows)]
    found, users = [], rows["user"].n_unique()
    for name in source.unused(columns.values())[:MOST_RECOMMENDERS]:
        marked = rows.with_columns(by=source.frame[name])
        count, lists = marked["by"].drop_nulls().n_unique(), marked.n_unique(["user", "by"])
        if not 1 < count <= MOST_RECOMMENDERS or lists == users:
            continue
        named = bool(_RECOMMENDER.fullmatch(key(name)))
        # Each user has a list from most recommenders, where a category or a score comes and goes.
        whole = lists >= 0.9 * users * count
        explains = any(marked.n_unique([*each, "by"]) == len(rows) for each in repeated)
        is_text = marked["by"].cast(pl.Float64, strict=False).is_null().all()
        if (explains and (named or whole)) or (named and whole and "rank" not in columns):
            found.append((not named, count, name, True))
        elif "rank" not in columns and (named or (whole and is_text and users > 1)):
            found.append((True, MOST_RECOMMENDERS + count, name, False))
    return ((name, sure) for _, _, name, sure in sorted(found))
