"""A recommender's table of scores and shares, in the compact form that a case stores."""

import base64
import zlib

import numpy as np

_NUMBER = "<f4"


def pack(table: np.ndarray) -> str:
    """Only the order of scores matters, so the item's is made 0 and the largest figure 1: any range fits 32 bits."""
    table = np.vstack([table[0] - table[0, 0], table[1:]])
    table /= np.abs(table).max() or 1
    return base64.b64encode(zlib.compress(table.astype(_NUMBER).tobytes(), 1)).decode()


def unpack(packed: str, rows: int) -> np.ndarray:
    """The table of a history of this many rows: a column for each item, with its score and then each row's share."""
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), _NUMBER).reshape(rows + 1, -1).astype(np.float64)
