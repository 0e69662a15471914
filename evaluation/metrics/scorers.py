"""The scorers by name, and the weighted sum that is robustness."""

from collections.abc import Sequence

from recflect.evaluation.metrics import paper, reference
from recflect.evaluation.metrics.overlap import Parts

SCORERS = {"paper": paper.compare, "reference": reference.compare}


def robustness(parts: Parts, weights: Sequence[float]) -> float:
    return min(1.0, sum(part * weight for part, weight in zip(parts, weights, strict=True)) / sum(weights))


def score_pair(original: str, perturbed: str, scorer: str, weights: Sequence[float]) -> dict[str, float]:
    parts = SCORERS[scorer](original, perturbed)
    return {**parts._asdict(), "robustness": robustness(parts, weights)}
