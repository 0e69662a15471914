"""Which edits to try. Several go into one history, so that one text tests them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, cycle, islice

import numpy as np

from recflect.core.records import Inputs, Item, Op, RowEdit
from recflect.evaluation.cases.perturbations import time_at
from recflect.evaluation.cases.sampler import NotApplicable, Sampler
from recflect.evaluation.jobs.stress import edits as ops

OPS: tuple[Op, ...] = ("insert", "delete", "swap", "blank", "rerate")
FIELDS: tuple[ops.Field, ...] = ("rating", "categories", "time")
# The guided search's tries, in rotation. The later ones pair every edit with every other, and with itself.
PATTERNS: tuple[tuple[Op, ...], ...] = (
    ("insert", "insert"),
    ("rerate", "swap"),
    ("insert", "blank", "rerate", "swap"),
    OPS,
    ("insert", "insert", "rerate", "rerate"),
    ("delete", "delete", "blank", "blank"),
    ("swap", "swap", "delete", "rerate"),
)
NEIGHBOURS = 12
DRAWS = 20  # of a random edit, before concluding that the history allows none


class Proposals:
    """The edits of one user's history. Ratings are the user's own, and inserted items are real and unseen."""

    def __init__(self, inputs: Inputs, sampler: Sampler) -> None:
        self._inputs, self._history, self._sampler, self._rng = inputs, inputs.history, sampler, sampler.rng
        self._ratings = sorted(row.rating for row in inputs.history if row.rating is not None)
        self._names = {inputs.item.name, *(row.item.name for row in inputs.history)}

    def guided(self, cited: Sequence[int]) -> Iterator[tuple[RowEdit, ...]]:
        """Start with well-rated neighbours of the item and with the `cited` rows, and end with random edits."""
        likely = self._likely(list(cited))
        queues = {op: filter(None, chain(likely[op], self._draws(op))) for op in OPS}
        for pattern in cycle(PATTERNS):
            yield ops.compatible(filter(None, (next(queues[op], None) for op in pattern)), self._history)

    def random(self, cited: Sequence[int]) -> Iterator[tuple[RowEdit, ...]]:
        """The baseline: as many edits a try, each of any kind and at any row."""
        queues = {op: self._draws(op) for op in OPS}
        for pattern in cycle(PATTERNS):
            drawn = (next(queues[OPS[self._rng.integers(len(OPS))]], None) for _ in range(DRAWS * len(pattern)))
            yield ops.compatible(filter(None, drawn), self._history)[: len(pattern)]

    def _likely(self, cited: list[int]) -> dict[Op, list[RowEdit | None]]:
        history, scale, last = self._history, self._inputs.scale, len(self._history) - 1
        low, high = self._extremes
        nearness = [each.to_item for each in self._inputs.affinities] or [0.0] * len(history)
        uncited = [place for place in range(len(history)) if place not in cited]
        rivals = sorted(uncited, key=lambda place: -nearness[place])
        worst = sorted(uncited, key=lambda place: history[place].rating or 0)[:2]
        # Models favour the ends of a list, and the rows beside those that they cite.
        places = [len(history), 0, *cited]
        ratings = cycle((high, high, low))
        salient = list(dict.fromkeys((*cited, last, 0)))
        moves = [(place, end) for place in (*worst, *cited) for end in (last, 0, *cited[:1])]
        rerated = [(place, low) for place in cited] + [(place, high) for place in rivals[:2]]
        rerated += [(place, low) for place in (last, 0, *rivals[:2])]
        return {
            "insert": [
                self._insertion(*each) for each in zip(self._neighbours(), cycle(places), ratings, strict=False)
            ],
            "delete": [ops.delete(history, place) for place in salient],
            "swap": [ops.swap(history, place, other) for place, other in moves if place != other],
            "blank": [ops.blank(history, place, field) for place in salient for field in FIELDS[:2]],
            "rerate": [ops.rerate(history, place, rating, scale) for place, rating in rerated if rating is not None],
        }

    @cached_property
    def _extremes(self) -> tuple[float | None, float | None]:
        """The user's lowest and highest rating. If they dislike nothing, the lowest in the log stands in."""
        if not self._ratings:
            return None, None
        scale, low, high = self._inputs.scale, self._ratings[0], self._ratings[-1]
        dataset_low = float(np.nanmin(self._sampler.dataset.ratings))
        return low if scale.disliked(low) else dataset_low, high if scale.liked(high) else scale.high

    def _neighbours(self) -> list[Item]:
        """The unseen items that other users most often have with the recommended one; those of its category first."""
        data, item = self._sampler.dataset, self._inputs.item
        together = (data.matrix @ data.matrix[data.index_of[item.id]].T).toarray().ravel()
        cosines = together / np.sqrt(np.maximum(data.popularity, 1))
        ranked = np.lexsort((-data.popularity, -cosines))
        items = (data.items[index] for index in ranked[self._sampler.allowed[ranked]])
        nearest = list(islice((each for each in items if each.name not in self._names), NEIGHBOURS))
        return sorted(nearest, key=lambda each: -len(set(each.categories) & set(item.categories)))

    def _insertion(self, item: Item, place: int, rating: float | None) -> RowEdit:
        history = self._history
        time = time_at(place, [row.time for row in history], self._rng)
        row = self._sampler.row_like(tuple(replace(row, rating=rating) for row in history), item, time)
        return ops.insert(history, place, row, self._inputs.scale)

    def _draws(self, op: Op) -> Iterator[RowEdit]:
        while edit := next(filter(None, (self._draw(op) for _ in range(DRAWS))), None):
            yield edit

    def _draw(self, op: Op) -> RowEdit | None:
        history, rng = self._history, self._rng
        place, other = map(int, rng.integers(len(history), size=2))
        rating = history[other].rating
        if op == "insert":
            try:
                [item] = self._sampler.draw(1)
            except NotApplicable:
                return None
            return (
                None if item.name in self._names else self._insertion(item, int(rng.integers(len(history) + 1)), rating)
            )
        if op == "delete":
            return ops.delete(history, place)
        if op == "swap":
            return ops.swap(history, place, other) if place != other else None
        if op == "blank":
            return ops.blank(history, place, FIELDS[rng.integers(len(FIELDS))])
        ratings = [each for each in (*self._extremes, *self._ratings) if each is not None]
        return ops.rerate(history, place, ratings[rng.integers(len(ratings))], self._inputs.scale) if ratings else None
