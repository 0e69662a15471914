"""The backbone that needs no PyTorch: logistic regression."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from recflect.learning.clicks.features import MOODS, Fold, Rows, Vectors, bag

STRENGTHS = (0.1, 0.3, 1.0)


def predict(fold: Fold, knowledge: Vectors | None, seed: int) -> np.ndarray:
    """The fit has no chance in it, so the seed changes nothing."""
    fitting, validation = fold.fitting_and_validation()
    known, held, test = (_features(fold, knowledge, rows) for rows in (fitting, validation, fold.test))
    model = LogisticRegression(solver="newton-cg", warm_start=True)

    def loss(strength: float) -> float:
        chances = model.set_params(C=strength).fit(known, fitting.label).predict_proba(held)
        return float(log_loss(validation.label, chances, labels=[0, 1]))

    model.set_params(C=min(STRENGTHS, key=loss))
    model.fit(sparse.vstack([known, held]), np.concatenate([fitting.label, validation.label]))
    return np.asarray(model.predict_proba(test)[:, 1])


def _features(fold: Fold, knowledge: Vectors | None, rows: Rows) -> sparse.csr_matrix:
    blocks = [bag(numbers, fold.items) for numbers in (rows.item, rows.liked, rows.disliked)]
    blocks += [bag(rows.categories, fold.categories), bag(rows.mood, MOODS)]
    if fold.user_id:
        blocks.append(bag(rows.user, fold.users))
    if knowledge:
        of_user, of_item = knowledge.users[rows.user], knowledge.items[rows.item]
        blocks += [of_user, of_item, *(of_item * column[:, None] for column in of_user.T)]
    return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
