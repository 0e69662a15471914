"""ROUGE-1 and ROUGE-L as F scores, unstemmed. On ASCII text they equal those of Google's `rouge-score` package.

That package throws away every other letter, which would score any two Russian or Greek reviews 0.
"""

from collections import Counter

from recflect.core.text import words


def rouge1(truth: str, text: str) -> float:
    first, second = _tokens(truth), _tokens(text)
    return _f_score((Counter(first) & Counter(second)).total(), first, second)


def rouge_l(truth: str, text: str) -> float:
    first, second = _tokens(truth), _tokens(text)
    longest = [0] * (len(second) + 1)
    for word in first:
        above, longest = longest, [0]
        for at, other in enumerate(second):
            longest.append(above[at] + 1 if word == other else max(above[at + 1], longest[at]))
    return _f_score(longest[-1], first, second)


def _tokens(text: str) -> list[str]:
    return words(text.replace("_", " "))


def _f_score(shared: int, first: list[str], second: list[str]) -> float:
    return 2 * shared / (len(first) + len(second)) if shared else 0.0
