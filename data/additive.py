"""Recommenders whose score is a sum with a term for each row, so that a row's share of it is exact."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np

from recflect.core.records import History
from recflect.data.dataset import Dataset

REMEMBERED_BYTES = 200_000_000

Votes = tuple[np.ndarray, np.ndarray]  # some items of the data set, in its order, and a weight for each


class Additive(ABC):
    """Each row that the user did not dislike votes for items, more strongly the higher its rating."""

    def __init__(self, dataset: Dataset, votes_an_item: int) -> None:
        self._data = dataset
        self._votes = lru_cache(maxsize=max(64, REMEMBERED_BYTES // (12 * votes_an_item + 400)))(self.votes)

    @abstractmethod
    def votes(self, item: int) -> Votes: ...

    def scores(self, history: History) -> np.ndarray:
        _, voted, terms = self._terms(history)
        return np.bincount(voted, terms, len(self._data.items)).astype(np.float64).round(6)

    def shares(self, history: History, items: list[int]) -> np.ndarray:
        rows, voted, terms = self._terms(history)
        column_of = np.full(len(self._data.items), -1)  # the last column takes the votes for all other items
        column_of[items] = np.arange(len(items))
        shares = np.zeros((len(history), len(items) + 1))
        shares[rows, column_of[voted]] = terms
        return np.vstack([shares.sum(axis=0), shares])[:, :-1]

    def _terms(self, history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each vote: its row, its item, and its term in that item's score. If all rows are disliked, all vote."""
        scale, index_of = self._data.scale, self._data.index_of
        voters = [(place, row) for place, row in enumerate(history) if not scale.disliked(row.rating)]
        # The user's own perturbation may make an item up.
        voters = [(place, row) for place, row in voters or enumerate(history) if row.item.id in index_of]
        if not voters:
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        items, weights = zip(*(self._votes(index_of[row.item.id]) for _, row in voters), strict=True)
        strengths = [1.0 if row.rating is None else scale.position(row.rating) for _, row in voters]
        counts = list(map(len, items))
        terms = np.concatenate(weights) * np.repeat(strengths, counts)
        return np.repeat([place for place, _ in voters], counts), np.concatenate(items), terms
