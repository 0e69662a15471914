"""How an item's rank among its rivals rests on the rows of a history."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import combinations

import numpy as np

from recflect.core.records import History, Scale

MOST_TRIED = 30
TIE = 1e-5
_NUMBER = "<f4"


@dataclass(frozen=True)
class ScoreTable:
    """A column for the item, and one for each rival: its score, and then each row's share of that."""

    table: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> "ScoreTable":
        """Scale it to fit 32 bits, as only the order of scores matters: the item scores 0, and no figure is over 1."""
        table = np.vstack([table[0] - table[0, 0], table[1:]])
        return cls((table / (np.abs(table).max() or 1)).astype(_NUMBER))

    @classmethod
    def unpacked(cls, packed: str, rows: int) -> "ScoreTable":
        return cls(np.frombuffer(zlib.decompress(base64.b64decode(packed)), _NUMBER).reshape(rows + 1, -1))

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(self.table.tobytes(), 1)).decode()

    @cached_property
    def shares(self) -> list[float]:
        """Each row's share of the item's score."""
        return list(self.table[1:, 0].tolist())

    def falls(self, rows: Sequence[int], count: int) -> np.ndarray:
        """The places that the item loses without `count` of these rows, for each of their combinations in turn."""
        shares = self.table[1:][list(rows)]
        removed = reduce(np.add, (shares[places] for places in _combinations(len(rows), count)))
        return np.asarray(_ranks(self.table[0] - removed) - self._rank)

    @cached_property
    def _rank(self) -> np.ndarray:
        return _ranks(self.table[:1])

    def drivers(self, history: History, scale: Scale) -> tuple[int, ...]:
        """The rows that raised the item's score and are not disliked. The pair whose removal costs most places leads.

        The largest shares are not enough: a row that lifts the rivals as much is not why this item came first.
        """
        rows = [at for at, row in enumerate(history) if self.shares[at] > 0 and not scale.disliked(row.rating)]
        rows.sort(key=lambda at: (-self.shares[at], history[at].item.id))
        if len(rows) < 2:
            return tuple(rows)
        alone, tried = dict(zip(rows, self.falls(rows, 1).tolist(), strict=True)), rows[:MOST_TRIED]
        pair = list(combinations(tried, 2))[self.falls(tried, 2).argmax()]
        return tuple(sorted(rows, key=lambda at: (at not in pair, -alone[at])))


def _ranks(scores: np.ndarray) -> np.ndarray:
    """For each row of scores, how many rivals are ahead of the item. A tie counts as half."""
    leads = scores[:, 1:] - scores[:, :1]
    halves = (leads > TIE).view(np.uint8) + (leads >= -TIE).view(np.uint8)
    return np.asarray(halves.sum(axis=1, dtype=np.uint16) / 2)


@lru_cache(maxsize=256)
def _combinations(size: int, count: int) -> np.ndarray:
    """A column for each way to choose `count` of `size` places."""
    return np.array(list(combinations(range(size), count))).T
