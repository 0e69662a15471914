"""The registry of recommenders: the item to explain, and what each row of a history did for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol

import numpy as np

from recflect.core.options.cases import NEIGHBOURS
from recflect.core.records import RIVALS, History, Item
from recflect.core.registry import Registry
from recflect.data.dataset import Dataset
from recflect.data.ease import Ease
from recflect.data.neighbours import Neighbours
from recflect.data.own_recommender import OwnRecommender


class Scorer(Protocol):
    def scores(self, history: History) -> np.ndarray:
        """A score for each item of the data set, in its order. Minus infinity is "not on offer"."""

    def shares(self, history: History, items: list[int]) -> np.ndarray:
        """A column for each item: its score, and then how much of that it loses without each row."""


def _adapt(name: str, given: Any, fitted: bool = False) -> Callable[[Dataset], Scorer]:
    """`given` goes from a history to scores by item id; or, if `fitted`, from the data set to a `Scorer`."""
    return given if fitted else partial(OwnRecommender, name, given)


RECOMMENDERS: Registry[Callable[[Dataset], Scorer]] = Registry("recommender", _adapt)
RECOMMENDERS.register(NEIGHBOURS, fitted=True)(Neighbours)
RECOMMENDERS.register("ease", fitted=True)(Ease)


@dataclass(frozen=True)
class Attribution:
    """`best` is the item that a history would be recommended.

    `table` is `Scorer.shares` for the item to explain, and then for its rivals: the other items that score highest.
    """

    best: Item | None
    table: np.ndarray


class Recommender:
    def __init__(self, dataset: Dataset, reference: str = NEIGHBOURS) -> None:
        self._data = dataset
        self._scorer = RECOMMENDERS.resolve(reference)(dataset)

    def recommend(self, user: int, history: History) -> Item | None:
        """The best-scored item that the user has not seen, if there is one."""
        return next((self._data.items[index] for index in self._ranked(user, history)), None)

    def attribute(self, user: int, history: History, item: Item) -> Attribution:
        index, top = self._data.index_of[item.id], list(islice(self._ranked(user, history), RIVALS + 1))
        rivals = [each for each in top if each != index][:RIVALS]
        return Attribution(self._data.items[top[0]] if top else None, self._scorer.shares(history, [index, *rivals]))

    def _ranked(self, user: int, history: History) -> Iterator[int]:
        """The items on offer, best first. The more popular wins a tie."""
        data, scores = self._data, self._scorer.scores(history)
        scores[data.seen(user)] = scores[[*data.private.get(user, ()), *data.private_items]] = -np.inf
        # A namesake of a row could not be told from it in a text.
        taken = {row.item.name for row in history}
        for group in (scores > 0, (scores <= 0) & (scores > -np.inf)):  # most score 0, and need seldom be sorted
            among = np.flatnonzero(group)
            order = among[np.lexsort((-data.popularity[among], -scores[among]))]
            yield from (index for index in order.tolist() if data.items[index].name not in taken)
