"""Compare two agents on a data frame, with a metric and a perturbation of your own. A pandas frame works the same."""

import os
import random
from dataclasses import replace

import polars as pl

import recflect

BOOKS = {
    "Dune": "Science fiction",
    "Solaris": "Science fiction",
    "Hyperion": "Science fiction",
    "Neuromancer": "Science fiction",
    "Rebecca": "Mystery",
    "Gaudy Night": "Mystery",
    "The Moonstone": "Mystery",
    "The Big Sleep": "Mystery",
    "Emma": "Classics",
    "Middlemarch": "Classics",
    "Jane Eyre": "Classics",
    "Bleak House": "Classics",
}


def made_up_log() -> pl.DataFrame:
    chance = random.Random(0)
    return pl.DataFrame(
        {"user": f"reader {user}", "title": title, "genre": BOOKS[title], "rating": chance.randint(1, 5)}
        for user in range(30)
        for title in chance.sample(list(BOOKS), 6)
    )


def fits_on_a_card(text: str, case: recflect.Case) -> float:
    """A metric: a number for each text, or None where it does not apply."""
    return float(len(text) <= 160)


def slipped_finger(history: tuple[recflect.Row, ...], count: int, sampler: recflect.Sampler) -> list[recflect.Row]:
    """A perturbation: `count` rows get the opposite rating. All chance comes from `sampler`, so a run repeats."""
    slips = sampler.pick(count, range(len(history)))
    return [replace(row, rating=6 - row.rating) if place in slips else row for place, row in enumerate(history)]


if __name__ == "__main__":
    report = recflect.compare(
        data=made_up_log(),
        scale="1-5",
        order="oldest-first",
        model=os.environ.get("MODEL"),
        base_url=os.environ.get("BASE_URL"),
        users=4,
        perturbations=["noise", slipped_finger],
        metrics=[fits_on_a_card],
    )
    for name, figures in report["agents"].items():
        print(f"{name}: {figures['fits_on_a_card']['mean']:.0%} fit on a card")
    cases = recflect.cases_frame(report["run"])
    print(cases.group_by("agent", "perturbation", maintain_order=True).agg(pl.mean("robustness", "fits_on_a_card")))
