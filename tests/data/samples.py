"""A made-up log: 12 users with 8 of 24 items each."""

import csv
from pathlib import Path

WORDS = ["Amber", "Birch", "Cedar", "Dune", "Ember", "Fjord"]
KINDS = ["Jazz", "Folk", "Metal", "Soul"]
ROWS = [
    {
        "user": f"u{user}",
        "item": f"{item:03}",
        "title": f"{WORDS[item % 6]} {['Song', 'Dance', 'Road', 'Café'][item // 6]}",
        "genres": KINDS[item // 6],
        "rating": [5, 4.5, 2, 4][(user + step) % 4],
        "timestamp": 1_700_000_000 + 86_400 * (3 * step + user),
    }
    for user in range(12)
    for step in range(8)
    for item in [(2 * user + step) % 24]
]


def write_log(path, rows=ROWS, delimiter=",", encoding="utf-8"):
    with Path(path).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path
