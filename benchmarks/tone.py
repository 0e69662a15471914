"""The tone of a `reviews` run's hard cases, by the labels in tones.csv: python benchmarks/tone.py STORE RUN

A large model read the generated and the true reviews in one shuffled list, with no rating or source in view, and called
each negative, positive or unclear. A label belongs to a text by hash, so the file holds nothing of the data set.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import recflect
from recflect.core.seeds import digest
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import rate_interval

TONES = Path(__file__).with_name("tones.csv")


def main(db: str, run: str) -> None:
    tones = dict(csv.reader(TONES.read_text().splitlines()))
    hard = [case for case in recflect.cases(run, db=db) if case["perturbation"] == "hard"]
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in hard:
        texts = {case["agent"]: case["text"]} if case["status"] == "ok" else {}
        if case["agent"] == hard[0]["agent"]:
            texts["the true reviews"] = recflect.show(case["trace"], db=db)["truth"]
        for source, text in texts.items():
            found[source][case["user"]].append(tones.get(digest(text)[:8], "unlabelled"))
    for source, by_user in found.items():
        counts = Counter(tone for own in by_user.values() for tone in own)
        shares = [fmean(tone == "positive" for tone in own) for own in by_user.values()]
        print(f"{source}: {dict(counts)}. Positive, over users: {interval(rate_interval(shares, counts.total()))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
