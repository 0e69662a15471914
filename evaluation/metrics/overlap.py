"""The arithmetic that the scorers share."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple


class Parts(NamedTuple):
    semantic: float
    keyword: float
    structure: float
    length: float


PARTS = Parts._fields


def ngrams(tokens: Sequence[str], order: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(order)), strict=False))


def cosine(first: Sequence[str], second: Sequence[str]) -> float:
    """Of word counts."""
    a, b = Counter(first), Counter(second)
    if not a or not b:
        return float(a == b)
    squares = sum(n * n for n in a.values()) * sum(n * n for n in b.values())
    return sum(count * b[word] for word, count in a.items()) / math.sqrt(squares)


def jaccard(first: Set[object], second: Set[object]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0


def ratio(first: int, second: int) -> float:
    return min(first, second) / max(first, second) if first or second else 1.0
