"""How well a tagger marks texts that it was not trained on."""

from collections import Counter
from collections.abc import Iterable, Iterator

from recflect_reader.marks import CATEGORIES, NUMBERS, TIED, TITLES, Mark, Marked, Span
from recflect_reader.tagger import Tagger, Tags

PARTS = (
    "titles",
    "makers",
    "categories",
    "numbers",
    "ties",
    "counts and order",
    "behaviour",
    "taste",
    "other",
    "detail",
)


def f1_scores(tagger: Tagger, texts: Iterable[Marked]) -> dict[str, tuple[int, float]]:
    """For each part that the texts have, how many marks they have of it, and the F1 score.

    A mark is right if it has the right role or kind, and shares half of their joint length with the true one.
    """
    true, said, right = Counter[str](), Counter[str](), Counter[str]()
    for marked in texts:
        tags = tagger.tag(marked.text)
        expected: list[Mark | Span] = [*marked.marks, *marked.spans]
        found: list[Mark | Span] = [*tags.marks(), *tags.spans()]
        true.update(map(_part, expected))
        said.update(map(_part, found))
        right.update(_part(each) for each in expected if any(_is_same(each, other) for other in found))
        for is_tied, is_said in _ties(marked, tags):
            true["ties"] += is_tied
            said["ties"] += is_said
            right["ties"] += is_tied and is_said
    return {part: (true[part], 2 * right[part] / (true[part] + said[part])) for part in PARTS if true[part]}


def _part(each: Mark | Span) -> str:
    if isinstance(each, Span):
        return each.kind if each.kind in PARTS else "counts and order"
    families = {"titles": TITLES, "categories": CATEGORIES, "numbers": NUMBERS}
    return next((part for part, roles in families.items() if each.role in roles), "makers")


def _is_same(first: Mark | Span, second: Mark | Span) -> bool:
    names = {each.role if isinstance(each, Mark) else each.kind for each in (first, second)}
    shared = min(first.end, second.end) - max(first.start, second.start)
    return len(names) == 1 and 2 * shared > max(first.end, second.end) - min(first.start, second.start)


def _ties(marked: Marked, tags: Tags) -> Iterator[tuple[bool, bool]]:
    for first, title in enumerate(marked.marks):
        for second, other in enumerate(marked.marks):
            if title.role in TITLES and other.role in TIED:
                chance = tags.tie((title.start, title.end), (other.start, other.end), second - first)
                yield bool(title.ties & other.ties), chance > 0.5
