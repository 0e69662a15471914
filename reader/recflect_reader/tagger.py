"""Running the trained model on a text: how likely each token is to have each role, and to lie in each kind of span."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from recflect_reader.encoder import Encoder, Tokenizer, Weights
from recflect_reader.marks import CATEGORIES, KINDS, NAMES, ROLES, Mark, Span, tokens_within

WINDOW, MARGIN = 224, 40  # in tokens. A long text is read in windows, and of each only the middle is kept.
WINDOWS_AT_ONCE = 4
FARTHEST_TIE = 6  # in marks; all that are farther apart count alike
TIE_WIDTH = 64
SHORTEST_SPAN = 3  # tokens
CHANGE_OF_KIND = 2.0  # its cost, in log-likelihood
# Where a mark ends is decided by its family, and only then its role by all its tokens together.
_FAMILIES = np.array(
    [[role in family for family in (("",), NAMES, CATEGORIES, ("R",), ("N",))] for role in ROLES], np.float32
)
_NAMES = 1
_INSIDE_A_WORD = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u9fff]{2}")  # of a script that has spaces
_CLAIMING = np.array([role not in ("", "O", "M", "C") for role in ROLES], np.float32)


@dataclass(frozen=True)
class Tags:
    """Each array has a row for each token. `roles`, `starts` and `kinds` are probabilities."""

    text: str
    offsets: list[tuple[int, int]]
    roles: np.ndarray
    starts: np.ndarray
    kinds: np.ndarray
    asks: np.ndarray
    answers: np.ndarray
    distances: np.ndarray

    def marks(self) -> Iterator[Mark]:
        families = (self.roles @ _FAMILIES).argmax(axis=1)
        # Two titles have a comma or a word between them, but two categories may not.
        is_apart = (self.starts[:, 0] > 0.5) & (families != _NAMES)
        new = np.cumsum((np.diff(families, prepend=0) != 0) | is_apart)
        for _, run in groupby(np.flatnonzero(families).tolist(), new.__getitem__):
            tokens = list(run)
            start, end = self._characters(tokens)
            if any(map(str.isalnum, self.text[start:end])):
                chances = self.roles[tokens].mean(axis=0) * _FAMILIES[:, families[tokens[0]]]
                yield Mark(start, end, ROLES[chances.argmax()])

    def spans(self) -> Iterator[Span]:
        path = _likeliest_path(np.log(self.kinds + 1e-3))
        for kind, run in groupby(range(len(path)), path.__getitem__):
            if kind:
                yield Span(*self._characters(list(run)), KINDS[kind])

    def faint(self, least: float) -> Iterator[tuple[int, int]]:
        """The stretches that have at least this chance of claiming something of the user."""
        of_role, of_kind = self.roles @ _CLAIMING >= least, self.kinds[:, 1:-1].sum(axis=1) >= least
        for chosen, shortest in ((of_role, 1), (of_kind, SHORTEST_SPAN)):
            for inside, run in groupby(range(len(chosen)), chosen.__getitem__):
                if inside and len(tokens := list(run)) >= shortest:
                    yield self._characters(tokens)

    def role_chances(self, start: int, end: int) -> dict[str, float]:
        return dict(zip(ROLES, self._mean(self.roles, start, end).tolist(), strict=True))

    def kind_chances(self, start: int, end: int) -> dict[str, float]:
        return dict(zip(KINDS, self._mean(self.kinds, start, end).tolist(), strict=True))

    def tie(self, title: tuple[int, int], other: tuple[int, int], distance: int) -> float:
        """The chance that they belong together. `distance` is how many marks on the other stands."""
        score = self._mean(self.asks, *title) @ self._mean(self.answers, *other)
        nearness = self.distances[np.clip(distance, -FARTHEST_TIE, FARTHEST_TIE) + FARTHEST_TIE]
        return float(expit(score / TIE_WIDTH**0.5 + nearness))

    def _mean(self, values: np.ndarray, start: int, end: int) -> np.ndarray:
        """Over the words there. A title's quotation marks are no part of it to the tagger."""
        within = tokens_within(self.offsets, start, end)
        tokens = [at for at in within if any(map(str.isalnum, self.text[slice(*self.offsets[at])]))]
        return np.asarray(values[tokens].sum(axis=0) / max(1, len(tokens)))

    def _characters(self, tokens: Sequence[int]) -> tuple[int, int]:
        start, end = self.offsets[tokens[0]][0], self.offsets[tokens[-1]][1]
        return end - len(self.text[start:end].lstrip()), end


class Tagger:
    def __init__(self, folder: Path, tokenizer: Tokenizer, weights: Weights) -> None:
        self._tokenizer, self._encoder = tokenizer, Encoder(folder, weights)
        self._heads = {name: each.astype(np.float32) for name, each in weights.items() if name.startswith("heads.")}
        self._distances = weights["distances"].astype(np.float32)

    def tag(self, text: str) -> Tags:
        ids, offsets = self._tokenizer.split(text)
        states = np.concatenate([*self._states(ids)])
        roles, starts, kinds, asks, answers = (
            states @ self._heads[f"heads.{name}.weight"].T + self._heads[f"heads.{name}.bias"]
            for name in ("roles", "starts", "kinds", "asks", "answers")
        )
        roles, kinds = (_by_word(softmax(each, axis=1), text, offsets) for each in (roles, kinds))
        starts = expit(starts) * _opens_word(text, offsets)[:, None]
        return Tags(text, offsets, roles, starts, kinds, asks, answers, self._distances)

    def _states(self, ids: list[int]) -> Iterator[np.ndarray]:
        firsts = range(0, max(1, len(ids) - 2 * MARGIN), WINDOW - 2 * MARGIN)
        for at in range(0, len(firsts), WINDOWS_AT_ONCE):
            batch = firsts[at : at + WINDOWS_AT_ONCE]
            encoded = self._encoder.encode([ids[first : first + WINDOW] for first in batch])
            for first, states in zip(batch, encoded, strict=True):
                yield states[1:-1][MARGIN if first else 0 : None if first == firsts[-1] else WINDOW - MARGIN]


def _opens_word(text: str, offsets: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.array([not (start and _INSIDE_A_WORD.match(text, start - 1)) for start, _ in offsets], bool)


def _by_word(chances: np.ndarray, text: str, offsets: Sequence[tuple[int, int]]) -> np.ndarray:
    """Each token gets its word's mean, so that no mark ends inside a word."""
    word = np.cumsum(_opens_word(text, offsets))
    sums = np.zeros((len(word) + 1, chances.shape[1]), np.float32)
    np.add.at(sums, word, chances)
    return np.asarray(sums[word] / np.bincount(word)[word, None])


def _likeliest_path(scores: np.ndarray) -> list[int]:
    """Viterbi's, where any change of class has the same cost."""
    totals = np.zeros((len(scores) + 1, scores.shape[1]))
    for at, row in enumerate(scores):
        totals[at + 1] = row + np.maximum(totals[at], totals[at].max() - CHANGE_OF_KIND)
    path = [int(totals[-1].argmax())]
    for total in totals[-2:0:-1]:
        path.append(path[-1] if total[path[-1]] >= total.max() - CHANGE_OF_KIND else int(total.argmax()))
    return path[::-1][: len(scores)]
