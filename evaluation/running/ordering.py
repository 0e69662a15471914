"""The order of a user's cases in which the embedded engine reads least."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from recflect.core.records import Case

T = TypeVar("T")


def by_shared_start(work: Sequence[T], case_of: Callable[[T], Case]) -> list[T]:
    """Put each case after the one whose history starts most like its own. The first stays first.

    The engine keeps the last prompt of a kind, and reads the next from the first difference on. In sorted order,
    every start that several histories share is read once.
    """
    first = case_of(work[0]).history

    def rows(each: T) -> list[tuple[bool, str]]:
        keys = [
            (first[at : at + 1] != (row,), repr((row.item.title, row.rating, row.review)))
            for at, row in enumerate(case_of(each).history)
        ]
        return [*keys, (True, "")]  # a history that ends early has parted from the first

    return sorted(work, key=rows)
