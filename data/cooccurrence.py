"""How often other users have two items together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

from recflect.core.records import History
from recflect.data.dataset import Dataset

STRETCH_ROWS = 30


class Cooccurrence:
    """Counts among some of a log's users: in their whole histories, and within a stretch of consecutive rows."""

    def __init__(self, dataset: Dataset, users: Sequence[int]) -> None:
        self._index_of = dataset.index_of
        rows, lengths = rows_of(dataset, users), dataset.lengths[users]
        items, owners = dataset.item_of_row[rows], np.repeat(users, lengths)
        place = rows - dataset.offsets[owners]
        self._baskets = [
            _baskets(items, owners, starts, len(dataset.items) + 1)
            for starts in (place == 0, place % STRETCH_ROWS == 0)
        ]

    def counts(self, history: History, owner: int, lenders: Sequence[int] = ()) -> list[np.ndarray]:
        """A table of rows by rows for each kind of count, leaving out the history's owner.

        `lenders` names one more user for each row, who is left out of that row's counts.
        """
        # The user's own perturbation may make an item up. The last row, which is empty, stands for it.
        items, tables = [self._index_of.get(row.item.id, -1) for row in history], []
        for matrix, owners in self._baskets:
            has = matrix[items]
            has.data = has.data * (owners[has.indices] != owner)
            if lenders:
                has.data *= owners[has.indices] != np.repeat(lenders, np.diff(has.indptr))
            tables.append((has @ has.T).toarray().astype(np.float64))
        return tables


def rows_of(dataset: Dataset, users: Sequence[int]) -> np.ndarray:
    return np.concatenate([np.arange(dataset.offsets[user], dataset.offsets[user + 1]) for user in users])


def _baskets(items: np.ndarray, owners: np.ndarray, starts: np.ndarray, size: int) -> tuple[csr_matrix, np.ndarray]:
    """Items by baskets, and each basket's owner. `starts` marks the rows that open a basket."""
    ones = np.ones(len(items), dtype=np.int32)
    matrix = csr_matrix((ones, (items, np.cumsum(starts) - 1)), shape=(size, int(starts.sum())))
    matrix.data[:] = 1
    return matrix, owners[starts]
