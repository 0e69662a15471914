"""What is said of some rows of a log, summed over its files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recflect.core.text import counted


class Note(NamedTuple):
    """The `sentence` has ROWS where their number goes, and may have PLACES."""

    sentence: str
    rows: int
    places: str = ""


ROWS, PLACES = "\x00rows", "\x00places"


def summed(notes: Iterable[Note]) -> Iterator[str]:
    alike = defaultdict(list)
    for note in notes:
        alike[note.sentence].append(note)
    for sentence, (first, *others) in alike.items():
        places = first.places + (f", and in {counted(len(others), 'more file')}" if others else "")
        yield sentence.replace(ROWS, counted(sum(each.rows for each in (first, *others)), "row")).replace(
            PLACES, places
        )
