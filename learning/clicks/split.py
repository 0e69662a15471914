"""The most popular items and the users who have rated most of them, with each user's rows cut in three by time.

Who and what is in it depends on no rating's value, and knowledge is written from the first part alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName
from recflect.core.records import DISLIKE, LIKE, SUBJECT, Case, History, Inputs, Item
from recflect.core.seeds import derive_seed
from recflect.core.settings import Settings
from recflect.data.dataset import Dataset
from recflect.data.reading.layouts import AMAZON
from recflect.evaluation.cases.maker import in_order

USERS = 100
FEWEST_ROWS = 15
KNOWLEDGE_ENDS, TRAINING_ENDS = 0.35, 0.75
NO_ITEM = Item("", "")


@dataclass(frozen=True)
class Split:
    """`known`, `training` and `test` give each user's rows, as indices into the data set."""

    dataset: Dataset
    items: list[int]
    known: dict[int, list[int]]
    training: dict[int, list[int]]
    test: dict[int, list[int]]
    settings: Settings

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, item_count: int) -> "Split":
        rated = ~np.isnan(dataset.ratings)
        popular = np.argsort(-dataset.popularity, kind="stable")[:item_count]
        usable = rated & np.isin(dataset.item_of_row, popular)
        known, training, test = {}, {}, {}
        counts = np.add.reduceat(usable, dataset.offsets[:-1], dtype=int)
        for user in sorted(in_order(dataset, settings, range(len(dataset.users))), key=lambda user: -counts[user]):
            # Only an item's first row: a later one would repeat a label across the cut.
            first: dict[int, int] = {}
            for row in dataset.rows_of(user):
                if usable[row]:
                    first.setdefault(dataset.item_of_row[row], row)
            if len(rows := list(first.values())) >= FEWEST_ROWS:
                cut, end = round(KNOWLEDGE_ENDS * len(rows)), round(TRAINING_ENDS * len(rows))
                known[user], training[user], test[user] = rows[:cut], rows[cut:end], rows[end:]
            if len(known) == (settings.users or USERS):
                break
        if len(known) < 2:
            raise InputError(
                f"It takes two users who have rated {FEWEST_ROWS} of the {item_count} most popular items of "
                f"{dataset.name}. Raise --item-count or --users, or use a denser log with ratings."
            )
        rows = [row for part in (known, training, test) for each in part.values() for row in each]
        items = np.unique(dataset.item_of_row[rows]).tolist()
        return cls(dataset, items, known, training, test, settings.for_task("user-knowledge"))

    def liked(self, row: int) -> bool:
        """The paper's cuts: above 3 on MovieLens, which is the scale's own, and above 4 on Amazon."""
        rating = float(self.dataset.ratings[row])
        return rating > 4 if self.dataset.layout == AMAZON else self.dataset.scale.liked(rating)

    def subjects(self) -> dict[TaskName, list[Case]]:
        """A case for each user, and one for each item."""
        data = self.dataset
        users = [Case(data.users[user], SUBJECT, 0, self._user_brief(user, NO_ITEM)) for user in self.known]
        items = [Case(data.items[item].id, SUBJECT, 0, self._item_brief(item)) for item in self.items]
        return {"user-knowledge": users, "item-knowledge": items}

    def lessons(self) -> dict[TaskName, list[Case]]:
        """For a teacher: one training row of each user, whose label is the truth. No test row is touched."""
        data = self.dataset
        users, items = [], []
        for user, rows in self.training.items():
            row = rows[derive_seed(self.settings.seed, "lesson", data.users[user]) % len(rows)]
            item, truth = int(data.item_of_row[row]), LIKE if self.liked(row) else DISLIKE
            users.append(Case(data.users[user], SUBJECT, 0, self._user_brief(user, data.items[item]), truth=truth))
            inputs = replace(self._item_brief(item), prospect=self._short_history(user, item))
            items.append(Case(data.users[user], SUBJECT, 1, inputs, truth=truth))
        return {"user-knowledge": users, "item-knowledge": items}

    def _user_brief(self, user: int, item: Item) -> Inputs:
        history = self.dataset.latest(self.known[user], self.settings.window, self.settings.ratings)
        return Inputs(history, item, self.dataset.scale, profile=self.dataset.profile(user))

    def _item_brief(self, item: int) -> Inputs:
        data = self.dataset
        raters = [(user, row) for user, rows in self.known.items() for row in rows if data.item_of_row[row] == item]
        raters.sort(key=lambda rater: derive_seed(self.settings.seed, data.items[item].id, data.users[rater[0]]))
        fan, detractor = (
            next((self._short_history(user, item) for user, row in raters if self.liked(row) == side), ())
            for side in (True, False)
        )
        return Inputs(fan, data.items[item], data.scale, detractor=detractor)

    def _short_history(self, user: int, without: int) -> History:
        """An item's prompt holds two histories, so each gets half of the window."""
        rows = [row for row in self.known[user] if self.dataset.item_of_row[row] != without]
        return self.dataset.latest(rows, max(1, self.settings.window // 2), self.settings.ratings)
