"""EASE (Steck, 2019): a ridge regression of each item on all the others."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_matrix

from recflect.data.additive import Additive, Votes
from recflect.data.dataset import Dataset

RIDGE = 500.0
LARGEST_SIDE = 5_000
_CHUNK = 2_000


class Ease(Additive):
    """With X the users by the items and H = (X'X + ridge)^-1 X'X, item i's weight for item j is H_ij / (1 - H_jj).

    H is also X'(XX' + ridge)^-1 X, so the matrix to invert has a row for each item or for each user, whichever are
    fewer. Where both number over `LARGEST_SIDE`, only that many items take part: the most popular.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._items = np.flatnonzero(dataset.popularity)
        self._by_user = len(dataset.users) <= min(len(self._items), LARGEST_SIDE)
        if not self._by_user:
            self._items = np.sort(np.argsort(-dataset.popularity, kind="stable")[:LARGEST_SIDE])
        super().__init__(dataset, len(self._items))
        self._matrix = matrix = dataset.matrix[self._items]
        self._inverse = _ridge_inverse(matrix.T.tocsr() if self._by_user else matrix)
        if self._by_user:
            chunks = (matrix[start : start + _CHUNK] for start in range(0, len(self._items), _CHUNK))
            self._slack = 1 - np.concatenate([each.multiply(each @ self._inverse).sum(axis=1).A1 for each in chunks])
        else:
            self._slack = RIDGE * self._inverse.diagonal()

    def votes(self, item: int) -> Votes:
        place = int(np.searchsorted(self._items, item))
        if place == len(self._items) or self._items[place] != item:
            return np.array([item]), np.zeros(1)
        if self._by_user:
            weights = self._matrix @ (self._matrix[place] @ self._inverse)[0] / self._slack
        else:
            weights = -RIDGE * self._inverse[place] / self._slack
        weights[place] = 0
        return self._items, weights.astype(np.float32)


def _ridge_inverse(matrix: csr_matrix) -> np.ndarray:
    gram = (matrix @ matrix.T).toarray().astype(np.float64)
    gram[np.diag_indices_from(gram)] += RIDGE
    return np.ascontiguousarray(inv(gram, overwrite_a=True, check_finite=False))
