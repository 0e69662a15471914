"""What co-occurrence says: the item to recommend, and how well each row fits its history."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from recflect.core.records import Affinity, History, Item
from recflect.data.dataset import Dataset

NEIGHBOURS = 50


class Neighbours:
    """Item-neighbour recommender: each row that the user did not dislike votes for its nearest items."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._index = NearestNeighbors(metric="cosine", algorithm="brute").fit(dataset.matrix)

    def __call__(self, history: History) -> np.ndarray:
        data = self._dataset
        rows = [row for row in history if not data.scale.disliked(row.rating)] or list(history)
        vectors = data.matrix[[data.index_of[row.item.id] for row in rows]]
        distances, neighbours = self._index.kneighbors(vectors, min(NEIGHBOURS, len(data.items)))
        weights = np.array([1.0 if row.rating is None else data.scale.position(row.rating) for row in rows])
        return np.bincount(neighbours.ravel(), ((1 - distances) * weights[:, None]).ravel(), len(data.items)).round(6)


def affinities(dataset: Dataset, owner: int, history: History, item: Item) -> tuple[Affinity, ...]:
    """Cosines among other users. The owner is left out, or their true rows would stand out from injected ones."""
    others, ids = ~(1 << owner), [*(row.item.id for row in history), item.id]
    users = [dataset.users_of(each) & others if each in dataset.index_of else 0 for each in ids]
    together = np.array([[(first & second).bit_count() for second in users] for first in users], dtype=np.float64)
    norms = np.sqrt(np.maximum(together.diagonal(), 1))
    cosines = together / norms / norms[:, None]
    np.fill_diagonal(cosines, 0)
    to_history = cosines[:-1, :-1].sum(axis=1) / max(len(history) - 1, 1)
    pairs = zip(to_history.tolist(), cosines[:-1, -1].tolist(), strict=True)
    return tuple(Affinity(round(a, 4), round(b, 4)) for a, b in pairs)
