"""What the tagger marks in a text. corpus/README.md says what each role and kind means."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from recflect.checks.titles import Mention

TITLES = ("L", "H", "D", "T", "U", "O", "M")
NAMES = (*TITLES, "A")
CATEGORIES = ("C+", "C-", "C", "G")
NUMBERS = ("R", "N")
# The tagger's classes, in the order of its outputs. A word with no mark has the first.
ROLES = ("", *NAMES, *CATEGORIES, *NUMBERS)
KINDS = (
    *("", "count", "exactly", "most", "all", "at-least", "at-most", "best", "worst", "higher", "lower", "latest"),
    *("first", "just", "recent", "last-few", "before", "after", "behaviour", "taste", "other", "detail"),
)
# A title may be tied to one of these: to the rating that it was given, or to a category that it is of.
TIED = ("R", "C+", "C-", "C")


@dataclass(frozen=True)
class Mark:
    """A name or a number. `usual` is how a catalogue would write it, where the text does otherwise."""

    start: int
    end: int
    role: str
    usual: str = ""
    ties: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Span:
    """A clause that makes a claim."""

    start: int
    end: int
    kind: str


@dataclass(frozen=True)
class Marked:
    text: str
    marks: tuple[Mark, ...]
    spans: tuple[Span, ...]


def tokens_within(offsets: Sequence[tuple[int, int]], start: int, end: int) -> range:
    """The tokens that hold any of these characters."""
    return range(bisect_right(offsets, start, key=itemgetter(1)), bisect_left(offsets, end, key=itemgetter(0)))


def overlap(first: Mark | Span | Mention, second: Mark | Span | Mention) -> bool:
    return first.start < second.end and second.start < first.end
