"""Where a perturbation gets its random choices and its new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recflect.core.records import History, Item, Row, top_categories
from recflect.core.text import contains_words
from recflect.data.dataset import Dataset

BORROWED_AMONG = 50


class NotApplicable(Exception):
    """The perturbation can't change this history. The message says why."""


@dataclass(frozen=True)
class Sampler:
    """A perturbation's source of chance and of new rows.

    `allowed` marks the items that the user has not seen, less the recommended one.
    No new row's review holds the text `withheld`.
    """

    dataset: Dataset
    allowed: np.ndarray
    rng: np.random.Generator
    withheld: str = ""

    def draw(self, count: int, among: np.ndarray | None = None) -> list[Item]:
        """Up to `count` items that the user has not seen, the popular ones more often."""
        candidates = np.flatnonzero(self.allowed if among is None else among)
        if not len(candidates):
            raise NotApplicable("the catalogue has no unseen item of the kind needed")
        weights = self.dataset.popularity[candidates].astype(float)
        chosen = self.rng.choice(candidates, min(count, len(candidates)), replace=False, p=weights / weights.sum())
        return [self.dataset.items[index] for index in chosen]

    def other_categories(self, history: History) -> dict[str, np.ndarray]:
        """For each category, its allowed items that have neither of the user's top two."""
        top = top_categories(history)
        if not top:
            raise NotApplicable("the history has no categories")
        other = self.allowed.copy()
        for category in top:
            other[self.dataset.in_category[category]] = False
        shelves = {name: members[other[members]] for name, members in self.dataset.in_category.items()}
        if not any(len(shelf) for shelf in shelves.values()):
            raise NotApplicable("no unseen item lies outside the user's top two categories")
        return {name: shelf for name, shelf in shelves.items() if len(shelf)}

    def pick(self, count: int, among: Sequence[int]) -> list[int]:
        """Up to `count` of these numbers, in order."""
        return sorted(int(index) for index in self.rng.choice(among, min(count, len(among)), replace=False))

    def row_like(self, history: History, item: Item, time: int | None = None) -> Row:
        """A row for this item that does not stand out: it has a real row's columns, and another user's review."""
        model = history[self.rng.integers(len(history))]
        rows = self.rng.permutation(self.dataset.rows_with(item))[:BORROWED_AMONG] if model.review else ()
        real = [
            row for row in map(self.dataset.row, rows) if row.review and not contains_words(row.review, self.withheld)
        ]
        columns = self.dataset.columns_like(model, history, item, self.withheld)
        if not real:
            return Row(item, model.rating, time, columns=columns)
        nearest = min(real, key=lambda row: abs((row.rating or 0) - (model.rating or 0)))
        return Row(item, None if model.rating is None else nearest.rating, time, nearest.review, columns)
