"""What each task asks about a user, before any perturbation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recflect.agents.tasks import TASKS
from recflect.core.errors import InputError
from recflect.core.options.cases import HistoryOptions
from recflect.core.records import History, Inputs, Item
from recflect.core.seeds import derive_seed
from recflect.core.text import contains_words, words
from recflect.data.dataset import Dataset
from recflect.data.plain import MOST_ROWS
from recflect.data.recommenders import Recommender

AUDIENCE_AMONG = 200


@dataclass(frozen=True)
class Subject:
    """`owner` is whose history the inputs hold: the user's own, except in item knowledge."""

    user: int
    owner: int
    inputs: Inputs
    truth: str = ""


class Subjects:
    def __init__(self, dataset: Dataset, settings: HistoryOptions) -> None:
        self._data, self._settings, self.task = dataset, settings, TASKS[settings.task]
        if self.task.subject == "review" and dataset.reviews is None:
            raise InputError(
                f"{dataset.name} has no review text. Give --data a log that has some, "
                "and if its column goes unrecognised, --columns review=NAME"
            )

    def of(self, user: int, item: Item | None = None) -> Subject | None:
        """None if the user gives the task nothing to write about."""
        if self.task.subject == "review":
            latest = next((row for row in reversed(self._data.rows_of(user)) if self._data.row(row).review), None)
            return None if latest is None else self.review(user, latest)
        item = item or self._recommend(user)
        if item is None:
            return None
        if self.task.subject == "audience":
            fan, inputs = self.audience(item)
            return Subject(user, fan, inputs) if fan is not None else None
        return Subject(user, user, Inputs(self.history(user), item, self._data.scale, earlier=self.earlier(user)))

    def review(self, user: int, row: int) -> Subject | None:
        """None if the row has no text or no history, or if its text stands anywhere in that history."""
        data, target = self._data, self._data.row(row)
        before = range(data.offsets[user], row)
        earlier = [index for index in before if data.item_of_row[index] != data.item_of_row[row]]
        if not (earlier and words(target.review)) or any(
            contains_words(data.row(each).review, target.review) for each in before
        ):
            return None
        rating = target.rating if self._settings.ratings else None
        inputs = Inputs(self._latest(earlier), target.item, data.scale, rating=rating, profile=data.profile(user))
        return Subject(user, user, inputs, target.review)

    def history(self, user: int) -> History:
        return self._latest(self._data.rows_of(user))

    def earlier(self, user: int, rows: range | None = None) -> History:
        """Those of the user's `rows` that are before the window, for a task whose claims are proved."""
        rows = rows or self._data.rows_of(user)
        if not self.task.proves or len(rows) <= self._settings.window:
            return ()
        return self._data.latest(rows, MOST_ROWS, self._settings.ratings)[: -self._settings.window]

    def until(self, subject: Subject, unseen: int) -> Subject:
        """The subject as it was before the user's last `unseen` rows."""
        rows = self._data.rows_of(subject.user)
        rows = rows[: len(rows) - unseen]
        inputs = replace(subject.inputs, history=self._latest(rows), earlier=self.earlier(subject.user, rows))
        return replace(subject, inputs=inputs)

    def _latest(self, rows: Sequence[int]) -> History:
        return self._data.latest(rows, self._settings.window, self._settings.ratings)

    def _recommend(self, user: int) -> Item | None:
        """The first of the user's own recommendations that they have not seen, or else the recommender's."""
        data = self._data
        if data.recommendations is None:
            return self.recommender.recommend(user, data.history(user, self._settings.window))
        offered = (data.index_of[item] for item in data.recommendations.get(data.users[user], ()))
        return next((data.items[index] for index in offered if index not in data.seen(user)), None)

    @cached_property
    def recommender(self) -> Recommender:
        return Recommender(self._data, self._settings.recommender)

    def audience(self, item: Item) -> tuple[int | None, Inputs]:
        """Someone who liked the item, if anyone did, and the inputs for its knowledge."""
        data = self._data
        rng = np.random.default_rng(derive_seed(self._settings.seed, "audience", item.id))
        rows = rng.permutation(data.rows_with(item))[:AUDIENCE_AMONG].tolist()
        fan, history = self._first_with_history(row for row in rows if not data.scale.disliked(data.row(row).rating))
        _, detractor = self._first_with_history(row for row in rows if data.scale.disliked(data.row(row).rating))
        return fan, Inputs(history, item, data.scale, detractor=detractor)

    def _first_with_history(self, rows: Iterable[int]) -> tuple[int | None, History]:
        data = self._data
        for row in rows:
            owner = data.user_of(row)
            if others := [each for each in data.rows_of(owner) if data.item_of_row[each] != data.item_of_row[row]]:
                return owner, self._latest(others)
        return None, ()
