"""Count the users' latest reviews that repeat an earlier one, and what that does to the last-review baseline.

    python benchmarks/repeats.py DATA [--pool test]

`recflect reviews` drops a target whose words stand in an earlier review. Here nothing is dropped, as in a protocol
that simply takes each user's latest review. No model is called.
"""

import argparse

from recflect.core.text import contains_words, words
from recflect.data.load import load_dataset
from recflect.evaluation.cases.maker import in_order
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.reviews.values import NEAR_REPEAT
from recflect.evaluation.metrics.rouge import rouge1, rouge_l
from recflect.evaluation.statistics.intervals import mean_interval


def kind_of(target: str, earlier: list[str]) -> str:
    if any(contains_words(review, target) for review in earlier):
        return "repeats"
    return "nearly repeats" if any(rouge_l(target, review) >= NEAR_REPEAT for review in earlier) else "new"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--pool", default="test")
    settings = CompareSettings(**vars(parser.parse_args()))
    dataset = load_dataset(settings)
    by_kind: dict[str, list[tuple[str, str]]] = {"all": [], "repeats": [], "nearly repeats": [], "new": []}
    for user in in_order(dataset, settings, range(len(dataset.users))):
        reviews = [review for row in dataset.rows_of(user) if words(review := dataset.row(row).review)]
        if len(reviews) > 1:
            for kind in ("all", kind_of(reviews[-1], reviews[:-1])):
                by_kind[kind].append((reviews[-1], reviews[-2]))
    print("| Latest review | Users | ROUGE-1 of the one before | ROUGE-L |\n| --- | --- | --- | --- |")
    for kind, pairs in by_kind.items():
        found = [mean_interval([metric(*pair) for pair in pairs]) for metric in (rouge1, rouge_l)]
        shown = [f"{each.mean:.3f} [{each.low:.3f}, {each.high:.3f}]" if len(pairs) > 1 else "" for each in found]
        print(f"| {kind} | {len(pairs)} | {' | '.join(shown)} |")


if __name__ == "__main__":
    main()
