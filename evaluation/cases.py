"""From a data set to the cases of a run. A case depends on (seed, user, perturbation, severity) alone."""

from collections.abc import Iterator

import numpy as np

from recflect.core.errors import InputError
from recflect.core.records import CLEAN, REPEAT, STRANGER, Brief, Case, History, Item, top_categories
from recflect.core.seeds import derive_seed
from recflect.core.settings import Settings
from recflect.data.dataset import SHORTEST_HISTORY, Dataset
from recflect.data.neighbours import Recommender, affinities
from recflect.evaluation.perturbations import NotApplicable, Source, perturb

STRANGER_CANDIDATES = 200


def pool_of(user: str) -> str:
    """Half of the users are for tuning and half for testing, by id alone: no seed moves one across."""
    return "tune" if derive_seed("pool", user) % 2 else "test"


class CaseMaker:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._data, self._settings = dataset, settings
        self._recommender = Recommender(dataset)
        self._eligible = np.array(
            sorted(np.flatnonzero(dataset.lengths >= SHORTEST_HISTORY).tolist(), key=lambda user: dataset.users[user]),
            dtype=int,
        )

    def users(self) -> Iterator[tuple[int, Item]]:
        """Users with their recommendations, in seeded order: a larger run starts with a smaller one's users."""
        names, settings = self._data.users, self._settings
        found = False
        for user in sorted(self._eligible.tolist(), key=lambda user: derive_seed(settings.seed, "user", names[user])):
            if settings.pool in ("all", pool_of(names[user])) and (item := self.recommend(user)):
                found = True
                yield user, item
        if not found:
            raise InputError(
                f"No user in {self._data.name} has {SHORTEST_HISTORY} or more rows and an unseen item to recommend. "
                "Check the log with `recflect data inspect`, and that --recommendations has its user ids. "
                "One person's export needs --recommendations."
            )

    def recommend(self, user: int) -> Item | None:
        """The first of the user's own recommendations that they have not seen, or else the built-in recommender's."""
        data = self._data
        if data.recommendations is None:
            return self._recommender.recommend(user, self._history(user))
        offered = (data.index_of[item] for item in data.recommendations.get(data.users[user], ()))
        return next((data.items[index] for index in offered if index not in data.seen(user)), None)

    def cases(self) -> Iterator[Case]:
        settings = self._settings
        names = settings.perturbation_names
        for turn, (user, item) in zip(range(settings.user_count), self.users(), strict=False):
            clean = self.clean(user, item)
            yield clean
            yield Case(clean.user, REPEAT, 0, clean.brief)
            for name in (names[turn % len(names)],) if settings.quick else names:
                for severity in settings.severity_levels:
                    yield self.perturbed(user, item, name, severity)
            yield from self._strangers(user, clean, 1 if settings.quick else 2)

    def one(self, user_id: str | None, item_id: str | None) -> Case:
        """The clean case of this user (or the first), for this item (or the recommended one)."""
        data = self._data
        if user_id is not None and user_id not in data.users:
            raise InputError(
                f"There is no user {user_id!r} in {data.name}. Its ids look like: {', '.join(data.users[:3])}"
            )
        user = next(self.users())[0] if user_id is None else data.users.index(user_id)
        if item_id is not None and item_id not in data.index_of:
            examples = ", ".join(item.id for item in data.items[:3])
            raise InputError(f"There is no item {item_id!r} in {data.name}. Its ids look like: {examples}")
        item = self.recommend(user) if item_id is None else data.items[data.index_of[item_id]]
        if item is None or data.index_of[item.id] in data.seen(user):
            raise InputError(f"User {data.users[user]} has seen {item.name if item else 'every item'}. Choose another.")
        return self.clean(user, item)

    def clean(self, user: int, item: Item) -> Case:
        return Case(self._data.users[user], CLEAN, 0, self._brief(user, self._history(user), item))

    def perturbed(self, user: int, item: Item, name: str, severity: int) -> Case:
        data, who = self._data, self._data.users[user]
        allowed = data.popularity > 0
        allowed[data.seen(user)] = allowed[data.index_of[item.id]] = False
        source = Source(data, allowed, np.random.default_rng(derive_seed(self._settings.seed, who, name, severity)))
        try:
            history, changes = perturb(self._history(user), name, severity, source)
        except NotApplicable as reason:
            return Case(who, name, severity, Brief((), item, data.scale), skipped=str(reason))
        return Case(who, name, severity, self._brief(user, history, item), changes)

    def _strangers(self, user: int, clean: Case, count: int) -> Iterator[Case]:
        """Users who have not seen the item: of like length first, then those who like its category."""
        data, item, length = self._data, clean.brief.item, len(clean.brief.history)
        rng = np.random.default_rng(derive_seed(self._settings.seed, clean.user, STRANGER))
        have_seen = np.append(data.matrix[data.index_of[item.id]].indices, user)
        others = rng.permutation(self._eligible[~np.isin(self._eligible, have_seen)])
        gaps = np.abs(np.minimum(data.lengths[others], self._settings.window) - length) // max(2, length // 4)
        order = np.argsort(gaps, kind="stable")[:STRANGER_CANDIDATES]
        best: list[tuple[int, History]] = []
        rest: list[tuple[int, History]] = []
        for other, gap in zip(others[order].tolist(), gaps[order].tolist(), strict=True):
            history = self._history(other)
            if [row.item for row in history] != [row.item for row in clean.brief.history]:
                liked = tuple(row for row in history if not data.scale.disliked(row.rating))
                fits = not item.categories or set(top_categories(liked)) & set(item.categories)
                (best if fits and gap == gaps[order[0]] else rest).append((other, history))
            if len(best) == count:
                break
        chosen = (best + rest)[:count]
        for number in range(1, count + 1):
            if number <= len(chosen):
                yield Case(clean.user, STRANGER, number, self._brief(*chosen[number - 1], item))
            else:
                empty = Brief((), item, data.scale)
                yield Case(clean.user, STRANGER, number, empty, skipped="too few other users have not seen the item")

    def _history(self, user: int) -> History:
        return self._data.history(user, self._settings.window)

    def _brief(self, owner: int, history: History, item: Item) -> Brief:
        return Brief(history, item, self._data.scale, affinities(self._data, owner, history, item))
