"""What a sentence might be saying that would be false. The judge is asked only whether it says so."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from recflect.checks import claims
from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Claim, Group
from recflect.checks.reading.read import Reading
from recflect.checks.titles import Mention
from recflect.core.audit import Finding

MOST_NAMES = 3
_LATEST = re.compile(r"\b(?:last|latest|newest|recent\w*|fresh|just)\b", re.I)
_FIRST = re.compile(r"\b(?:first|began|begin\w*|start\w*|earliest|opened|kicked)\b", re.I)
_SEQUENCE = re.compile(r"\b(?:before|after\w*|then|later|follow\w*|first|since|moved|earlier)\b", re.I)
_IT = re.compile(r"\b(?:it|this|these|again|already|back)\b", re.I)
_ONE_MORE = re.compile(r"\b(?:too|also|as well|another|both)\b", re.I)
_ONCE_BEFORE = re.compile(r"\b(?:already|before|again|once|second|last time)\b", re.I)
_OFFERING = re.compile(
    (r"\b(?:for you|try|pick\w*|next|recommend\w*|suggest\w*|cho[os]+en?|choice|go for|tonight)\b"), re.I
)
_OF_HABIT = re.compile(r"\byou(?:r|'ve)?\b|\b(?:user|reader|customer)\b", re.I)


def suspicions(
    reading: Reading, sentence: tuple[int, int], doubts: Sequence[Finding], categories: CategoryWords
) -> Iterator[tuple[Claim, str]]:
    """Claims that the rules may have missed in the sentence, each in plain words."""
    text = reading.text
    inside = [each for each in reading.mentions if sentence[0] <= each.start < sentence[1]]
    read = {
        title for each in reading.claims if isinstance(each, claims.Opinion | claims.Rating) for title in each.titles
    }

    def written(title: Mention) -> str:
        return '"' + text[title.start : title.end].strip('"“”*') + '"'

    for doubt in doubts:
        span, rows = (doubt.start, doubt.end), [each for each in inside if each.kind == "row" and each.sure]
        if doubt.rule == "unnamed-item":
            continue
        own = [each for each in inside if doubt.start <= each.start < doubt.end]
        # A clause such as "which you treasured" is about the title before it.
        about = own or [each for each in inside if each.end <= doubt.start][-1:]
        for title in about[:MOST_NAMES]:
            if title.kind == "row" and title not in read:
                yield claims.Opinion(span, (title,), "liked"), f"The reader liked {written(title)}."
                yield claims.Opinion(span, (title,), "disliked"), f"The reader disliked {written(title)}."
            elif title.kind != "row" and not text.startswith(("'s", "’s"), title.end):
                yield claims.Tried(span, (title,)), f"The reader has already tried {written(title)}."
            if title.kind == "row" and _LATEST.search(doubt.span):
                yield (
                    claims.Position(span, (title,), Group(), True, True),
                    f"{written(title)} is the reader's most recent.",
                )
            if title.kind == "row" and _FIRST.search(doubt.span):
                yield (
                    claims.Position(span, (title,), Group(), False, True),
                    f"{written(title)} was the reader's very first.",
                )
        if len(rows) == 2 and _SEQUENCE.search(text, *sentence):
            for first, second in permutations(rows):
                yield (
                    claims.Order(span, (first,), (second,)),
                    f"The reader tried {written(first)} before {written(second)}.",
                )
        if doubt.rule == "disliked-row":
            continue
        for kind in [] if own else categories.named_in(doubt.span)[:MOST_NAMES]:
            yield claims.Taste(span, kind, True), f"The reader likes {kind}."
            yield claims.Taste(span, kind, False), f"The reader dislikes {kind}."
        if not own and not rows and _IT.search(doubt.span):
            yield claims.Tried(span, ()), "The reader has already tried this one."
        if _OF_HABIT.search(doubt.span):
            yield claims.Behaviour(span), "We know when, where, how often or with whom the reader did something."


def offers(reading: Reading) -> Iterator[tuple[Claim, str]]:
    """For a text that does not name the recommended item: that it recommends one of the other names."""
    names = (each for each in reading.mentions if each.kind in ("elsewhere", "unknown") and each.sure)
    for title in [each for each in names if not reading.text.startswith(("'s", "’s"), each.end)][:MOST_NAMES]:
        yield claims.Offer((title.start, title.end), title), f'It recommends "{title.name}" to the reader.'


def is_borne_out(claim: Claim, sentence: str) -> bool:
    """Whether the sentence's own words back a yes. A small model can't tell a title from a maker, a role or a place."""
    if isinstance(claim, claims.Offer):
        return bool(_OFFERING.search(sentence))
    if not isinstance(claim, claims.Tried):
        return True
    if not claim.titles:
        return bool(_ONCE_BEFORE.search(sentence))
    title = claim.titles[0]
    return title.kind != "unknown" or title.quoted or " " in title.name or bool(_ONE_MORE.search(sentence))
