"""Writes a CSV log and its item file. python benchmarks/made_up_log.py FOLDER ROWS USERS ITEMS"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

folder, (rows, users, items) = Path(sys.argv[1]), map(int, sys.argv[2:])
folder.mkdir()
rng = np.random.default_rng(0)
log = {
    "user": rng.integers(users, size=rows),
    "item": (items * rng.random(rows) ** 3).astype(int),  # a few items are very popular
    "rating": rng.integers(1, 6, size=rows),
    "timestamp": rng.integers(1_500_000_000, 1_700_000_000, size=rows),
}
pl.DataFrame(log).write_csv(folder / "ratings.csv")
kinds = ["Jazz", "Folk", "Metal", "Soul", "Opera", "Blues", "Disco"]
details = {
    "item": range(items),
    "title": [f"Night Ferry {n}" for n in range(items)],
    "genres": rng.choice(kinds, items),
}
pl.DataFrame(details).write_csv(folder / "items.csv")
