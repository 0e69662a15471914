"""Knowledge whose worth is known beforehand, to show what a run can and can't detect."""

import numpy as np

from recflect.learning.clicks.adapter import effects, has_vector
from recflect.learning.clicks.features import Rows, Vectors

PLANTED, SHUFFLED = "planted", "shuffled"
CONTROLS = (PLANTED, SHUFFLED)
CORRELATION = 0.6


def shuffled(knowledge: Vectors, seed: int) -> Vectors:
    """Deal the vectors out again among the users, and the items, that have one."""
    rng, dealt = np.random.default_rng(seed), Vectors(knowledge.users.copy(), knowledge.items.copy())
    for vectors in (dealt.users, dealt.items):
        covered = has_vector(vectors)
        vectors[covered] = vectors[rng.permutation(covered)]
    return dealt


def planted(knowledge: Vectors, rows: Rows, seed: int) -> Vectors:
    """Add a signal to shuffled vectors, along a random direction and as wide as their first principal component.

    It has a set correlation with how well each subject is liked in `rows`. Those include the test rows, on purpose.
    """
    rng, dealt = np.random.default_rng([seed, 1]), shuffled(knowledge, seed)
    for vectors, own, others in ((dealt.users, rows.user, rows.item), (dealt.items, rows.item, rows.user)):
        if len(covered := has_vector(vectors)) < 3:
            continue
        means, weights = effects(own, others, rows.categories, rows.label, len(vectors))
        truth, noise = _standard((means * weights)[covered]), rng.normal(size=len(covered))
        noise = _standard(noise - truth * (truth @ noise) / len(truth))
        signal = CORRELATION * truth + np.sqrt(1 - CORRELATION**2) * noise
        width = np.linalg.norm(vectors[covered] - vectors[covered].mean(axis=0), 2) / np.sqrt(len(covered))
        direction = rng.normal(size=vectors.shape[1])
        vectors[covered] += np.outer(max(width, 1e-3) * signal, direction / np.linalg.norm(direction))
    return dealt


def _standard(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / max(values.std(), 1e-9))
