"""An interaction log in memory, as columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from recflect.core.records import Catalogue, ColumnNames, Columns, History, Item, Row, Scale
from recflect.core.text import contains_words, counted, one_line

CATALOGUE_LIMIT = 50_000
SHORTEST_HISTORY = 5


@dataclass(frozen=True)
class Dataset:
    """Rows are sorted by user, then time, then file order. User `u` owns rows `offsets[u]:offsets[u + 1]`.

    `recommendations` has all of each user's recommended ids, best first. `columns` has a struct for each row, of the
    log's columns that have no role, and `profiles` one for each user. `private` has the items of the rows that a
    policy took out, by user, and `private_items` those that no other row has, or that are private in any row.
    """

    name: str
    layout: str
    scale: Scale
    users: Sequence[str]
    items: Sequence[Item]
    offsets: np.ndarray
    item_of_row: np.ndarray
    ratings: np.ndarray
    times: np.ndarray
    reviews: pl.Series | None = None
    warnings: tuple[str, ...] = ()
    reading: Mapping[str, str] = field(default_factory=dict)
    recommendations: Mapping[str, Sequence[str]] | None = None
    columns: pl.Series | None = None
    profiles: pl.Series | None = None
    unknown_items: frozenset[str] = frozenset()  # recommended, and in no other file
    split_by: str = ""  # the column that names several recommenders, of which `recommendations` has the first
    private: Mapping[int, Sequence[int]] = field(default_factory=dict)
    private_items: Sequence[int] = ()

    @classmethod
    def build(
        cls,
        name: str,
        layout: str,
        scale: Scale,
        log: pl.DataFrame,
        items: Sequence[Item],
        warnings: Sequence[str] = (),
    ) -> "Dataset":
        """Index a log that `items` covers.

        Its columns are user, item, rating, time and perhaps review, columns, and an order to sort by in place of time.
        """
        items = sorted(items, key=lambda item: item.id)
        users = log["user"].unique(maintain_order=True).to_list()
        rows = log.select(
            pl.col("user").cast(pl.Enum(users)).to_physical().cast(pl.Int32),
            pl.col("item").cast(pl.Enum([item.id for item in items])).to_physical().cast(pl.Int32),
            pl.col("rating", "time").cast(pl.Float64),
            *(name for name in log.columns if name in ("review", "columns", "order")),
        ).sort("user", "order" if "order" in log.columns else "time", maintain_order=True)
        offsets = np.searchsorted(rows["user"].to_numpy(), np.arange(len(users) + 1))
        item, rating, time = (rows[column].to_numpy() for column in ("item", "rating", "time"))
        reviews = rows["review"].fill_null("") if "review" in rows.columns else None
        dataset = cls(name, layout, scale, users, items, offsets, item, rating, time, reviews, tuple(warnings))
        return replace(dataset, columns=rows["columns"].rechunk()) if "columns" in rows.columns else dataset

    def without(self, rows: np.ndarray, items: np.ndarray) -> "Dataset":
        """With the rows and the items that these masks mark as private."""
        kept, private = ~rows, dict[int, list[int]]()
        users = np.searchsorted(self.offsets, np.flatnonzero(rows), "right") - 1
        for user, item in zip(users.tolist(), self.item_of_row[rows].tolist(), strict=True):
            private.setdefault(user, []).append(item)
        reviews, columns = (None if each is None else each.filter(kept) for each in (self.reviews, self.columns))
        only_private = np.setdiff1d(self.item_of_row[rows], self.item_of_row[kept])
        return replace(
            self,
            offsets=np.concatenate([[0], np.cumsum(kept)])[self.offsets],
            item_of_row=self.item_of_row[kept],
            ratings=self.ratings[kept],
            times=self.times[kept],
            reviews=reviews,
            columns=columns,
            private=private,
            private_items=np.union1d(np.flatnonzero(items), only_private).tolist(),
        )

    def private_titles(self, user: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.items[index].title for index in self.private.get(user, ())))

    def summary(self) -> str:
        """How the files were read, in a few lines, for a person to check before anything is spent."""
        rated = int((~np.isnan(self.ratings)).sum())
        counts = [counted(len(self.item_of_row), "row"), counted(len(self.users), "user")]
        counts.append(counted(int(np.count_nonzero(np.bincount(self.item_of_row))), "item"))
        counts.append(f"{rated:,} rated from {self.scale.low:g} to {self.scale.high:g}" if rated else "no ratings")
        example = self.row(self.offsets[(first := self.user_of(0)) + 1] - 1)
        return "\n  ".join(
            [
                f"Read {self.name} ({self.layout}): {', '.join(counts)}.",
                "; ".join(f"{role}: {how.removeprefix('column ')}" for role, how in self.reading.items()),
                f"For example, user {one_line(self.users[first], 40)} last had {one_line(example.item.title, 80)!r} "
                f"{self.scale.show(example.rating)}".rstrip(),
            ]
        )

    def profile(self, user: int) -> Columns:
        """The user's row in the file of users, without their id."""
        return _filled(self.profiles, user)

    def rows_of(self, user: int) -> range:
        return range(self.offsets[user], self.offsets[user + 1])

    def user_of(self, row: int) -> int:
        return int(np.searchsorted(self.offsets, row, "right")) - 1

    def rows_with(self, item: Item) -> np.ndarray:
        order, starts = self._rows_by_item
        index = self.index_of[item.id]
        return order[starts[index] : starts[index + 1]]

    def seen(self, user: int) -> np.ndarray:
        return self.item_of_row[self.offsets[user] : self.offsets[user + 1]]

    def history(self, user: int, window: int) -> History:
        return self.latest(self.rows_of(user), window)

    def latest(self, rows: Sequence[int], window: int, ratings: bool = True) -> History:
        """The latest of these rows, one for each item."""
        latest: dict[int, int] = {}
        for index in reversed(rows):
            latest.setdefault(self.item_of_row[index], index)
            if len(latest) == window:
                break
        history = tuple(self.row(index) for index in reversed(latest.values()))
        return history if ratings else tuple(replace(row, rating=None) for row in history)

    def row(self, index: int) -> Row:
        rating, time = self.ratings[index], self.times[index]
        return Row(
            self.items[self.item_of_row[index]],
            None if np.isnan(rating) else float(rating),
            None if np.isnan(time) else int(time),
            "" if self.reviews is None else self.reviews[int(index)],
            _filled(self.columns, index),
        )

    def columns_like(self, model: Row, history: History, item: Item, withheld: str = "") -> Columns:
        """Columns for a new row of `item` that is to pass for one of `history`, as `model` does.

        What all of the user's rows share, such as a country, is theirs. The rest comes from a real row of the item,
        unless it holds the text `withheld`.
        """
        if not model.columns:
            return ()
        rows = self.rows_with(item)
        donor = _filled(self.columns, rows[(model.time or 0) % len(rows)]) if len(rows) else ()
        real = {name: text for name, text in donor if not contains_words(text, withheld)}
        shared = set(model.columns).intersection(*(row.columns for row in history))
        return tuple((name, text if (name, text) in shared else real.get(name, text)) for name, text in model.columns)

    @cached_property
    def _rows_by_item(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.item_of_row, kind="stable")
        return order, np.searchsorted(self.item_of_row[order], np.arange(len(self.items) + 1))

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {item.id: index for index, item in enumerate(self.items)}

    @cached_property
    def user_index(self) -> dict[str, int]:
        return {user: index for index, user in enumerate(self.users)}

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def matrix(self) -> csr_matrix:
        """Items by users: 1 where the user has the item."""
        ones = np.ones(len(self.item_of_row), dtype=np.float32)
        shape = (len(self.users), len(self.items))
        matrix = csr_matrix((ones, self.item_of_row, self.offsets), shape=shape).T.tocsr()
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix

    @cached_property
    def users_of(self) -> Callable[[str], int]:
        """From an item's id to its users, as the bits of one number: the quickest sets to intersect."""

        @lru_cache(maxsize=1024)
        def bits(item: str) -> int:
            matrix, index, has = self.matrix, self.index_of[item], np.zeros(len(self.users), dtype=bool)
            has[matrix.indices[matrix.indptr[index] : matrix.indptr[index + 1]]] = True
            return int.from_bytes(np.packbits(has, bitorder="little").tobytes(), "little")

        return bits

    @cached_property
    def popularity(self) -> np.ndarray:
        return np.diff(np.asarray(self.matrix.indptr))

    @cached_property
    def in_category(self) -> dict[str, np.ndarray]:
        members: dict[str, list[int]] = {}
        for index, item in enumerate(self.items):
            for category in item.categories:
                members.setdefault(category, []).append(index)
        return {category: np.array(members[category]) for category in sorted(members)}

    @cached_property
    def column_names(self) -> ColumnNames:
        of_items = tuple(dict.fromkeys(name for item in self.items for name, _ in item.columns))
        of_rows, of_users = (
            () if each is None else tuple(each.struct.fields) for each in (self.columns, self.profiles)
        )
        return ColumnNames(of_items, of_rows, of_users)

    def catalogue(self) -> Catalogue:
        best_known = np.argsort(-self.popularity, kind="stable")[:CATALOGUE_LIMIT]
        public = best_known[~np.isin(best_known, self.private_items)]
        return Catalogue(tuple(self.items[index].title for index in public), tuple(self.in_category))


def _filled(structs: pl.Series | None, index: int) -> Columns:
    values = None if structs is None else structs[int(index)]
    texts = ((name, " ".join(value.replace("\x00", "").split())) for name, value in (values or {}).items() if value)
    return tuple((name, text) for name, text in texts if text)
