"""What co-occurrence says: the item to recommend, and how well each row fits its history."""

import numpy as np
from sklearn.preprocessing import normalize

from recflect.core.records import Affinity, History, Item
from recflect.data.additive import Additive, Votes
from recflect.data.dataset import Dataset

NEIGHBOURS = 50


class Neighbours(Additive):
    """Item-neighbour recommender: a row votes for its nearest items by cosine."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset, NEIGHBOURS)
        # scikit-learn's neighbour search would do these two steps again for each query, over the whole log.
        self._by_item = normalize(dataset.matrix)
        self._by_user = self._by_item.T.tocsr()

    def votes(self, item: int) -> Votes:
        distances = np.clip(1 - (self._by_item[item] @ self._by_user).toarray()[0], 0, 2)
        count = min(NEIGHBOURS, len(distances))
        nearest = np.sort(np.argpartition(distances, count - 1)[:count])
        return nearest, 1 - distances[nearest]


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
