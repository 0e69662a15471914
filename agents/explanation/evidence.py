"""Which rows to cite: the user's steady taste, or those that drove the item. Only the given history counts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import repeat
from operator import mul

from recflect.core.records import Affinity, Inputs

# Weights of: co-occurrence with the history and with the item, category share, categories shared with the item, rating.
WEIGHTS = (0.5, 2.0, 1.0, 1.0, 1.0)
# A fitted chance of noise stands in for the two signals that depend on the other rows, and counts only once it is high.
# Otherwise each stray row would reorder the user's own. The figures were chosen on `tune` users.
FITTED_WEIGHTS, SUSPECT_FROM_CHANCE, NOISE_WEIGHT = (0.0, 2.0, 0.0, 1.0, 1.0), 0.25, 10.0
_ADVANTAGES = (
    "goes better with the rest of the history",
    "is more often chosen together with the recommended item",
    "is of a kind that the user chooses more often",
    "is closer in kind to the recommended item",
    "has a higher rating",
    "is less likely to be a stray choice",
)
# The lowest tenth at which under 5% of the clean rows of `tune` users are stray: see benchmarks/noise.py.
STRAY_FROM_CHANCE = 0.4
STRAY_BELOW_FIT = 0.5


@dataclass(frozen=True)
class Evidence:
    """`rows` are the one or two to cite, and `link` a category that they and the recommended item all have.

    `stray` rows look like noise. `usable` has all that are fit to cite, best first: `rows`, then the others that are
    neither stray nor disliked.
    """

    rows: tuple[int, ...]
    link: str
    stray: tuple[int, ...]
    usable: tuple[int, ...] = ()


def choose_evidence(inputs: Inputs, hidden: Collection[int] = ()) -> Evidence:
    """The rows that best show steady taste, apart from the `hidden` ones. Position never counts."""
    history, scale = inputs.history, inputs.scale
    scores, stray = row_scores(inputs), _stray(inputs)
    shown = (index for index in range(len(history)) if index not in hidden)
    ranked = sorted(shown, key=lambda index: (-round(scores[index], 6), history[index].item.id))
    liked = [index for index in ranked if scale.liked(history[index].rating)]
    neutral = [index for index in ranked if index not in liked and not scale.disliked(history[index].rating)]
    candidates = liked or neutral
    if not candidates:
        return Evidence((), "", stray)

    def shared(*rows: int) -> set[str]:
        return set(inputs.item.categories).intersection(*(history[index].item.categories for index in rows))

    steady = [index for index in candidates if index not in stray]
    first = next((index for index in steady if shared(index)), (steady or candidates)[0])
    others = (index for index in steady if history[index].item.name != history[first].item.name)
    second = next((index for index in others if shared(first, index) or not shared(first)), None)
    rows = (first,) if second is None else (first, second)
    link = next((category for category in inputs.item.categories if category in shared(*rows)), "")
    usable = (*rows, *(index for index in (*liked, *neutral) if index not in (*rows, *stray)))
    return Evidence(tuple(sorted(rows, key=lambda index: history[index].item.name)), link, stray, usable)


def choose_drivers(inputs: Inputs, hidden: Collection[int] = ()) -> Evidence:
    """The two rows that did most for the recommendation, stray or not. If none did anything, the steady evidence."""
    history, usable = inputs.history, tuple(index for index in inputs.drivers if index not in hidden)
    if not usable:
        return choose_evidence(inputs, hidden)
    first = usable[0]
    rows = (first, *(index for index in usable if history[index].item.name != history[first].item.name))[:2]
    link = next((name for name in inputs.item.categories if all(name in history[i].item.categories for i in rows)), "")
    stray = tuple(index for index in _stray(inputs) if index not in usable)
    return Evidence(tuple(sorted(rows, key=lambda index: history[index].item.name)), link, stray, usable)


def row_scores(inputs: Inputs) -> list[float]:
    """How good a reason each row is: its weighted signals, and less if it may well be noise."""
    return list(map(sum, _weighted(inputs)))


def advantage(better: int, worse: int, inputs: Inputs) -> str:
    """In words, the signal that does most to put one row above another."""
    parts = _weighted(inputs)
    gaps = [high - low for high, low in zip(parts[better], parts[worse], strict=True)]
    return _ADVANTAGES[gaps.index(max(gaps))]


def _weighted(inputs: Inputs) -> list[list[float]]:
    chances = _chances(inputs)
    weights = FITTED_WEIGHTS if chances else WEIGHTS
    return [
        [*map(mul, weights, signals), -NOISE_WEIGHT * max(0.0, chance - SUSPECT_FROM_CHANCE)]
        for signals, chance in zip(_signals(inputs), chances or repeat(0.0), strict=False)
    ]


def _stray(inputs: Inputs) -> tuple[int, ...]:
    """By the fitted chance; on a log too small to fit, by co-occurrence and category together; with no log, none."""
    if chances := _chances(inputs):
        return tuple(index for index, chance in enumerate(chances) if chance >= STRAY_FROM_CHANCE)
    if not inputs.affinities:
        return ()
    return tuple(index for index, row in enumerate(_signals(inputs)) if max(row[0], row[2]) < STRAY_BELOW_FIT)


def _chances(inputs: Inputs) -> list[float]:
    return [affinity.noise for affinity in inputs.affinities if affinity.noise is not None]


def _signals(inputs: Inputs) -> list[tuple[float, ...]]:
    """Five signals a row, each from 0 to 1."""
    history = inputs.history
    affinities = inputs.affinities or [Affinity()] * len(history)
    uses = Counter(category for row in history for category in row.item.categories)
    wanted = set(inputs.item.categories)
    own = [set(row.item.categories) for row in history]
    columns = (
        _relative([affinity.to_history for affinity in affinities]),
        _relative([affinity.to_item for affinity in affinities]),
        _relative([max((uses[category] for category in categories), default=0) for categories in own]),
        [len(categories & wanted) / (len(categories | wanted) or 1) for categories in own],
        [0.5 if row.rating is None else inputs.scale.position(row.rating) for row in history],
    )
    return list(zip(*columns, strict=True))


def _relative(values: list[float]) -> list[float]:
    """Each as a share of the largest. A signal that is absent altogether counts against no row."""
    largest = max(values, default=0)
    return [value / largest if largest else 1.0 for value in values]
