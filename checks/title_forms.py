"""The ways in which the titles of one history may be written."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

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
    short: tuple[Words, ...]
    stems: frozenset[str]
    nouns: frozenset[str]
    initials: frozenset[str]
    of_a_work: bool


class TitleForms:
    """Each mapping leads to rows, among which may be `ITEM`.

    `exact` holds whole titles and subtitles, `by_stem` their single words, and `by_noun` the words that end a phrase
    of a title, by which people call a product. `goods` says that the titles describe things, and do not name works.
    Most texts need few of these, so all but `exact` and its `openings` are worked out when first asked for.
    """

    def __init__(self, item: str, history: tuple[str, ...]) -> None:
        self._titles = dict(enumerate(map(_title, (item, *history)), ITEM))
        self.exact: dict[Words, tuple[int, ...]] = {}
        for level in ("short", "full"):  # so that one item's full title beats another's short form
            found: dict[Words, tuple[int, ...]] = {}
            for index, title in self._titles.items():
                for form in getattr(title, level):
                    found[form] = (*found.get(form, ()), index)
            self.exact |= found
        # Each first word, with the length of the longest form that it opens.
        self.openings = {form[0]: len(form) for form in sorted(self.exact, key=len)}

    @cached_property
    def by_stem(self) -> dict[str, frozenset[int]]:
        return self._by("stems")

    @cached_property
    def by_noun(self) -> dict[str, frozenset[int]]:
        return self._by("nouns")

    @cached_property
    def by_initials(self) -> dict[str, frozenset[int]]:
        return self._by("initials")

    @cached_property
    def goods(self) -> bool:
        return sum(title.of_a_work for title in self._titles.values()) < 0.15 * len(self._titles)

    def _by(self, field: str) -> dict[str, frozenset[int]]:
        rows = defaultdict(list)
        for index, title in self._titles.items():
            for key in getattr(title, field):
                rows[key].append(index)
        return dict(zip(rows, map(frozenset, rows.values()), strict=True))


title_forms = lru_cache(maxsize=512)(TitleForms)


@lru_cache(maxsize=65536)
def _title(title: str) -> _Title:
    spoken = [NOTE.sub("", name) for name in names(title)]
    parts = _PARTS.split(spoken[0])
    short = [form for form in _forms(parts) if len(parts) > 1 and not form[-1].isdigit()]
    stems = {singular(word) for word in words(" ".join((*spoken, *SERIES.findall(title)))[:400])} - FUNCTION_WORDS
    initials = {"".join(word[0] for word in form) for form in _forms(parts[:1]) if len(form) > 2}
    nouns = {singular(phrase[-1]) for phrase in map(words, _PHRASES.split(spoken[0])) if phrase}
    full, of_a_work = _forms([*names(title), *spoken]), bool(_OF_A_WORK.search(title))
    return _Title(full, tuple(short), frozenset(stems), frozenset(nouns & stems), frozenset(initials), of_a_work)


def _forms(written: list[str]) -> tuple[Words, ...]:
    forms = [words(each)[:LONGEST_TITLE] for each in written]
    bare = [form[1:] for form in forms if len(form) > 1 and form[0] in ARTICLES]
    return tuple(form for form in dict.fromkeys([*forms, *bare]) if form)
