"""A tagged text with its marks linked to the data, and how a chance becomes a claim."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Claim, Guess
from recflect.checks.titles import Mention
from recflect.core.records import Inputs
from recflect_reader.marks import Mark, Span
from recflect_reader.tagger import Tags

# The tagger's chances, chosen on calibration.jsonl like those of the other modules.
SURE, LIKELY = 0.7, 0.3
FARTHEST_APART = 40  # marks that may be tied

MASK = "Ω"
CLAUSE = re.compile(r"[^\s,;:.!?—、，。！？](?:[^\n,;:.!?—、，。！？]|[.,]\d)*(?<! )")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)?")
_OUT_OF = re.compile(r"\d(?: ?/ ?| (?:out of|von|sur|sobre|de|em|su|van(?: de)?|na|av|из) )(5|10|100)\b")


@dataclass(frozen=True)
class Linked:
    """A text's marks in order, with its titles as mentions. `categories` gives a mark's, and whether they are sure."""

    tags: Tags
    masked: str  # with no title's own punctuation
    marks: Sequence[Mark | Mention]
    categories: Callable[[str], tuple[tuple[str, ...], bool]]
    known: CategoryWords
    numbers: dict[str, str]
    inputs: Inputs

    def words(self, each: Mark | Span) -> str:
        return self.tags.text[each.start : each.end]

    def clause(self, start: int, end: int) -> tuple[int, int]:
        around = (each.span() for each in CLAUSE.finditer(self.masked) if start < each.end() and each.start() < end)
        edges = [edge for span in around for edge in span]
        return (min(edges), max(edges)) if edges else (start, end)

    def tie(self, title: int, other: int) -> float:
        """The chance that the marks at these places belong together."""
        if abs(other - title) > FARTHEST_APART:
            return 0.0
        first, second = self.marks[title], self.marks[other]
        return self.tags.tie((first.start, first.end), (second.start, second.end), other - title)

    def number(self, mark: Mark) -> float | None:
        """A rating is put on the history's scale."""
        said = self.words(mark)
        digits = _DIGITS.search(self.numbers.get(said.casefold(), said))
        if not digits:
            return None
        top = _OUT_OF.search(self.tags.text, mark.start, mark.end + 12) if mark.role == "R" else None
        return float(digits[0].replace(",", ".")) * (self.inputs.scale.high / int(top[1]) if top else 1)


def weighed(claim: Claim, chance: float, is_linked: bool = True) -> Iterator[Claim]:
    """Every likely reading must be proved, and only a sure one may be refuted."""
    if chance >= SURE and is_linked:
        yield claim
    elif chance >= LIKELY:
        yield Guess(claim.span, claim)
