"""AUC and log loss, with an uncertainty that counts the users, the items and the seeds as sampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import rankdata

from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import critical_t
from recflect.evaluation.statistics.paired import POWER


@dataclass(frozen=True)
class Sample:
    """The user, item and label of some test rows. Both labels occur, and so do two users and two items."""

    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray

    @property
    def sizes(self) -> tuple[int, int]:
        return len(np.unique(self.users)), len(np.unique(self.items))


def auc(labels: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the AUC of each row of `chances`, and each test row's influence on it, from DeLong's placements."""
    liked, ranks, placements = labels == 1, rankdata(chances, axis=1), np.empty(chances.shape)
    for side in (liked, ~liked):
        placements[:, side] = (ranks[:, side] - rankdata(chances[:, side], axis=1)) / (~side).sum()
    placements[:, ~liked] = 1 - placements[:, ~liked]
    values = placements[:, liked].mean(axis=1)
    return values, (placements - values[:, None]) / np.where(liked, liked.sum(), (~liked).sum())


def logloss(labels: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    losses = -np.log(np.clip(np.where(labels == 1, chances, 1 - chances), 1e-7, 1))
    values = losses.mean(axis=1)
    return values, (losses - values[:, None]) / len(labels)


METRICS: dict[str, Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]] = {"auc": auc, "logloss": logloss}


@dataclass(frozen=True)
class Figure:
    """A metric or a difference of two. `influence` is each test row's share of its error, averaged over the seeds."""

    sample: Sample
    by_seed: np.ndarray
    influence: np.ndarray

    @classmethod
    def of(cls, metric: str, sample: Sample, chances: np.ndarray) -> "Figure":
        values, influence = METRICS[metric](sample.labels, chances)
        return cls(sample, values, influence.mean(axis=0))

    @classmethod
    def mean(cls, figures: Sequence["Figure"]) -> "Figure":
        by_seed, influence = np.mean([f.by_seed for f in figures], 0), np.mean([f.influence for f in figures], 0)
        return cls(figures[0].sample, by_seed, influence)

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.sample, self.by_seed - other.by_seed, self.influence - other.influence)

    def error(self) -> float:
        """The standard error, clustered two ways (Cameron, Gelbach and Miller), with the variance between seeds."""
        of_users, of_items = (
            (np.bincount(groups, self.influence) ** 2).sum() * count / (count - 1)
            for groups, count in zip((self.sample.users, self.sample.items), self.sample.sizes, strict=True)
        )
        of_both = max(of_users + of_items - (self.influence**2).sum(), of_users, of_items)
        of_seeds = self.by_seed.var(ddof=1) / len(self.by_seed) if len(self.by_seed) > 1 else 0.0
        return float(np.sqrt(of_both + of_seeds))

    def estimate(self) -> Estimate:
        mean, reach = float(self.by_seed.mean()), critical_t(min(self.sample.sizes)) * self.error()
        return Estimate(mean, mean - reach, mean + reach)

    def p(self) -> float:
        """The two-sided p value against a true figure of 0."""
        error, freedom = self.error(), min(self.sample.sizes) - 1
        return 2 * float(special.stdtr(freedom, -abs(self.by_seed.mean()) / error)) if error else 1.0

    def detectable(self) -> float:
        """The smallest true figure whose interval would leave out 0 in four runs of five, at this standard error."""
        return (critical_t(min(self.sample.sizes)) + float(special.ndtri(POWER))) * self.error()
