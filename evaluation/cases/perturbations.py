"""Seven ways in which a history goes wrong. Each is a pure function of the history and its generator."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from recflect.core.records import Changes, History, Item, Mark, Row, top_categories
from recflect.core.text import contains_words
from recflect.data.dataset import Dataset

BORROWED_AMONG = 50


class NotApplicable(Exception):
    """The perturbation can't change this history. The message says why."""


@dataclass(frozen=True)
class Source:
    """Where new rows come from. `allowed` marks the items that the user has not seen, less the recommended one.

    No new row's review holds the text `withheld`.
    """

    dataset: Dataset
    allowed: np.ndarray
    rng: np.random.Generator
    withheld: str = ""

    def draw(self, count: int, among: np.ndarray) -> list[Item]:
        candidates = np.flatnonzero(among)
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

    def pick(self, count: int, among: list[int]) -> list[int]:
        return sorted(int(index) for index in self.rng.choice(among, min(count, len(among)), replace=False))

    def row_like(self, history: History, item: Item, time: int | None) -> Row:
        """A row without a review would stand out among rows that have one, so it borrows another user's."""
        model = history[self.rng.integers(len(history))]
        rows = self.rng.permutation(self.dataset.rows_with(item))[:BORROWED_AMONG] if model.review else ()
        real = [
            row for row in map(self.dataset.row, rows) if row.review and not contains_words(row.review, self.withheld)
        ]
        if not real:
            return Row(item, model.rating, time)
        nearest = min(real, key=lambda row: abs((row.rating or 0) - (model.rating or 0)))
        return Row(item, None if model.rating is None else nearest.rating, time, nearest.review)


@dataclass(frozen=True)
class Edit:
    rows: list[tuple[Row, Mark]]
    removed: tuple[tuple[int, Row], ...] = ()


def noise(history: History, count: int, source: Source) -> Edit:
    return _insert(history, source.draw(count, source.allowed), source)


def shuffle(history: History, count: int, source: Source) -> Edit:
    if len(history) < 2 or all(row.time is None for row in history):
        raise NotApplicable("the history has no order in time")
    places = source.pick(max(count, 2), list(range(len(history))))
    order = source.rng.permutation(places)
    while any(order == places):
        order = source.rng.permutation(places)
    moved = {
        place: replace(history[origin], time=history[place].time) for place, origin in zip(places, order, strict=True)
    }
    return _rewrite(history, moved, "moved")


def dilution(history: History, count: int, source: Source) -> Edit:
    shelves = source.other_categories(history)
    uses = Counter(category for row in history for category in row.item.categories)
    among = np.zeros_like(source.allowed)
    for level in sorted({uses[name] for name in shelves}):
        for name, shelf in shelves.items():
            if uses[name] == level:
                among[shelf] = True
        if among.sum() >= count:
            break
    return _insert(history, source.draw(count, among), source)


def drift(history: History, count: int, source: Source) -> Edit:
    shelves = source.other_categories(history)
    count = min(count, max(len(shelf) for shelf in shelves.values()))
    large_enough = [shelf for shelf in shelves.values() if len(shelf) >= count]
    among = np.zeros_like(source.allowed)
    among[large_enough[source.rng.integers(len(large_enough))]] = True
    latest = range(len(history) - count, len(history))
    new = {
        place: source.row_like(history, item, history[place].time)
        for place, item in zip(latest, source.draw(count, among), strict=True)
    }
    return Edit(_rewrite(history, new, "inserted").rows, tuple((latest.start, history[place]) for place in latest))


def missing(history: History, count: int, source: Source) -> Edit:
    def blanks(row: Row) -> list[Row]:
        versions = (
            replace(row, rating=None),
            replace(row, time=None),
            replace(row, item=replace(row.item, categories=())),
        )
        return [version for version in versions if version != row]

    options = {place: versions for place, row in enumerate(history) if (versions := blanks(row))}
    if not options:
        raise NotApplicable("the history has no rating, time or category to blank")
    places = source.pick(count, list(options))
    return _rewrite(history, {p: options[p][source.rng.integers(len(options[p]))] for p in places}, "blanked")


def dropout(history: History, count: int, source: Source) -> Edit:
    if len(history) < 2:
        raise NotApplicable("the history has only one row")
    places = source.pick(min(count, len(history) - 1), list(range(len(history))))
    kept: list[tuple[Row, Mark]] = [(row, "") for place, row in enumerate(history) if place not in places]
    return Edit(kept, tuple((place - earlier, history[place]) for earlier, place in enumerate(places)))


def corruption(history: History, count: int, source: Source) -> Edit:
    items = source.dataset.items
    donors = [items[index] for index in source.rng.choice(len(items), min(len(items), 200), replace=False)]

    def wrong(item: Item) -> list[Item]:
        by_category = [replace(item, categories=d.categories) for d in donors if d.categories]
        by_attributes = [replace(item, attributes=d.attributes) for d in donors if d.attributes]
        return [
            version
            for version in by_category + by_attributes
            if (set(version.categories), set(version.attributes)) != (set(item.categories), set(item.attributes))
        ]

    altered: dict[int, Row] = {}
    for place in source.rng.permutation(len(history)).tolist():
        if len(altered) < count and (versions := wrong(history[place].item)):
            altered[place] = replace(history[place], item=versions[source.rng.integers(len(versions))])
    if not altered:
        raise NotApplicable("the items do not differ in category or attributes")
    return _rewrite(history, altered, "altered")


@dataclass(frozen=True)
class Perturbation:
    edit: Callable[[History, int, Source], Edit]
    percents: tuple[int, int, int, int, int]


PERTURBATIONS = {
    "noise": Perturbation(noise, (5, 10, 20, 35, 50)),
    "shuffle": Perturbation(shuffle, (10, 25, 50, 75, 100)),
    "dilution": Perturbation(dilution, (10, 20, 30, 40, 50)),
    "drift": Perturbation(drift, (10, 20, 30, 40, 50)),
    "missing": Perturbation(missing, (10, 20, 35, 50, 70)),
    "dropout": Perturbation(dropout, (10, 20, 30, 40, 50)),
    "corruption": Perturbation(corruption, (10, 20, 30, 40, 50)),
}


def perturb(history: History, name: str, severity: int, source: Source) -> tuple[History, Changes]:
    perturbation = PERTURBATIONS[name]
    count = max(1, (perturbation.percents[severity - 1] * len(history) + 50) // 100)
    edit = perturbation.edit(history, count, source)
    rows, marks = tuple(row for row, _ in edit.rows), tuple(mark for _, mark in edit.rows)
    if rows == history:
        raise NotApplicable("the rows that it would change are all alike")
    changed = max(sum(map(bool, marks)), len(edit.removed))
    return rows, Changes(marks, edit.removed, changed / len(history))


def _rewrite(history: History, new: dict[int, Row], mark: Mark) -> Edit:
    return Edit([(new[place], mark) if place in new else (row, "") for place, row in enumerate(history)])


def _insert(history: History, items: list[Item], source: Source) -> Edit:
    rows: list[tuple[Row, Mark]] = [(row, "") for row in history]
    for item in items:
        place = int(source.rng.integers(len(rows) + 1))
        time = _time_at(place, [row.time for row, _ in rows], source.rng)
        rows.insert(place, (source.row_like(history, item, time), "inserted"))
    return Edit(rows)


def _time_at(place: int, times: list[int | None], rng: np.random.Generator) -> int | None:
    """Between its neighbours, or one of the user's own gaps past an end; in whole days if theirs are."""
    before, after = ([time for time in side if time is not None] for side in (times[:place], times[place:]))
    if not before and (not after or times[place] is None):
        return None
    gaps = [later - earlier for earlier, later in pairwise(before + after)] or [0]
    if before and after:
        grain = math.gcd(*gaps) or 1
        return before[-1] + grain * int(rng.integers((after[0] - before[-1]) // grain + 1))
    gap = gaps[rng.integers(len(gaps))]
    return before[-1] + gap if before else after[0] - gap
