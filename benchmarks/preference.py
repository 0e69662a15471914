"""Which of two agents gives the more convincing reason, where their texts differ, by a blind reader's choice.

python benchmarks/preference.py sheet STORE RUN    prints the pairs, in an order that tells nothing
python benchmarks/preference.py score STORE RUN    how often `reflective` is preferred, by preferences.csv
"""

import csv
import sys
from pathlib import Path

from labels import by_user, key, sheet, texts_of

from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import rate_interval
from recflect.store.store import Store

AGENTS = ("reflective", "single-pass")


def main(action: str, path: str, run: str) -> None:
    with Store(path) as store:
        pairs = [[each for each in texts if each[1].agent in AGENTS] for texts in texts_of(store, [run])]
    pairs = [pair for pair in pairs if len({result.text for _, result in pair}) == 2]
    if action == "sheet":
        sheet(iter(pairs), {})
        return
    with Path(__file__).with_name("preferences.csv").open(encoding="utf-8") as file:
        preferred = {row["preferred"] for row in csv.DictReader(file)}
    for agent in AGENTS:
        texts = [each for pair in pairs for each in pair if each[1].agent == agent]
        shares = by_user(texts, lambda case, result: key(case, result.text) in preferred)
        print(f"{agent} is preferred in {interval(rate_interval(list(shares.values()), len(texts)))} of {len(texts)}")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("sheet", "score"):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
