"""A made-up log: 12 users with 8 of 24 items each."""

import csv
from pathlib import Path

from recflect.data.load import load_dataset
from recflect.evaluation.jobs.compare.job import CompareSettings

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


def load(path, **settings):
    return load_dataset(CompareSettings.of({"data": str(path), **settings}))


def text(name, body, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(body.encode(encoding) if isinstance(body, str) else body)
    return name


def write_log(path, rows=ROWS, delimiter=",", encoding="utf-8"):
    with Path(path).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def with_reviews(rows=ROWS):
    """Each review is unlike every other, and ends with a word that stands nowhere else."""
    moods = {5: "I love it", 4.5: "I like it a lot", 4: "Good, I think", 2: "I hate it"}
    return [{**row, "review": f"{moods[row['rating']]}, says {row['user']}x{row['item']}"} for row in rows]


def write_dense_log(path, rows=None):
    """14 users who have each rated the same 20 items, in an order of their own."""
    rows = rows or [
        {
            "user": f"u{user}",
            "item": f"{item:03}",
            "title": f"{WORDS[item % 6]} {['Song', 'Dance', 'Road', 'Café'][item // 6]}",
            "genres": KINDS[item // 6],
            "rating": 5 if (user + item // 6 + step % 3) % 3 else 1,
            "timestamp": 1_700_000_000 + step,
        }
        for user in range(14)
        for step in range(20)
        for item in [(3 * user + 7 * step) % 20]
    ]
    write_log(path, rows)
    return rows
