"""AUC and log loss over all test rows, with an uncertainty that counts both the users and the seeds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import t_interval

MOST_GROUPS = 200


def auc(labels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each row of `chances`. The rank formula is many times quicker than a curve, and it is needed often."""
    liked, others = int(labels.sum()), int((1 - labels).sum())
    if not liked or not others:
        return np.full(len(chances), 0.5)
    return np.asarray(
        (rankdata(chances, axis=1)[:, labels == 1].sum(axis=1) - liked * (liked + 1) / 2) / (liked * others)
    )


def logloss(labels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return np.asarray(-np.log(np.clip(np.where(labels == 1, chances, 1 - chances), 1e-7, 1)).mean(axis=1))


METRICS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {"auc": auc, "logloss": logloss}


@dataclass(frozen=True)
class Figure:
    """`by_seed` is the metric on all users. `without` is its mean over seeds with each user left out in turn."""

    by_seed: np.ndarray
    without: np.ndarray

    @classmethod
    def of(cls, metric: str, test: np.ndarray, chances: np.ndarray) -> "Figure":
        groups, labels, measure = test[:, 0] % MOST_GROUPS, test[:, 2], METRICS[metric]
        rests = (groups != group for group in np.unique(groups))
        return cls(measure(labels, chances), np.array([measure(labels[r], chances[:, r]).mean() for r in rests]))

    @classmethod
    def mean(cls, figures: list["Figure"]) -> "Figure":
        return cls(np.mean([f.by_seed for f in figures], axis=0), np.mean([f.without for f in figures], axis=0))

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.by_seed - other.by_seed, self.without - other.without)

    def estimate(self) -> Estimate:
        return t_interval(self.pseudo_values())

    def pseudo_values(self) -> list[float]:
        """The jackknife's value for each user, spread further by the variance between seeds."""
        users, seeds = len(self.without), len(self.by_seed)
        spread = (users - 1) * (self.without.mean() - self.without)
        of_users = spread.var(ddof=1) / users
        of_seeds = self.by_seed.var(ddof=1) / seeds if seeds > 1 else 0.0
        widening = np.sqrt(1 + of_seeds / of_users) if of_users else 1.0
        return [float(each) for each in self.by_seed.mean() + widening * spread]
