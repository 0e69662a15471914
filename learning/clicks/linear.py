"""The backbone that needs no PyTorch: logistic regression. Its adapter is a PCA."""

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from recflect.learning.clicks.features import Clicks, Vectors

COMPONENTS = 8
STRENGTHS = (0.03, 0.1, 0.3, 1.0, 3.0)
# One penalty holds for all features, so at full weight knowledge that says little would be overfitted.
KNOWLEDGE_WEIGHTS = (0.3, 1.0)


def predict(clicks: Clicks, knowledge: Vectors | None, seed: int) -> np.ndarray:
    fitting, validation = clicks.fitting_and_validation(seed)
    tries = []
    for adapted in _weighted(knowledge) if knowledge else [None]:
        known, held, test = (_features(clicks, adapted, rows) for rows in (fitting, validation, clicks.test))
        for strength in STRENGTHS:
            model = LogisticRegression(C=strength, max_iter=500).fit(known, fitting[:, 2])
            loss = log_loss(validation[:, 2], model.predict_proba(held), labels=[0, 1])
            tries.append((loss, np.asarray(model.predict_proba(test)[:, 1])))
    return min(tries, key=lambda each: each[0])[1]


def _weighted(knowledge: Vectors) -> list[Vectors]:
    users, items = _adapted(knowledge.users), _adapted(knowledge.items)
    return [Vectors(weight * users, weight * items) for weight in KNOWLEDGE_WEIGHTS]


def _adapted(vectors: np.ndarray) -> np.ndarray:
    if not vectors.any():
        return vectors[:, :1]
    reduced = PCA(min(COMPONENTS, *vectors.shape), svd_solver="full").fit_transform(vectors)
    return np.asarray(reduced / reduced.std() / np.sqrt(reduced.shape[1]))


def _features(clicks: Clicks, adapted: Vectors | None, rows: np.ndarray) -> sparse.csr_matrix:
    users, items = rows[:, 0], rows[:, 1]
    item_count = len(clicks.categories)
    likes, dislikes = ((past[users] > 0).sum(axis=1, keepdims=True) for past in (clicks.liked, clicks.disliked))
    blocks = [
        _bag(users[:, None], len(clicks.liked)),
        _bag(items[:, None], item_count),
        _bag(clicks.categories[items], clicks.categories.max() + 1),
        _bag(clicks.liked[users], item_count),
        _bag(clicks.disliked[users], item_count),
        (likes - dislikes) / np.maximum(likes + dislikes, 1),
    ]
    if adapted:
        of_user, of_item = adapted.users[users - 1], adapted.items[items - 1]
        blocks += [of_user, of_item, (of_user[:, :, None] * of_item[:, None, :]).reshape(len(rows), -1)]
    return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")


def _bag(numbers: np.ndarray, width: int) -> sparse.csr_matrix:
    """Each row's numbers as shares that add up to 1, leaving out the padding."""
    shares = (numbers > 0) / np.maximum((numbers > 0).sum(axis=1, keepdims=True), 1)
    places = np.repeat(np.arange(len(numbers)), numbers.shape[1]), numbers.ravel()
    return sparse.csr_matrix((shares.ravel(), places), shape=(len(numbers), width))
