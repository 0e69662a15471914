"""Does a review fit its rating, and sound like its user without copying them?"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from recflect.checks.language import ENGLISH, language_of
from recflect.checks.sentences import sentence_spans
from recflect.core.audit import Finding
from recflect.core.records import Inputs
from recflect.core.text import words

COPIES = "copies-history"
CLEAR_TONE = 0.3
COPIED_RUN = 8
SHORTEST_COPY = 4
LENGTH_FACTOR, LENGTH_SLACK = 3, 10

_ASSISTANT = re.compile(
    r"\bas an? (?:ai|language model)\b|\bhere(?:'s| is) (?:a|my|the|your) (?:\w+ )?review\b"
    r"|\b(?:the|this) (?:user|customer)\b|^\W*(?:title|rating|review|dear \w+)\s*[:,]|\d/\d+:",
    re.I | re.M,
)
# The mood of words can't tell a complaint from the subject of a work that is praised for being grim or frightening.
_COMPLAINT = re.compile(
    r"\b(?:bad|worst|worse|poor|terrible|awful|horrible|useless|worthless|boring|dull|cheap|broke|junk|rubbish|garbage"
    r"|waste|disappoint|annoy|hate|regret|refund|cancel|avoid)"
    r"|(?:\bnot|n't|\bnever) (?:\w+ )?(?:worth|recommend|like|good|buy|work|enjoy|happy)",
    re.I,
)
_FIRST_PERSON = {"i", "me", "my", "we", "our"}


def faults(text: str, inputs: Inputs) -> tuple[tuple[Finding, ...], tuple[int, ...]]:
    """The findings, and the rows whose reviews the text copies.

    Each rule judges the whole text. Its findings then mark the sentences to blame, so that a revision keeps the rest.
    """
    said, earlier = words(text), [words(row.review) for row in inputs.history]
    copied = tuple(index for index, review in enumerate(earlier) if _copied_words(said, review))
    found = [*_tone(text, inputs), *_copying(text, earlier), *_length(text, inputs), *_voice(text, said, inputs)]
    return tuple(found), copied


def usual_length(inputs: Inputs) -> int:
    lengths = _lengths(inputs)
    return round(median(lengths)) if lengths else 0


def tone_fits(text: str, inputs: Inputs) -> bool:
    return not _tone(text, inputs)


@cache
def _analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


def _mood(text: str) -> float:
    return float(_analyser().polarity_scores(text[:2000])["compound"])


def _marked(rule: str, message: str, text: str, spans: Sequence[tuple[int, int]]) -> list[Finding]:
    """A finding for each stretch of adjoining spans, or one for the whole text if there is no span."""
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        joined.append((joined.pop()[0] if joined and not text[joined[-1][1] : start].strip() else start, end))
    return [Finding(rule, message, span=text[a:b], start=a) for a, b in joined] or [Finding(rule, message)]


def _tone(text: str, inputs: Inputs) -> list[Finding]:
    scale = inputs.scale
    wrong_way = 1 if scale.disliked(inputs.rating) else -1 if scale.liked(inputs.rating) else 0
    if wrong_way * _mood(text) <= CLEAR_TONE or language_of(text) != ENGLISH:
        return []
    if wrong_way < 0 and not _COMPLAINT.search(text):
        return []
    message = f"It is too {'polite' if wrong_way > 0 else 'harsh'} for a rating of {scale.show(inputs.rating)}."
    blamed = [(a, b) for a, b in sentence_spans(text) if wrong_way * _mood(text[a:b]) > CLEAR_TONE]
    return _marked("wrong-tone", message, text, blamed)


def _copying(text: str, earlier: list[list[str]]) -> list[Finding]:
    copied = set[int]().union(*(_copied_words(words(text), review) for review in earlier))
    blamed = [
        (a, b)
        for a, b in (sentence_spans(text) if copied else ())
        if copied.intersection(range(len(words(text[:a])), len(words(text[:b]))))
    ]
    return _marked(COPIES, "It copies one of the user's earlier reviews.", text, blamed) if copied else []


def _copied_words(said: list[str], earlier: list[str]) -> set[int]:
    """The places of the words that repeat a run of the earlier review. Anyone may write "Love it" twice."""
    run = min(COPIED_RUN, len(earlier))
    if run < SHORTEST_COPY:
        return set()
    runs = {tuple(earlier[at : at + run]) for at in range(len(earlier) - run + 1)}
    return {at + offset for at in range(len(said)) if tuple(said[at : at + run]) in runs for offset in range(run)}


def _lengths(inputs: Inputs) -> list[int]:
    return [length for row in inputs.history if (length := len(words(row.review)))]


def _length(text: str, inputs: Inputs) -> Iterator[Finding]:
    """Find a length that is both far from the usual one and outside all that the user has shown."""
    length, lengths, usual = len(words(text)), _lengths(inputs), usual_length(inputs)
    if lengths and length > (most := max(*lengths, usual * LENGTH_FACTOR + LENGTH_SLACK)):
        start = next((a for a, b in sentence_spans(text) if len(words(text[:b])) > most), 0)
        message = f"It is too long: the user writes about {usual} words."
        yield Finding("wrong-length", message, span=text[start:], start=start)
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
