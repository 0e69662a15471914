"""Reducing knowledge vectors to the few numbers that a backbone is given.

A network that reads whole vectors of a few hundred items learns them by heart, as it does ids, and then knows nothing
of a new one. So the vectors are reduced first, by a regression that never sees the item that it scores.
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from recflect.learning.clicks.features import Fold, Vectors, bag

MOST_COMPONENTS, SUBJECTS_A_COMPONENT = 8, 100
PRIOR_ROWS = 8  # a mean of this many ratings is about half signal
PENALTIES = np.logspace(-1, 4, 16)  # in units of the vectors' total variance
SCORE_SCALE, COMPONENT_SCALE = 10.0, 0.2


def adapted(knowledge: Vectors, fold: Fold) -> Vectors:
    """Give each user and item the liking that its vector predicts, then the vector's leading principal components."""
    return Vectors(
        *(_reduced(vectors, fold, side) for side, vectors in (("user", knowledge.users), ("item", knowledge.items)))
    )


def has_vector(vectors: np.ndarray) -> np.ndarray:
    return np.flatnonzero(vectors.any(axis=1))


def effects(
    own: np.ndarray, others: np.ndarray, categories: np.ndarray, labels: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each subject's share of likes beyond what the other side and the categories explain, and its weight."""
    given = sparse.hstack([bag(numbers, numbers.max() + 1) for numbers in (others, categories)], format="csr")
    residuals = labels - Ridge(PRIOR_ROWS).fit(given, labels).predict(given)
    counts = np.bincount(own, minlength=size)
    return np.bincount(own, residuals, size) / np.maximum(counts, 1), counts / (counts + PRIOR_ROWS)


def _reduced(vectors: np.ndarray, fold: Fold, side: str) -> np.ndarray:
    covered, rows = has_vector(vectors), fold.training
    if len(covered) < 2:
        return np.zeros((len(vectors), 0), dtype=np.float32)
    own, others = (rows.user, rows.item) if side == "user" else (rows.item, rows.user)
    targets, weights = (each[covered] for each in effects(own, others, rows.categories, rows.label, len(vectors)))
    weights = weights + 1e-9
    centred = vectors[covered] - np.average(vectors[covered], axis=0, weights=weights)
    centred /= max(np.sqrt(np.average((centred**2).sum(axis=1), weights=weights)), 1e-6)
    spreads, axes = np.linalg.eigh((centred.T * weights) @ centred)
    rotated = centred @ axes
    score = _left_out_ridge(rotated, spreads, targets - np.average(targets, weights=weights), weights)
    leading = rotated[:, ::-1][:, : min(MOST_COMPONENTS, 1 + len(covered) // SUBJECTS_A_COMPONENT)]
    reduced = np.zeros((len(vectors), 1 + leading.shape[1]), dtype=np.float32)
    reduced[covered] = np.column_stack([SCORE_SCALE * score, COMPONENT_SCALE * leading / max(leading.std(), 1e-6)])
    return reduced


def _left_out_ridge(rotated: np.ndarray, spreads: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Predict each target from all the others, at the best penalty. The features are uncorrelated under `weights`.

    scikit-learn's RidgeCV has such predictions too, but none for a row of no weight, which a new item is.
    """
    shrunk = 1 / (spreads[:, None] + PENALTIES)
    fitted = rotated @ (shrunk * (rotated.T @ (weights * targets))[:, None])
    leverage = weights[:, None] * (rotated**2 @ shrunk)
    left_out = (fitted - leverage * targets[:, None]) / (1 - leverage)
    return np.asarray(left_out[:, np.argmin(weights @ (left_out - targets[:, None]) ** 2)])
