"""The groups of test rows that a click study reports on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recflect.learning.clicks.features import Fold
from recflect.learning.clicks.measures import Sample
from recflect.learning.clicks.split import Split

ALL, NEW_ITEMS = "all", "new_items"
RARE_BELOW, SHORT_BELOW = 5, 40  # training ratings
FEWEST_OF_A_LABEL = 10


@dataclass(frozen=True)
class Slice:
    """`chosen` marks its rows among the test rows of all folds. `covered` is the share of them that have knowledge."""

    chosen: np.ndarray
    sample: Sample
    covered: float


def make_slices(split: Split, folds: Sequence[Fold]) -> dict[str, Slice]:
    """Return the slices that have enough rows to measure. All but `new_items` hold late ratings only."""
    users, items, labels = (
        np.concatenate([getattr(fold.test, name) for fold in folds]) for name in ("user", "item", "label")
    )
    new, training = np.concatenate([fold.new for fold in folds]), split.training
    of_user = np.bincount(split.users[training] + 1, minlength=folds[0].users)[users]
    of_item = np.bincount(split.items[training] + 1, minlength=folds[0].items)[items]
    covered = np.isin(users - 1, split.coverage.users) | np.isin(items - 1, split.coverage.items)
    marks = {
        ALL: ~new,
        NEW_ITEMS: new,
        "rare_items": ~new & (of_item < RARE_BELOW),
        "short_histories": ~new & (of_user < SHORT_BELOW),
    }
    samples = {name: Sample(users[chosen], items[chosen], labels[chosen]) for name, chosen in marks.items()}
    return {
        name: Slice(marks[name], sample, float(covered[marks[name]].mean()))
        for name, sample in samples.items()
        if has_both_labels(sample.labels) and min(sample.sizes) > 1
    }


def has_both_labels(labels: np.ndarray) -> bool:
    return bool(np.bincount(labels, minlength=2).min() >= FEWEST_OF_A_LABEL)
