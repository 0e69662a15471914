"""An interaction log in memory, as columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from recflect.core.records import Catalogue, ColumnNames, History, Item, Row, Scale

CATALOGUE_LIMIT = 50_000
SHORTEST_HISTORY = 5


@dataclass(frozen=True)
class Dataset:
    """Rows are sorted by user, then time, then file order. User `u` owns rows `offsets[u]:offsets[u + 1]`."""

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
        """`log` has the columns user, item, rating, time and perhaps review, in file order; `items` covers it."""
        items = sorted(items, key=lambda item: item.id)
        users = log["user"].unique(maintain_order=True).to_list()
        rows = log.select(
            pl.col("user").cast(pl.Enum(users)).to_physical().cast(pl.Int32),
            pl.col("item").cast(pl.Enum([item.id for item in items])).to_physical().cast(pl.Int32),
            pl.col("rating", "time").cast(pl.Float64),
            *(name for name in log.columns if name == "review"),
        ).sort("user", "time", maintain_order=True)
        offsets = np.searchsorted(rows["user"].to_numpy(), np.arange(len(users) + 1))
        item, rating, time = (rows[column].to_numpy() for column in ("item", "rating", "time"))
        reviews = rows["review"].fill_null("") if "review" in rows.columns else None
        return cls(name, layout, scale, users, items, offsets, item, rating, time, reviews, tuple(warnings))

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
        )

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
        return ColumnNames(tuple(dict.fromkeys(name for item in self.items for name, _ in item.columns)))

    def catalogue(self) -> Catalogue:
        best_known = np.argsort(-self.popularity, kind="stable")[:CATALOGUE_LIMIT]
        return Catalogue(tuple(self.items[index].title for index in best_known), tuple(self.in_category))
