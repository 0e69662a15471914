"""The four metrics as the RobustExplain paper describes them."""

from functools import lru_cache

from nltk.stem.porter import PorterStemmer
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from recflect.core.text import words
from recflect.evaluation.metrics.overlap import Parts, cosine, jaccard, ratio

_stem = lru_cache(maxsize=65536)(PorterStemmer().stem)
_ADD_ONE = SmoothingFunction().method2


def compare(original: str, perturbed: str) -> Parts:
    a, b = words(original), words(perturbed)
    return Parts(cosine(a, b), jaccard(_keywords(a), _keywords(b)), _bleu(a, b), ratio(len(a), len(b)))


def _keywords(tokens: list[str]) -> set[str]:
    return {_stem(token) for token in tokens if token not in ENGLISH_STOP_WORDS}


def _bleu(reference: list[str], candidate: list[str]) -> float:
    # Under four words there is no 4-gram to match, and BLEU would mark identical texts down.
    if reference == candidate:
        return 1.0
    return float(sentence_bleu([reference], candidate, smoothing_function=_ADD_ONE))
