"""The user's own recommender: a function from a history to scores by item id."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.printing import users_code
from recflect.core.records import History
from recflect.data.dataset import Dataset


class OwnRecommender:
    def __init__(self, name: str, function: Callable[[History], Any], dataset: Dataset) -> None:
        self._name, self._function, self._data = name, function, dataset

    def scores(self, history: History) -> np.ndarray:
        """Ids that the data set lacks are passed over, unless it lacks them all."""
        data = self._data
        try:
            with users_code():
                given = {str(item): float(score) for item, score in self._function(history).items()}
        except (Exception, SystemExit) as error:
            raise InputError(
                f"The recommender {self._name} failed: {describe_failure(error)}. It should take a history and return "
                "{item id: score}. It also gets perturbed histories, where a rating or a time may be None."
            ) from error
        known = {data.index_of[item]: score for item, score in given.items() if item in data.index_of}
        if given and not known:
            raise InputError(
                f"The recommender {self._name} scores no item of {data.name}. "
                f"It gave ids like {next(iter(given))!r}, and the data has ids like {data.items[0].id!r}."
            )
        if math.inf in known.values():
            raise InputError(f"The recommender {self._name} gave an infinite score. Give a large number in its place.")
        scores = np.full(len(data.items), -np.inf)
        scores[list(known)] = [-np.inf if math.isnan(score) else score for score in known.values()]
        return scores

    def shares(self, history: History, items: list[int]) -> np.ndarray:
        """Leave out one row at a time. The function is never given an empty history."""
        whole = self._finite(history, items)
        rests = (history[:row] + history[row + 1 :] for row in range(len(history)))
        return np.vstack([whole, *(whole - (self._finite(rest, items) if rest else whole) for rest in rests)])

    def _finite(self, history: History, items: list[int]) -> np.ndarray:
        """The items' scores. One that is not on offer, as from a top-ten list, scores a step under all that are."""
        scores = self.scores(history)
        offered = scores[scores > -np.inf]
        floor = offered.min() - (np.ptp(offered) or abs(offered[0]) or 1) / len(offered) if len(offered) else 0
        return np.where(scores[items] > -np.inf, scores[items], floor)
