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
        scores = np.zeros(len(self._data.items))
        for _, items, terms in self._terms(history):
            scores[items] += terms
        return scores.round(6)

    def shares(self, history: History, items: list[int]) -> np.ndarray:
        shares = np.zeros((len(history), len(items)))
        for row, voted, terms in self._terms(history):
            places = np.minimum(np.searchsorted(voted, items), len(voted) - 1)
            shares[row] = np.where(voted[places] == items, terms[places], 0)
        return np.vstack([shares.sum(axis=0), shares])

    def _terms(self, history: History) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Each voting row, with its items and its term in their scores. If all rows are disliked, all vote."""
        scale, index_of = self._data.scale, self._data.index_of
        voters = [(place, row) for place, row in enumerate(history) if not scale.disliked(row.rating)]
        terms = []
        for place, row in voters or enumerate(history):
            # The user's own perturbation may make an item up.
            if row.item.id in index_of:
                items, weights = self._votes(index_of[row.item.id])
                strength = 1.0 if row.rating is None else scale.position(row.rating)
                terms.append((place, items, weights.astype(np.float64) * strength))
        return terms
