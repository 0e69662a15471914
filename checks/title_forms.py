"""The ways in which the titles of one history may be written."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from recflect.checks.words import ARTICLES, FUNCTION_WORDS, Words, singular, words
from recflect.core.titles import SERIES, names

ITEM = -1  # where rows are numbered, the recommended item
LONGEST_TITLE = 40
_PARTS = re.compile(r": | - | – |; | \(")
_PHRASES = re.compile(r", |: | - | – |\(|\)| \| | (?:with|for|in|by) | \d")
_OF_A_WORK = re.compile(r"\(\d{4}\)|^(?:The|An?) |, (?:The|An?)\b| of the |#\d")


@dataclass(frozen=True)
class _Title:
    full: tuple[Words, ...]
    short: tuple[Words, ...]
    stems: frozenset[str]
    nouns: frozenset[str]
    initials: frozenset[str]


@dataclass(frozen=True)
class TitleForms:
    """Each mapping leads to rows, among which may be `ITEM`.

    `exact` holds whole titles and subtitles, `by_stem` their single words, and `by_noun` the words that end a phrase
    of a title, by which people call a product. `goods` says that the titles describe things, and do not name works.
    """

    exact: dict[Words, tuple[int, ...]]
    openings: frozenset[str]
    by_stem: dict[str, frozenset[int]]
    by_noun: dict[str, frozenset[int]]
    by_initials: dict[str, frozenset[int]]
    goods: bool


@lru_cache(maxsize=512)
def title_forms(item: str, history: tuple[str, ...]) -> TitleForms:
    titles = {ITEM: _title(item), **dict(enumerate(map(_title, history)))}
    exact: dict[Words, tuple[int, ...]] = {}
    for level in ("short", "full"):  # so that one item's full title beats another's short form
        found: dict[Words, tuple[int, ...]] = {}
        for index, title in titles.items():
            for form in getattr(title, level):
                found[form] = (*found.get(form, ()), index)
        exact |= found

    def by(field: str) -> dict[str, frozenset[int]]:
        rows = defaultdict(set)
        for index, title in titles.items():
            for key in getattr(title, field):
                rows[key].add(index)
        return {key: frozenset(each) for key, each in rows.items()}

    goods = sum(bool(_OF_A_WORK.search(title)) for title in (item, *history)) < 0.15 * len(titles)
    return TitleForms(exact, frozenset(form[0] for form in exact), by("stems"), by("nouns"), by("initials"), goods)


@lru_cache(maxsize=65536)
def _title(title: str) -> _Title:
    spoken = names(title)
    parts = _PARTS.split(spoken[0])
    short = [form for form in _forms(parts) if len(parts) > 1 and not form[-1].isdigit()]
    stems = {singular(word) for word in words(" ".join((*spoken, *SERIES.findall(title)))[:400])} - FUNCTION_WORDS
    initials = {"".join(word[0] for word in form) for form in _forms(parts[:1]) if len(form) > 2}
    nouns = {singular(phrase[-1]) for phrase in map(words, _PHRASES.split(spoken[0])) if phrase}
    return _Title(_forms(list(spoken)), tuple(short), frozenset(stems), frozenset(nouns & stems), frozenset(initials))


def _forms(written: list[str]) -> tuple[Words, ...]:
    forms = [words(each)[:LONGEST_TITLE] for each in written]
    bare = [form[1:] for form in forms if len(form) > 1 and form[0] in ARTICLES]
    return tuple(form for form in dict.fromkeys([*forms, *bare]) if form)
