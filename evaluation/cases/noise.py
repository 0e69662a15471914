"""The noise detector: a classifier that spots inserted rows, fitted on perturbed histories of `tune` users."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from recflect.core.options.cases import HistoryOptions
from recflect.core.records import History
from recflect.core.seeds import derive_seed
from recflect.data.cooccurrence import Cooccurrence, rows_of
from recflect.data.dataset import SHORTEST_HISTORY, Dataset
from recflect.evaluation.cases.noise_features import row_features
from recflect.evaluation.cases.perturbing import perturb
from recflect.evaluation.cases.sampler import NotApplicable, Sampler

# What is done to the training histories, in turn. None leaves one clean.
TURNS = ("noise", "dilution", "noise", "drift", None)
MOST_USERS = 40_000
MOST_TRAINING_HISTORIES = 450
HISTORIES_A_USER = 3
# A model fitted on a few dozen users did no better than the rule that `choose_evidence` falls back on.
FEWEST_TRAINING_USERS = 60
LONGEST_TRAINING_HISTORY = 50
FOLDS = 2


class NoiseDetector:
    """Gives each row of a history the chance that it is not its owner's.

    No row of the owner's reaches the model that judges them, even as a count: a `test` user's model is fitted on a log
    of `tune` users alone, and a `tune` user's on a log without their fold. Nor has the run's seed or pool any say.
    """

    def __init__(self, dataset: Dataset, options: HistoryOptions, is_tune: Callable[[str], bool]) -> None:
        self._data, self._options, self._is_tune = dataset, options, is_tune
        self._weights = cache(self._fit)

    def chances(self, owner: int, history: History) -> tuple[float, ...]:
        """Empty if the log has too few users to fit on."""
        weights = self._weights(self._fold(owner))
        if weights is None or not history:
            return ()
        features = row_features(history, self._cooccurrence.counts(history, owner))
        return tuple(expit(features @ weights[1:] + weights[0]).round(3).tolist())

    @cached_property
    def _users(self) -> list[int]:
        """Those whose rows are counted: a sample by id, which bounds the work on a huge log."""
        names = self._data.users
        return sorted(range(len(names)), key=lambda user: derive_seed("noise", names[user]))[:MOST_USERS]

    @cached_property
    def _cooccurrence(self) -> Cooccurrence:
        return Cooccurrence(self._data, self._users)

    def _fold(self, user: int) -> int | None:
        name = self._data.users[user]
        return derive_seed("fold", name) % FOLDS if self._is_tune(name) else None

    def _fit(self, left_out: int | None) -> np.ndarray | None:
        """The intercept, then a weight for each feature."""
        users = [user for user in self._users if self._fold(user) not in (None, left_out)]
        if np.count_nonzero(self._data.lengths[users] >= SHORTEST_HISTORY) < FEWEST_TRAINING_USERS:
            return None
        examples = list(_examples(_log_of(self._data, users), min(self._options.window, LONGEST_TRAINING_HISTORY)))
        features, inserted = (np.concatenate(part) for part in zip(*examples, strict=True))
        if not inserted.any():
            return None
        model = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-8).fit(features, inserted)
        return np.concatenate([model.intercept_, model.coef_[0]])


def _log_of(dataset: Dataset, users: Sequence[int]) -> Dataset:
    """These users' rows and items alone."""
    rows = rows_of(dataset, users)
    kept, item_of_row = np.unique(dataset.item_of_row[rows], return_inverse=True)
    return Dataset(
        dataset.name,
        dataset.layout,
        dataset.scale,
        users=[dataset.users[user] for user in users],
        items=[dataset.items[index] for index in kept],
        offsets=np.concatenate([[0], np.cumsum(dataset.lengths[users])]),
        item_of_row=item_of_row,
        ratings=dataset.ratings[rows],
        times=dataset.times[rows],
    )


def _examples(log: Dataset, window: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features of each training history's rows, and which of them were inserted."""
    cooccurrence = Cooccurrence(log, list(range(len(log.users))))
    users = np.flatnonzero(log.lengths >= SHORTEST_HISTORY).tolist()
    for turn in range(min(HISTORIES_A_USER * len(users), MOST_TRAINING_HISTORIES)):
        lap, place = divmod(turn, len(users))
        user, rng = users[place], np.random.default_rng(derive_seed("noise", turn))
        history = log.history(user, window)
        marks: Sequence[str] = [""] * len(history)
        if name := TURNS[(place + lap) % len(TURNS)]:
            unseen = np.ones(len(log.items), dtype=bool)
            unseen[log.seen(user)] = False
            with suppress(NotApplicable):
                history, changes = perturb(history, name, int(rng.integers(1, 6)), Sampler(log, unseen, rng))
                marks = changes.marks
        # An inserted item is always someone's. Unless that someone is left out, as the owner is, a small log teaches
        # that the rows which nobody else has are the true ones.
        lenders = [
            log.user_of(rng.choice(log.rows_with(row.item))) if mark else user
            for row, mark in zip(history, marks, strict=True)
        ]
        yield row_features(history, cooccurrence.counts(history, user, lenders)), np.array(marks) == "inserted"
