"""Which rows are the user's steady taste, judged from the given history alone. Position never counts."""

from collections import Counter
from dataclasses import dataclass

from recflect.core.records import Affinity, Inputs

# Weights of: co-occurrence with the history and with the item, category share, categories shared with the item, rating.
WEIGHTS = (0.5, 2.0, 1.0, 1.0, 1.0)
STRAY_BELOW = 0.5


@dataclass(frozen=True)
class Evidence:
    """`rows` are the one or two to cite, and `link` a category that they and the recommended item all have."""

    rows: tuple[int, ...]
    link: str
    stray: tuple[int, ...]


def choose_evidence(inputs: Inputs) -> Evidence:
    history, scale = inputs.history, inputs.scale
    signals = _signals(inputs)
    scores = [sum(weight * signal for weight, signal in zip(WEIGHTS, row, strict=True)) for row in signals]
    ranked = sorted(range(len(history)), key=lambda index: (-round(scores[index], 6), history[index].item.id))
    liked = [index for index in ranked if scale.liked(history[index].rating)]
    usable = liked or [index for index in ranked if not scale.disliked(history[index].rating)]
    stray = tuple(index for index, row in enumerate(signals) if max(row[0], row[2]) < STRAY_BELOW)
    if not usable:
        return Evidence((), "", stray)

    def shared(*rows: int) -> set[str]:
        return set(inputs.item.categories).intersection(*(history[index].item.categories for index in rows))

    first = next((index for index in usable if shared(index) and index not in stray), usable[0])
    others = (index for index in usable if history[index].item.name != history[first].item.name and index not in stray)
    second = next((index for index in others if shared(first, index) or not shared(first)), None)
    rows = (first,) if second is None else (first, second)
    link = next((category for category in inputs.item.categories if category in shared(*rows)), "")
    return Evidence(tuple(sorted(rows, key=lambda index: history[index].item.name)), link, stray)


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
