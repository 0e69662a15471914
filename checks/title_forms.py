"""The ways in which the titles of one history may be written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from recflect.checks.words import ARTICLES, FUNCTION_WORDS, Words, singular, words
from recflect.core.titles import NOTE, SERIES, names

ITEM = -1  # where rows are numbered, the recommended item
LONGEST_TITLE = 40
_PARTS = re.compile(r": | - | – |; | \(")
_PHRASES = re.compile(r", |: | - | – |\(|\)| \| | (?:with|for|in|by) | \d")
_OF_A_WORK = re.compile(r"\(\d{4}\)|^(?:The|An?) |, (?:The|An?)\b| of the |#\d")


@dataclass(frozen=True)
class _Title:
    full: tuple[Words, ...]
    forms: tuple[Words, ...]
    stems: frozenset[str]
    nouns: frozenset[str]
    initials: frozenset[str]
    of_a_work: bool


class TitleForms:
    """Each method leads to rows, among which may be `ITEM`. A text asks about few words, so nothing is indexed.

    `forms` holds whole titles and subtitles, and `stems` their single words.
    """

    def __init__(self, item: str, history: Iterable[str]) -> None:
        self._titles = titles = [*map(_title, (item, *history))]
        self.forms = {form: None for title in titles for form in title.forms}
        self.stems = frozenset[str]().union(*[title.stems for title in titles])
        # Each first word, with the length of the longest form that it opens.
        self.openings = {form[0]: len(form) for form in sorted(self.forms, key=len)}

    def named(self, form: Words) -> tuple[int, ...]:
        """One item's full title beats another's short form."""
        return self.having("full", form) or self.having("forms", form) if form in self.forms else ()

    def having(self, field: Literal["full", "forms", "stems", "nouns", "initials"], key: object) -> tuple[int, ...]:
        """`nouns` end a phrase of a title, and people call a product by them."""
        return tuple([row for row, title in enumerate(self._titles, ITEM) if key in getattr(title, field)])

    @cached_property
    def goods(self) -> bool:
        """Whether the titles describe things, and do not name works."""
        return sum(title.of_a_work for title in self._titles) < 0.15 * len(self._titles)


@lru_cache(maxsize=65536)
def _title(title: str) -> _Title:
    spoken = [NOTE.sub("", name) for name in names(title)]
    parts = _PARTS.split(spoken[0])
    short = [form for form in _forms(parts) if len(parts) > 1 and not form[-1].isdigit()]
    stems = {singular(word) for word in words(" ".join((*spoken, *SERIES.findall(title)))[:400])} - FUNCTION_WORDS
    initials = {"".join(word[0] for word in form) for form in _forms(parts[:1]) if len(form) > 2}
    nouns = {singular(phrase[-1]) for phrase in map(words, _PHRASES.split(spoken[0])) if phrase}
    full, of_a_work = _forms([*names(title), *spoken]), bool(_OF_A_WORK.search(title))
    return _Title(full, (*short, *full), frozenset(stems), frozenset(nouns & stems), frozenset(initials), of_a_work)


def _forms(written: list[str]) -> tuple[Words, ...]:
    forms = [words(each)[:LONGEST_TITLE] for each in written]
    bare = [form[1:] for form in forms if len(form) > 1 and form[0] in ARTICLES]
    return tuple(form for form in dict.fromkeys([*forms, *bare]) if form)
