"""Does a review fit its rating, and sound like its user without copying them?"""

import re
from collections.abc import Iterator
from functools import cache
from statistics import median

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from recflect.core.audit import Finding
from recflect.core.records import Inputs
from recflect.core.text import words

CLEAR_TONE = 0.3
COPIED_RUN = 8
SHORTEST_COPY = 4
LENGTH_FACTOR, LENGTH_SLACK = 3, 10

_ASSISTANT = re.compile(
    r"\bas an? (?:ai|language model)\b|\bhere(?:'s| is) (?:a|my|the|your) (?:\w+ )?review\b"
    r"|\b(?:the|this) (?:user|customer)\b|^\W*(?:title|rating|review|dear \w+)\s*[:,]|\d/\d+:",
    re.I | re.M,
)
_FIRST_PERSON = {"i", "me", "my", "we", "our"}


def faults(text: str, inputs: Inputs) -> tuple[tuple[Finding, ...], tuple[int, ...]]:
    """The findings, and the rows whose reviews the text copies."""
    said = words(text)
    copied = tuple(index for index, row in enumerate(inputs.history) if _copies(said, words(row.review)))
    found = [*_tone(text, inputs), *_length(len(said), inputs), *_voice(text, said, inputs)]
    if copied:
        found.insert(0, Finding("copies-history", "It copies one of the user's earlier reviews."))
    return tuple(sorted(found, key=lambda finding: finding.rule != "wrong-tone")), copied


def usual_length(inputs: Inputs) -> int:
    lengths = _lengths(inputs)
    return round(median(lengths)) if lengths else 0


@cache
def _analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


def _tone(text: str, inputs: Inputs) -> Iterator[Finding]:
    mood, rating = _analyser().polarity_scores(text[:2000])["compound"], inputs.scale.show(inputs.rating)
    if inputs.scale.disliked(inputs.rating) and mood > CLEAR_TONE:
        yield Finding("wrong-tone", f"It is too polite for a rating of {rating}.")
    if inputs.scale.liked(inputs.rating) and mood < -CLEAR_TONE:
        yield Finding("wrong-tone", f"It is too harsh for a rating of {rating}.")


def _copies(said: list[str], earlier: list[str]) -> bool:
    """Anyone may write "Love it" twice, so a very short review is no one's property."""
    run = min(COPIED_RUN, len(earlier))
    text = f" {' '.join(said)} "
    pieces = (" ".join(earlier[at : at + run]) for at in range(len(earlier) - run + 1))
    return run >= SHORTEST_COPY and any(f" {piece} " in text for piece in pieces)


def _lengths(inputs: Inputs) -> list[int]:
    return [length for row in inputs.history if (length := len(words(row.review)))]


def _length(length: int, inputs: Inputs) -> Iterator[Finding]:
    """Only a length that is both far from the usual one and outside all that the user has shown."""
    lengths, usual = _lengths(inputs), usual_length(inputs)
    if lengths and length > max(*lengths, usual * LENGTH_FACTOR + LENGTH_SLACK):
        yield Finding("wrong-length", f"It is too long: the user writes about {usual} words.")
    if lengths and length < min(*lengths, (usual - LENGTH_SLACK) / LENGTH_FACTOR):
        yield Finding("wrong-length", f"It is too short: the user writes about {usual} words.")


def _voice(text: str, said: list[str], inputs: Inputs) -> Iterator[Finding]:
    earlier = [row.review for row in inputs.history if row.review]
    if _ASSISTANT.search(text) and not any(map(_ASSISTANT.search, earlier)):
        yield Finding("wrong-voice", "It sounds like an assistant, not like the user.")
    elif (
        len(earlier) > 1 and all(_FIRST_PERSON & set(words(each)) for each in earlier) and not _FIRST_PERSON & set(said)
    ):
        yield Finding("wrong-voice", "The user always writes in the first person, and it does not.")
