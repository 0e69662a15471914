"""The lines that the search may add to a prompt, each with the findings that call for it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from recflect.core.policy import PRIVATE, Policy
from recflect.learning.search.candidates import INSTRUCTION, REQUEST


@dataclass(frozen=True)
class Variant:
    part: str
    line: str
    answers: tuple[str, ...]


_WRONG_ROWS = ("no-evidence", "weak-evidence", "stray-evidence", "disliked-as-liked", "wrong-rating", "copies-history")

VARIANTS = (
    Variant(
        REQUEST,
        """{{ 'Cite "%s".' % evidence | map(attribute="name") | join('" and "') if evidence }}""",
        _WRONG_ROWS,
    ),
    Variant(REQUEST, '{{ "The taste that links them: " ~ link if link }}', ("wrong-category",)),
    Variant(REQUEST, 'Start with "{{ item.name }}", which is new to me.', ("item-not-named", "item-already-seen")),
    Variant(REQUEST, "Answer in two short sentences.", ("cut-off", "copies-history", "repeats")),
    Variant(INSTRUCTION, "Cite two items from the history that the user rated highly.", _WRONG_ROWS),
    Variant(INSTRUCTION, "Write two short sentences, and no list.", ("cut-off", "copies-history", "repeats")),
    Variant(
        INSTRUCTION,
        "Use only the facts given, and copy each title exactly.",
        ("invented-title", "not-in-history", "wrong-category", "wrong-rating"),
    ),
    Variant(
        INSTRUCTION,
        "Name the recommended item. The user has not tried it yet.",
        ("item-not-named", "item-already-seen"),
    ),
)


def variants_of(part: str, text: str, findings: Counter[str], policy: Policy) -> Iterator[str]:
    """The text with one more line, starting with the line that answers the most findings."""
    rules = tuple(rule for rule in policy.rules.values() if rule != PRIVATE)
    of_policy = [Variant(REQUEST, '{{ policy | join(" ") }}', rules)] if rules and "policy" not in text else []
    unused = (variant for variant in (*of_policy, *VARIANTS) if variant.part == part and variant.line not in text)
    for variant in sorted(unused, key=lambda variant: -sum(findings[code] for code in variant.answers)):
        yield f"{text}\n{variant.line}".strip()
