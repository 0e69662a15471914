"""From a data set to the cases of a run. A case depends on (seed, user, perturbation, severity) alone."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from recflect.core.errors import InputError
from recflect.core.options.cases import CaseOptions, HistoryOptions, UserOptions
from recflect.core.records import (
    BEFORE_NEXT,
    CLEAN,
    NEXT,
    REPEAT,
    STRANGER,
    Affinity,
    Case,
    Changes,
    History,
    Inputs,
    Item,
    Mark,
    Ranking,
    clean_kind,
    top_categories,
)
from recflect.core.registry import short_name
from recflect.core.seeds import derive_seed
from recflect.core.text import contains_words
from recflect.data.dataset import SHORTEST_HISTORY, Dataset
from recflect.data.neighbours import affinities
from recflect.evaluation.cases.noise import NoiseDetector
from recflect.evaluation.cases.perturbing import perturb
from recflect.evaluation.cases.ranking import ScoreTable
from recflect.evaluation.cases.sampler import NotApplicable, Sampler
from recflect.evaluation.cases.subjects import Subject, Subjects

STRANGER_CANDIDATES, SEVERITIES = 200, 5
UNCHANGED = Changes()


def pool_of(user: str) -> str:
    """Half of the users are for tuning and half for testing, by id alone: no seed moves one across."""
    return "tune" if derive_seed("pool", user) % 2 else "test"


def in_pool(user: str, pool: str) -> bool:
    return pool == "all" or pool == pool_of(user)


def in_order(dataset: Dataset, settings: UserOptions, users: Iterable[int]) -> list[int]:
    """Those in the pool, in seeded order: a larger run starts with a smaller one's users."""
    names = dataset.users
    chosen = (user for user in users if in_pool(names[user], settings.pool))
    return sorted(chosen, key=lambda user: derive_seed(settings.seed, "user", names[user]))


class CaseMaker:
    def __init__(self, dataset: Dataset, options: HistoryOptions) -> None:
        settings = options.part(CaseOptions)
        self._data, self._settings = dataset, settings
        self._subjects = Subjects(dataset, settings)
        detector = NoiseDetector(dataset, settings, lambda user: pool_of(user) == "tune")
        self._noise_chances = lru_cache(maxsize=1)(detector.chances)  # a user's recommendations share one history
        # Whoever has a row may be shown an explanation, and the fewer their rows, the more a model invents.
        self._shortest = 1 if self._subjects.task.proves else SHORTEST_HISTORY
        long_enough = np.flatnonzero(dataset.lengths >= self._shortest).tolist()
        # Strangers come from these too, so that tuning never sees a test user.
        pooled = (user for user in long_enough if in_pool(dataset.users[user], settings.pool))
        self._eligible = np.array(sorted(pooled, key=lambda user: dataset.users[user]), dtype=int)
        self._last_recommended: tuple[Subject, Item | None] | None = None

    def subject(self, user: int, item: Item | None = None) -> Subject | None:
        return self._subjects.of(user, item)

    def subjects(self) -> Iterator[Subject]:
        found = False
        for user in in_order(self._data, self._settings, self._eligible.tolist()):
            if subject := self.subject(user):
                found = True
                yield subject
        if not found:
            raise InputError(
                f"No user in {self._data.name} has {self._shortest} or more rows and an item to write about. "
                "Check the log with `recflect data inspect`, and that --recommendations has its user ids. "
                "One person's export needs --recommendations."
            )

    def cases(self) -> Iterator[Case]:
        settings = self._settings
        names = settings.perturbation_references
        for turn, subject in zip(range(settings.user_count), self.subjects(), strict=False):
            clean = self.clean(subject)
            yield clean
            if not names:
                continue
            yield replace(clean, kind=REPEAT)
            for name in (names[turn % len(names)],) if settings.rotating else names:
                if name == NEXT:
                    yield from self._next(subject)
                else:
                    yield from (self.perturbed(subject, name, severity) for severity in settings.severity_levels)
            yield from self._strangers(subject, clean, 1 if settings.rotating else 2)

    def one(self, user_id: str | None, item_id: str | None) -> Case:
        """The clean case of this user (or the first), for this item (or the recommended one)."""
        return self.served(self.named(user_id, item_id))

    def named(self, user_id: str | None, item_id: str | None) -> Subject:
        data = self._data
        if user_id is not None and user_id not in data.users:
            raise InputError(
                f"There is no user {user_id!r} in {data.name}. Its ids look like: {', '.join(data.users[:3])}"
            )
        user = next(self.subjects()).user if user_id is None else data.users.index(user_id)
        if item_id is not None and item_id not in data.index_of:
            examples = ", ".join(item.id for item in data.items[:3])
            raise InputError(f"There is no item {item_id!r} in {data.name}. Its ids look like: {examples}")
        item = None if item_id is None else data.items[data.index_of[item_id]]
        if item and self._subjects.task.subject == "review":
            raise InputError("A review is written of the user's latest item, so leave out --item.")
        if item and data.index_of[item.id] in data.seen(user):
            raise InputError(f"User {data.users[user]} has seen {item.name}. Choose another.")
        if not data.lengths[user]:
            raise InputError(f"Every row of user {data.users[user]} is private. Choose another.")
        if (subject := self.subject(user, item)) is None:
            raise InputError(f"User {data.users[user]} has no item to write about. Choose another.")
        return subject

    def served(self, subject: Subject) -> Case:
        """The clean case outside a comparison, where the agent may know the user's id."""
        case = self.clean(subject)
        return replace(case, inputs=replace(case.inputs, user=case.user))

    def clean(self, subject: Subject) -> Case:
        return self.case(subject, CLEAN, 0, subject.inputs.history)

    def case(
        self,
        subject: Subject,
        kind: str,
        severity: int,
        history: History,
        changes: Changes = UNCHANGED,
        stranger: int | None = None,
    ) -> Case:
        """The subject's case with this history: their own, an edit of it, or a `stranger`'s.

        Every case is built here, and all that its inputs say of the rows is worked out from this history alone.
        """
        data, item, ranking = self._data, subject.inputs.item, None
        owner = subject.owner if stranger is None else stranger
        inputs = replace(
            subject.inputs, history=history, profile=data.profile(owner), private=data.private_titles(owner)
        )
        if stranger is not None:
            inputs = replace(inputs, earlier=self._subjects.earlier(stranger))
        if self._subjects.task.takes_evidence:
            inputs = replace(inputs, affinities=self._affinities(owner, history, item))
            # The recommender was fitted on the whole log, and so knows what the user did next.
            if self._settings.has_recommender(data.recommendations) and clean_kind(kind) == CLEAN:
                found, clean = self._subjects.recommender.attribute(owner, history, item), subject.inputs.history
                table = ScoreTable.of(found.table)
                inputs = replace(inputs, drivers=table.drivers(history, data.scale))
                if stranger is None:
                    changed = history != clean and found.best != self._recommended(subject)
                    ranking = Ranking(table.packed(), changed)
        return Case(data.users[subject.user], kind, severity, inputs, changes, truth=subject.truth, ranking=ranking)

    def _recommended(self, subject: Subject) -> Item | None:
        """The item for the clean history. A subject's cases come in a row, so the last answer is kept."""
        if self._last_recommended is None or self._last_recommended[0] is not subject:
            self._last_recommended = (
                subject,
                self._subjects.recommender.recommend(subject.owner, subject.inputs.history),
            )
        return self._last_recommended[1]

    def perturbed(self, subject: Subject, reference: str, severity: int) -> Case:
        name = short_name(reference)
        data, who, item = self._data, self._data.users[subject.user], subject.inputs.item
        try:
            history, changes = perturb(
                subject.inputs.history, reference, severity, self.sampler(subject, name, severity)
            )
        except NotApplicable as reason:
            return Case(who, name, severity, Inputs((), item, data.scale), skipped=str(reason))
        return self.case(subject, name, severity, history, changes)

    def _next(self, subject: Subject) -> Iterator[Case]:
        """The history as it was half a window ago, and then a fifth more of the later rows for each severity."""
        data, settings = self._data, self._settings
        later = min(max(SEVERITIES, settings.window // 2), int(data.lengths[subject.user]) // 2)
        if not later or self._subjects.task.subject != "recommendation":
            why = "the task is not about the user's latest history" if later else "the user has a single row"
            nothing = Inputs((), subject.inputs.item, data.scale)
            yield from (
                Case(data.users[subject.user], NEXT, each, nothing, skipped=why) for each in settings.severity_levels
            )
            return
        early = self._subjects.until(subject, later)
        yield self.case(early, BEFORE_NEXT, 0, before := early.inputs.history)
        for severity in settings.severity_levels:
            then = self._subjects.until(subject, later - math.ceil(later * severity / SEVERITIES))
            marks: tuple[Mark, ...] = tuple("" if row in before else "added" for row in then.inputs.history)
            changes = Changes(marks, fraction=marks.count("added") / len(marks))
            yield self.case(then, NEXT, severity, then.inputs.history, changes)

    def sampler(self, subject: Subject, *purpose: str | int) -> Sampler:
        data = self._data
        allowed = data.popularity > 0
        allowed[data.seen(subject.owner)] = allowed[data.index_of[subject.inputs.item.id]] = False
        rng = np.random.default_rng(derive_seed(self._settings.seed, data.users[subject.user], *purpose))
        return Sampler(data, allowed, rng, subject.truth)

    def _strangers(self, subject: Subject, clean: Case, count: int) -> Iterator[Case]:
        """Users who have not seen the item: of like length first, then those who like its category."""
        data, item, length = self._data, clean.inputs.item, len(clean.inputs.history)
        rng = np.random.default_rng(derive_seed(self._settings.seed, clean.user, STRANGER))
        have_seen = np.append(data.matrix[data.index_of[item.id]].indices, subject.user)
        others = rng.permutation(self._eligible[~np.isin(self._eligible, have_seen)])
        gaps = np.abs(np.minimum(data.lengths[others], self._settings.window) - length) // max(2, length // 4)
        order = np.argsort(gaps, kind="stable")[:STRANGER_CANDIDATES]
        best: list[tuple[int, History]] = []
        rest: list[tuple[int, History]] = []
        for other, gap in zip(others[order].tolist(), gaps[order].tolist(), strict=True):
            history = tuple(
                row for row in self._subjects.history(other) if not contains_words(row.review, subject.truth)
            )
            if [row.item for row in history] != [row.item for row in clean.inputs.history]:
                liked = tuple(row for row in history if not data.scale.disliked(row.rating))
                fits = not item.categories or set(top_categories(liked)) & set(item.categories)
                (best if fits and gap == gaps[order[0]] else rest).append((other, history))
            if len(best) == count:
                break
        chosen = (best + rest)[:count]
        for number in range(1, count + 1):
            if number <= len(chosen):
                other, history = chosen[number - 1]
                yield self.case(subject, STRANGER, number, history, stranger=other)
            else:
                empty = Inputs((), item, data.scale)
                yield Case(clean.user, STRANGER, number, empty, skipped="too few other users have not seen the item")

    def _affinities(self, owner: int, history: History, item: Item) -> tuple[Affinity, ...]:
        fit = affinities(self._data, owner, history, item)
        if chances := self._noise_chances(owner, history):
            return tuple(replace(affinity, noise=chance) for affinity, chance in zip(fit, chances, strict=True))
        return fit
