"""Write one part of a file of real explanations, with its blind labels, for `recflect audit`.

    python benchmarks/real_texts.py real.jsonl test|reserved|tune > part.jsonl

No history is in two parts. `test` is for the figures of the checker, and `reserved` for those of the two readers.
A label belongs to a text by its id, so real-labels.csv holds nothing of the texts. A `broken` one, such as a refusal,
is neither true nor false.
"""

import csv
import hashlib
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

LABELS = Path(__file__).with_name("real-labels.csv")
SIZES = {"test": 300, "reserved": 150}

Row = dict[str, Any]


def split(rows: list[Row]) -> dict[str, list[Row]]:
    by_history = defaultdict(list)
    for row in rows:
        titles = "\n".join(sorted({each["title"] for each in row["history"]}))
        by_history[hashlib.sha256(titles.encode()).hexdigest()].append(row)
    parts: dict[str, list[Row]] = {"test": [], "reserved": [], "tune": []}
    for _, group in sorted(by_history.items()):
        with_room = (name for name, size in SIZES.items() if len(parts[name]) + len(group) <= size)
        parts[next(with_room, "tune")] += group
    return parts


def main(path: str, part: str) -> None:
    with LABELS.open(encoding="utf-8") as file:
        labels = {row["id"]: row for row in csv.DictReader(file)}
    for row in split([json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()])[part]:
        if (label := labels.get(row["id"])) and label["label"] != "broken":
            row |= {"sound": label["label"] == "sound", "fault": label["fault"]}
        print(json.dumps(row))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
