"""The rows of a split as arrays, the same for every backbone."""

from dataclasses import dataclass

import numpy as np

from recflect.learning.clicks.split import Split

RECENT = 10
MOST_CATEGORIES = 4
VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Clicks:
    """Users and items are numbered from 1, and 0 pads. Row 0 of each table by user or item belongs to no one.

    `liked` and `disliked` are each user's latest such items in the knowledge part, so every backbone has what the
    language model saw. `training` and `test` have the columns user, item and label.
    """

    liked: np.ndarray
    disliked: np.ndarray
    categories: np.ndarray
    training: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, split: Split) -> "Clicks":
        data = split.dataset
        number = {item: place for place, item in enumerate(split.items, 1)}
        category = {name: place for place, name in enumerate(data.in_category, 1)}

        def past(side: bool) -> np.ndarray:
            chosen = ([row for row in rows if split.liked(row) == side][-RECENT:] for rows in split.known.values())
            return _padded([[number[data.item_of_row[row]] for row in rows] for rows in chosen], RECENT)

        def table(part: dict[int, list[int]]) -> np.ndarray:
            rows = ((user, row) for user, each in enumerate(part.values(), 1) for row in each)
            return np.array([(user, number[data.item_of_row[row]], split.liked(row)) for user, row in rows])

        named = [[category[name] for name in data.items[item].categories[:MOST_CATEGORIES]] for item in split.items]
        return cls(past(True), past(False), _padded(named, MOST_CATEGORIES), table(split.training), table(split.test))

    def fitting_and_validation(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """When to stop, or how much to regularise, is decided on training rows and never on the test."""
        rows = np.random.default_rng(seed).permutation(self.training)
        cut = max(1, round(VALIDATION_SHARE * len(rows)))
        return rows[cut:], rows[:cut]


@dataclass(frozen=True)
class Vectors:
    """Knowledge: a row for each user and for each item, in their order."""

    users: np.ndarray
    items: np.ndarray


def _padded(lists: list[list[int]], width: int) -> np.ndarray:
    return np.array([each + [0] * (width - len(each)) for each in ([], *lists)])
