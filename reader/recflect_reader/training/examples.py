"""From a marked text to what the tagger should answer for each token."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from recflect_reader.encoder import Tokenizer
from recflect_reader.marks import KINDS, ROLES, TIED, TITLES, Marked, tokens_within
from recflect_reader.tagger import WINDOW

RETITLED, JOINED = 0.4, 0.15  # shares of the texts, in each epoch


@dataclass(frozen=True)
class Example:
    """`marks` holds each mark's tokens. `ties` has a title's place among them, another mark's, and the answer."""

    ids: list[int]
    roles: list[int]
    starts: list[bool]
    kinds: list[int]
    marks: list[range]
    ties: list[tuple[int, int, bool]]


def example(marked: Marked, tokenizer: Tokenizer) -> Example:
    ids, offsets = tokenizer.split(marked.text)
    ids, offsets = ids[:WINDOW], offsets[:WINDOW]
    roles, starts, kinds = [0] * len(ids), [False] * len(ids), [0] * len(ids)
    for span in marked.spans:
        for token in tokens_within(offsets, span.start, span.end):
            kinds[token] = KINDS.index(span.kind)
    marks = [(mark, tokens) for mark in marked.marks if (tokens := tokens_within(offsets, mark.start, mark.end))]
    for mark, tokens in marks:
        starts[tokens[0]] = True
        for token in tokens:
            roles[token] = ROLES.index(mark.role)
    ties = [
        (first, second, bool(title.ties & other.ties))
        for first, (title, _) in enumerate(marks)
        for second, (other, _) in enumerate(marks)
        if title.role in TITLES and other.role in TIED
    ]
    return Example(ids, roles, starts, kinds, [tokens for _, tokens in marks], ties)


def varied(texts: Sequence[Marked], rng: random.Random) -> list[Marked]:
    """One epoch's texts. Other titles keep a role from being learned by the name, and pairs stand for long texts."""
    titles = [[each.text[mark.start : mark.end] for mark in each.marks if mark.role in TITLES] for each in texts]
    epoch: list[Marked] = []
    for place, text in enumerate(texts):
        # Neighbours in a file are of one language and subject.
        near = [title for each in titles[max(0, place - 200) : place + 200] for title in each]
        text = _retitled(text, near, rng) if rng.random() < RETITLED else text
        if epoch and rng.random() < JOINED and len(epoch[-1].text) + len(text.text) < 3 * WINDOW:
            text = _joined(epoch.pop(), text)
        epoch.append(text)
    return epoch


def _retitled(marked: Marked, titles: Sequence[str], rng: random.Random) -> Marked:
    """A product that is called by its noun keeps it."""
    chosen: dict[str, str] = {}
    for mark in reversed(marked.marks):
        old = marked.text[mark.start : mark.end]
        if mark.role in TITLES and not old.islower():
            new = chosen.setdefault(old, rng.choice(titles))
            text = marked.text[: mark.start] + new + marked.text[mark.end :]
            marked = _moved(replace(marked, text=text), mark.end, len(new) - len(old))
    return marked


def _joined(first: Marked, second: Marked) -> Marked:
    second = _moved(second, 0, len(first.text) + 1)
    marks = (replace(mark, ties=frozenset(f"{tie}'" for tie in mark.ties)) for mark in first.marks)
    return Marked(f"{first.text} {second.text}", (*marks, *second.marks), first.spans + second.spans)


def _moved(marked: Marked, since: int, by: int) -> Marked:
    def moved(place: int) -> int:
        return place + by if place >= since else place

    marks = tuple(replace(each, start=moved(each.start), end=moved(each.end)) for each in marked.marks)
    spans = tuple(replace(each, start=moved(each.start), end=moved(each.end)) for each in marked.spans)
    return Marked(marked.text, marks, spans)
