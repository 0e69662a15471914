"""The order in which a user's cases reach the embedded engine."""

import random
from itertools import pairwise
from os.path import commonprefix

import pytest

from recflect.core.records import Case, Inputs, Item, Row, Scale
from recflect.evaluation.running.ordering import by_shared_start

ROWS = [Row(Item(name, name), rating) for name in "AB" for rating in (None, 4.0)]


@pytest.mark.parametrize("seed", range(20))
def test_each_shared_start_is_read_once_and_the_first_case_stays_first(seed):
    draw = random.Random(seed)
    histories = [tuple(draw.choices(ROWS, k=draw.randint(0, 4))) for _ in range(30)]
    cases = [Case("u", "noise", n, Inputs(rows, Item("C", "C"), Scale(1, 5))) for n, rows in enumerate(histories)]
    ordered = by_shared_start(cases, lambda case: case)
    prompts = [[], *([ROWS.index(row) for row in case.history] for case in ordered)]
    read = sum(len(prompt) - len(commonprefix([last, prompt])) for last, prompt in pairwise(prompts))  # noqa: RUF071
    assert read == len({rows[:end] for rows in histories for end in range(1, len(rows) + 1)})
    assert ordered[0] is cases[0]
    assert sorted(ordered, key=lambda case: case.severity) == cases
