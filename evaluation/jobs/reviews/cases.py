"""Which true reviews are written again."""

from collections.abc import Callable, Iterator
from itertools import islice

from recflect.core.errors import InputError
from recflect.core.extras import require_extra
from recflect.core.options.cases import UserOptions
from recflect.core.records import HARD, SIMPLE, Case
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import in_order
from recflect.evaluation.cases.subjects import Subject, Subjects
from recflect.evaluation.jobs.reviews.job import ReviewSettings
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases

CASES, FULL_CASES = 20, 200
NEGATIVE = 0.4  # of the way up the scale, at most: 2 stars of 5


def cases(runner: Runner, settings: ReviewSettings) -> Cases:
    if settings.bertscore:
        require_extra("train", "BERTScore")
    dataset, count = runner.dataset(settings), settings.users or (FULL_CASES if settings.full else CASES)
    return Cases.of(runner.db, settings, dataset, simple_and_hard(dataset, settings, count))


def simple_and_hard(dataset: Dataset, settings: UserOptions, count: int) -> list[Case]:
    """Simple: each user's latest review. Hard: negative reviews, each user's latest of them before any earlier one."""
    subjects = Subjects(dataset, settings)
    users = in_order(dataset, settings, range(len(dataset.users)))
    simple = islice(filter(None, map(subjects.of, users)), count)
    cases = [_case(dataset, subject, SIMPLE, 0) for subject in simple]
    cases += islice(_hard(dataset, subjects, users), count)
    if not cases:
        raise InputError(f"No user of {dataset.name} in the {settings.pool} pool has a review after an earlier row.")
    return cases


def every_review(dataset: Dataset, settings: UserOptions, rated: Callable[[float], bool]) -> Iterator[Case]:
    """The reviews whose rating passes `rated`: each user's latest first, so that few examples come from many users."""
    subjects = Subjects(dataset, settings)
    users = in_order(dataset, settings, range(len(dataset.users)))
    rows = {user: [row for row in dataset.rows_of(user) if rated(dataset.ratings[row])] for user in users}
    yield from _in_turns(dataset, subjects, SIMPLE, rows)


def _hard(dataset: Dataset, subjects: Subjects, users: list[int]) -> Iterator[Case]:
    scale = dataset.scale
    negative = dataset.ratings <= scale.low + NEGATIVE * (scale.high - scale.low)
    yield from _in_turns(
        dataset, subjects, HARD, {u: [row for row in dataset.rows_of(u) if negative[row]] for u in users}
    )


def _in_turns(dataset: Dataset, subjects: Subjects, kind: str, rows: dict[int, list[int]]) -> Iterator[Case]:
    turn = 0
    while rows := {user: left for user, left in rows.items() if left}:
        turn += 1
        for user, left in rows.items():
            if subject := subjects.review(user, left.pop()):
                yield _case(dataset, subject, kind, turn)


def _case(dataset: Dataset, subject: Subject, kind: str, number: int) -> Case:
    return Case(dataset.users[subject.user], kind, number, subject.inputs, truth=subject.truth)
