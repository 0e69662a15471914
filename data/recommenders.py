"""The registry of recommenders, and the choice of the item to explain."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.options.cases import NEIGHBOURS
from recflect.core.printing import users_code
from recflect.core.records import History, Item
from recflect.core.registry import Registry
from recflect.data.dataset import Dataset
from recflect.data.neighbours import Neighbours

# From a history to a score for each item of the data set, in its order. Minus infinity is "not on offer".
Scorer = Callable[[History], np.ndarray]


def _adapt(name: str, given: Any, fitted: bool = False) -> Callable[[Dataset], Scorer]:
    """`given` goes from a history to scores by item id; or, if `fitted`, from the data set to a `Scorer`."""
    return given if fitted else lambda dataset: partial(_scores_by_id, name, given, dataset)


RECOMMENDERS: Registry[Callable[[Dataset], Scorer]] = Registry("recommender", _adapt)
RECOMMENDERS.register(NEIGHBOURS, fitted=True)(Neighbours)


class Recommender:
    def __init__(self, dataset: Dataset, reference: str = NEIGHBOURS) -> None:
        self._data = dataset
        self._score = RECOMMENDERS.resolve(reference)(dataset)

    def recommend(self, user: int, history: History) -> Item | None:
        """The best-scored item that the user has not seen, if there is one. The more popular wins a tie."""
        data, scores = self._data, self._score(history)
        scores[data.seen(user)] = -np.inf
        # A namesake of a row could not be told from it in a text.
        taken = {row.item.name for row in history}
        for index in map(int, np.lexsort((-data.popularity, -scores))):
            if scores[index] > -np.inf and data.items[index].name not in taken:
                return data.items[index]
        return None


def _scores_by_id(name: str, function: Callable[[History], Any], dataset: Dataset, history: History) -> np.ndarray:
    """Ids that the data set lacks are passed over, unless it lacks them all."""
    try:
        with users_code():
            given = {str(item): float(score) for item, score in function(history).items()}
    except (Exception, SystemExit) as error:
        cause = describe_failure(error)
        raise InputError(
            f"The recommender {name} failed: {cause}. It should take a history and return {{item id: score}}."
        ) from error
    known = {dataset.index_of[item]: score for item, score in given.items() if item in dataset.index_of}
    if given and not known:
        raise InputError(
            f"The recommender {name} scores no item of {dataset.name}. "
            f"It gave ids like {next(iter(given))!r}, and the data has ids like {dataset.items[0].id!r}."
        )
    scores = np.full(len(dataset.items), -np.inf)
    scores[list(known)] = [-np.inf if math.isnan(score) else score for score in known.values()]
    return scores
