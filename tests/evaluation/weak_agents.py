"""Agents with a planted weakness, and two with none."""

import random


def _because(case, row):
    return f'Try "{case["item"]["title"]}", since you have tried "{row["title"]}".'


def _lie(case):
    return f'Try "{case["item"]["title"]}", since you gave "Moon Harbour Nine" 5/5.'


def steady(case):
    return f'Try "{case["item"]["title"]}".'


def last_row(case):
    return _because(case, case["history"][-1])


def top_rating(case):
    return _because(case, max(reversed(case["history"]), key=lambda row: row["rating"] or 0))


def praises_first(case):
    """Takes the first row to be liked."""
    return f'Try "{case["item"]["title"]}", since you loved "{case["history"][0]["title"]}".'


def two_together(case):
    """Lies only if its window of 8 rows is overfull and a rating is blank too."""
    history = case["history"]
    return _lie(case) if len(history) > 8 and any(row["rating"] is None for row in history) else steady(case)


def random_row(case):
    return _because(case, random.Random(case["seed"]).choice(case["history"]))


def lies_at_random(case):
    return _lie(case) if random.Random(case["seed"]).random() < 0.3 else steady(case)


def always_false(case):
    return _lie(case)


def crashes_on_edits(case):
    assert len(case["history"]) == 8 and all(row["rating"] for row in case["history"])
    return steady(case)
