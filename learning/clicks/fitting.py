"""Fitting every backbone with every kind of knowledge, in every fold and with every seed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from recflect.core.progress import Progress
from recflect.learning.clicks import linear
from recflect.learning.clicks.adapter import adapted
from recflect.learning.clicks.features import Fold, Vectors

LINEAR = "logistic"
BACKBONES = (LINEAR, "dien", "gru4rec", "autoint", "fignn", "dcn", "deepfm")

# From a seed to the knowledge. Only a control's depends on it.
Kind = Callable[[int], Vectors | None]


def fit_all(
    backbones: Sequence[str],
    kinds: Mapping[str, Kind],
    folds: Sequence[Fold],
    seeds: Sequence[int],
    jobs: int,
    progress: Progress,
) -> dict[tuple[str, str], np.ndarray]:
    """Return, by backbone and kind, a row of chances for each seed over the test rows of all folds in turn."""

    def fits() -> Iterator[object]:
        for kind, seed in product(kinds.values(), seeds):
            vectors = kind(seed)
            for fold in folds:
                with threadpool_limits(1):
                    reduced = vectors and adapted(vectors, fold)
                yield from (delayed(predict)(backbone, fold, reduced, seed) for backbone in backbones)

    keys = [(backbone, kind) for kind, _, _, backbone in product(kinds, seeds, folds, backbones)]
    found: dict[tuple[str, str], list[np.ndarray]] = {key: [] for key in product(backbones, kinds)}
    results = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)(fits())
    for done, (key, chances) in enumerate(zip(keys, results, strict=True), 1):
        found[key].append(chances)
        progress.counting("Click models", done, len(keys))
    return {key: np.concatenate(parts, dtype=float).reshape(len(seeds), -1) for key, parts in found.items()}


def predict(backbone: str, fold: Fold, knowledge: Vectors | None, seed: int) -> np.ndarray:
    """Return the chance of a like in each test row. `knowledge` has been through the adapter."""
    if not len(fold.test):
        return np.zeros(0)
    fit: Callable[[Fold, Vectors | None, int], np.ndarray] = linear.predict
    if backbone != LINEAR:
        from recflect.learning.clicks import neural

        fit = partial(neural.predict, backbone)
    # These models are too small to gain from threads, which crawl if anything else is running.
    with threadpool_limits(1):
        return fit(fold, knowledge, seed)
