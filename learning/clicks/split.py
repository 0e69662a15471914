"""Which ratings are shown to the language model, which are fitted on, and which are tested.

No row's part depends on a rating's value.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName, UserOptions
from recflect.core.records import DISLIKE, LIKE, SUBJECT, Case, History, Inputs, Item
from recflect.core.seeds import derive_seed
from recflect.data.dataset import SHORTEST_HISTORY, Dataset
from recflect.data.reading.layouts import AMAZON
from recflect.evaluation.cases.maker import in_order, in_pool

USERS = 100
MOST_SHOWN, TEST_SHARE = 0.35, 0.2  # of a user's rows
MOST_HELD_OUT = 0.5  # of all rows, over all folds
NO_ITEM = Item("", "")


@dataclass(frozen=True)
class Coverage:
    """The users and items that have knowledge, as indices into the data set.

    `authored` holds each (user, item) where the user wrote some of the item's text, which may give their rating away.
    """

    users: Sequence[int] = ()
    items: Sequence[int] = ()
    authored: Collection[tuple[int, int]] = ()

    @classmethod
    def chosen(cls, dataset: Dataset, settings: UserOptions, item_count: int, subjects: Collection[str]) -> "Coverage":
        """Take a seeded sample of the pool's users, and the most popular items."""
        rated = np.add.reduceat(~np.isnan(dataset.ratings), dataset.offsets[:-1], dtype=int)
        users = in_order(dataset, settings, np.flatnonzero(rated >= SHORTEST_HISTORY).tolist())
        if "user" in subjects and len(users) < 2:
            raise InputError(
                f"It takes two users with {SHORTEST_HISTORY} ratings each in the {settings.pool} pool of "
                f"{dataset.name}. Use a denser log with ratings."
            )
        return cls(
            users[: settings.users or USERS] if "user" in subjects else (),
            most_popular(dataset, item_count) if "item" in subjects else (),
        )


def most_popular(dataset: Dataset, count: int) -> list[int]:
    ranked = np.argsort(-dataset.popularity, kind="stable")[:count]
    return [int(item) for item in ranked if dataset.popularity[item]]


@dataclass(frozen=True)
class Split:
    """Each array but `held_out` has an entry for every rating, in order of user and time. `rows` is its data set row.

    A `shown` rating may reach a prompt, so it is neither fitted on nor tested. The `late` ones end each user's history
    and are never fitted on. `held_out` are the covered items that the folds take turns to treat as new.
    """

    dataset: Dataset
    settings: UserOptions
    coverage: Coverage
    held_out: np.ndarray
    rows: np.ndarray
    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    shown: np.ndarray
    late: np.ndarray
    authored: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, settings: UserOptions, coverage: Coverage) -> "Split":
        width = len(dataset.items)
        pairs = np.repeat(np.arange(len(dataset.users)), dataset.lengths) * width + dataset.item_of_row
        rated = np.flatnonzero(~np.isnan(dataset.ratings))
        if not len(rated):
            raise InputError(f"{dataset.name} has no ratings, so there are no likes to predict. Give a log with some.")
        # Only a user's first rating of an item: a later one would repeat a label across the cut.
        rows = np.sort(rated[np.unique(pairs[rated], return_index=True)[1]])
        users, items = np.divmod(pairs[rows], width)
        lengths, starts = np.bincount(users)[users], np.searchsorted(users, users)
        late = np.arange(len(rows)) - starts >= np.round((1 - TEST_SHARE) * lengths)

        drawn = np.random.default_rng(settings.seed).permutation(np.array(sorted(coverage.items), dtype=int))
        held_out = drawn[np.cumsum(np.bincount(items, minlength=width)[drawn]) <= MOST_HELD_OUT * len(rows)]
        showable = np.isin(users, coverage.users) & ~np.isin(items, held_out) & ~late
        before: np.ndarray = np.cumsum(showable) - showable
        shown = showable & (before - before[starts] < np.minimum(settings.window, np.round(MOST_SHOWN * lengths)))
        authored = np.isin(pairs[rows], [user * width + item for user, item in coverage.authored])
        labels = _liked(dataset, dataset.ratings[rows])
        return cls(dataset, settings, coverage, held_out, rows, users, items, labels, shown, late, authored)

    @property
    def training(self) -> np.ndarray:
        return np.asarray(~(self.shown | self.late | self.authored))

    @property
    def testable(self) -> np.ndarray:
        pooled = np.array([in_pool(user, self.settings.pool) for user in self.dataset.users])
        return np.asarray(pooled[self.users] & ~(self.shown | self.authored))

    def history(self, user: int, most: int | None = None) -> History:
        """The user's shown ratings."""
        rows = self.rows[self._of_user(user, self.shown)].tolist()
        return self.dataset.latest(rows, most or self.settings.window, self.settings.ratings)

    def subjects(self) -> dict[TaskName, list[Case]]:
        """A case for each covered user and item. An item's holds no rating, so the item can be tested as new."""
        data = self.dataset
        cases: dict[TaskName, list[Case]] = {
            "user-knowledge": [
                Case(data.users[user], SUBJECT, 0, self._about_user(user, NO_ITEM)) for user in self.coverage.users
            ],
            "item-knowledge": [
                Case(data.items[item].id, SUBJECT, 0, Inputs((), data.items[item], data.scale))
                for item in self.coverage.items
            ],
        }
        return {task: each for task, each in cases.items() if each}

    def lessons(self) -> dict[TaskName, list[Case]]:
        """For a teacher: one training row of each covered user, of a covered item if they have one."""
        data, training = self.dataset, self.training
        of_covered = training & np.isin(self.items, self.coverage.items)
        users, items = [], []
        for user in self.coverage.users:
            if not (places := self._of_user(user, of_covered) or self._of_user(user, training)):
                continue
            name = data.users[user]
            place = places[derive_seed(self.settings.seed, "lesson", name) % len(places)]
            item, truth = data.items[self.items[place]], LIKE if self.labels[place] else DISLIKE
            users.append(Case(name, SUBJECT, 0, self._about_user(user, item), truth=truth))
            prospect = self.history(user, max(1, self.settings.window // 2))
            items.append(Case(name, SUBJECT, 1, Inputs((), item, data.scale, prospect=prospect), truth=truth))
        if not users:
            raise InputError(
                f"No user of {data.name} has rated enough different items to learn from. Use a denser log."
            )
        return {"user-knowledge": users, "item-knowledge": items}

    def _about_user(self, user: int, item: Item) -> Inputs:
        return Inputs(self.history(user), item, self.dataset.scale, profile=self.dataset.profile(user))

    def _of_user(self, user: int, among: np.ndarray) -> list[int]:
        start, end = np.searchsorted(self.users, [user, user + 1])
        return [int(start + place) for place in np.flatnonzero(among[start:end])]


def _liked(dataset: Dataset, ratings: np.ndarray) -> np.ndarray:
    """Apply the paper's cuts: above 3 on MovieLens, which is the scale's own, and above 4 on Amazon."""
    values, places = np.unique(ratings, return_inverse=True)
    liked = [value > 4 if dataset.layout == AMAZON else dataset.scale.liked(value) for value in values]
    return np.array(liked, dtype=int)[places]
