"""The four metrics with the values that RobustExplain's released code gives."""

import math
import re
import statistics
from collections import Counter

from recflect.core.text import words
from recflect.evaluation.metrics.overlap import Parts, cosine, jaccard, ngrams, ratio

_REASONING = set(words("because since given considering matches reflects previous frequently often typically usually"))
_PRODUCT = set(words("category brand price quality feature rating review popular trending new similar related"))
_LIST_LINE = re.compile(r"^\s*[-*\d]", re.MULTILINE)


def compare(original: str, perturbed: str) -> Parts:
    a, b = words(original), words(perturbed)
    set_a, set_b = set(a), set(b)
    semantic = 0.4 * cosine(a, b) + 0.3 * _loose_bleu(a, b) + 0.3 * jaccard(set_a, set_b)
    keyword = (
        0.35 * jaccard(set_a & _REASONING, set_b & _REASONING)
        + 0.35 * jaccard(set_a & _PRODUCT, set_b & _PRODUCT)
        + 0.3 * jaccard({word for word in a if len(word) >= 3}, {word for word in b if len(word) >= 3})
    )
    lists_agree = bool(_LIST_LINE.search(original)) == bool(_LIST_LINE.search(perturbed))
    structure = (
        0.2 * ratio(_sentences(original), _sentences(perturbed))
        + 0.15 * ratio(original.count("\n") + 1, perturbed.count("\n") + 1)
        + 0.15 * (1.0 if lists_agree else 0.5)
        + 0.5 * jaccard(set(ngrams(a, 2)), set(ngrams(b, 2)))
    )
    length = (ratio(len(original), len(perturbed)) + ratio(len(a), len(b))) / 2
    return Parts(semantic, keyword, structure, length)


def _sentences(text: str) -> int:
    return len(re.split(r"[.!?]+", text.strip()))


def _loose_bleu(reference: list[str], candidate: list[str]) -> float:
    """Orders with no match are left out of the mean instead of making it zero."""
    precisions = []
    for order in range(1, min(4, len(candidate)) + 1):
        offered = Counter(ngrams(candidate, order))
        if matched := (offered & Counter(ngrams(reference, order))).total():
            precisions.append(matched / offered.total())
    if not precisions:
        return float(reference == candidate)
    return min(1.0, math.exp(1 - len(reference) / len(candidate))) * statistics.geometric_mean(precisions)
