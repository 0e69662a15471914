"""The folds of a split as arrays, the same for every backbone."""

from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse

from recflect.learning.clicks.split import Split

RECENT = 10
MOST_CATEGORIES = 4
MOOD_ROWS, MOODS = 20, 12
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Rows:
    """Ratings with their features. Users, items and categories are numbered from 1, and 0 pads.

    `liked` and `disliked` are the user's latest such items before the rating, oldest first. `mood` grades the share of
    likes among their latest ratings.
    """

    user: np.ndarray
    item: np.ndarray
    categories: np.ndarray
    liked: np.ndarray
    disliked: np.ndarray
    mood: np.ndarray
    label: np.ndarray

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Fold:
    """What one fit learns from and predicts. `new` marks the test rows of the items that it never sees.

    `users`, `items` and `categories` are the sizes of tables with a row for each number.
    """

    training: Rows
    test: Rows
    new: np.ndarray
    users: int
    items: int
    categories: int
    user_id: bool = True

    def fitting_and_validation(self) -> tuple[Rows, Rows]:
        """Set each user's latest training rows aside, to decide when to stop or how much to regularise.

        A random sample would reward a model for learning each sitting by heart, which is no help with later ratings.
        """
        users = self.training.user
        to_come = np.searchsorted(users, users, "right") - np.arange(len(users))
        aside = to_come <= np.round(VALIDATION_SHARE * np.bincount(users)[users])
        if not aside.any():
            aside = np.arange(len(users)) % round(1 / VALIDATION_SHARE) == 0
        return self.training[~aside], self.training[aside]


@dataclass(frozen=True)
class Vectors:
    """Knowledge, with a row for each user's number and each item's. A row of zeros stands for none."""

    users: np.ndarray
    items: np.ndarray


def make_folds(split: Split, count: int, user_id: bool = True) -> list[Fold]:
    """Hold each item of `split.held_out` out of one fold, histories included, and test each late rating in one."""
    data = split.dataset
    new_in = np.full(len(data.items), -1)
    new_in[split.held_out] = np.arange(len(split.held_out)) % count
    new_in = new_in[split.items]
    late_in = np.where(new_in < 0, np.arange(len(new_in)), new_in + 1) % count
    training, testable, folds = split.training, split.testable, []
    for fold in range(count):
        new = new_in == fold
        rows = all_rows(split, new)
        tested = testable & (new | (split.late & (late_in == fold)))
        sizes = len(data.users) + 1, len(data.items) + 1, len(data.in_category) + 1
        folds.append(Fold(rows[training & ~new], rows[tested], new[tested], *sizes, user_id))
    return folds


def all_rows(split: Split, hidden: np.ndarray | None = None) -> Rows:
    """Give every rating its features. The `hidden` ratings are in no history."""
    data, seen = split.dataset, np.ones(len(split.rows), dtype=bool) if hidden is None else ~hidden
    number = {name: place for place, name in enumerate(data.in_category, 1)}
    categories = np.zeros((len(data.items), MOST_CATEGORIES), dtype=int)
    for place, item in enumerate(data.items):
        categories[place, : len(item.categories)] = [number[name] for name in item.categories[:MOST_CATEGORIES]]
    liked, disliked = (_latest(split, seen & (split.labels == label)) for label in (1, 0))
    return Rows(
        split.users + 1, split.items + 1, categories[split.items], liked, disliked, _mood(split, seen), split.labels
    )


def bag(numbers: np.ndarray, width: int) -> sparse.csr_matrix:
    """Encode each row's numbers as shares that add up to 1, leaving out the padding."""
    numbers = numbers[:, None] if numbers.ndim == 1 else numbers
    shares = (numbers > 0) / np.maximum((numbers > 0).sum(axis=1, keepdims=True), 1)
    places = np.repeat(np.arange(len(numbers)), numbers.shape[1]), numbers.ravel()
    return sparse.csr_matrix((shares.ravel(), places), shape=(len(numbers), width))


def _before(split: Split, among: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For each rating, find the user's latest earlier ones `among` those marked, as a range of the marked."""
    end = np.cumsum(among) - among
    return np.maximum(end - most, end[np.searchsorted(split.users, split.users)]), end


def _latest(split: Split, among: np.ndarray) -> np.ndarray:
    start, end = _before(split, among, RECENT)
    places = start[:, None] + np.arange(RECENT)
    numbers = np.append(split.items[among] + 1, 0).astype(np.int32)
    return np.asarray(numbers[np.where(places < end[:, None], places, -1)])


def _mood(split: Split, among: np.ndarray) -> np.ndarray:
    start, end = _before(split, among, MOOD_ROWS)
    likes = np.concatenate(([0], np.cumsum(split.labels[among])))
    return np.asarray(1 + (MOODS - 1) * (likes[end] - likes[start] + 1) // (end - start + 2))
