"""Recognising category names in prose: "comedies" is Comedy."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

_ALSO_WRITTEN = {
    "sci-fi": ("science fiction", "scifi"),
    "science fiction": ("sci fi", "scifi"),
    "romance": ("romantic",),
    "animation": ("animated",),
    "comedy": ("comedic",),
    "film-noir": ("noir",),
    "children": ("children's",),
}


class CategoryWords:
    """Finds these categories in a text.

    Every history may bring its own set of them, so nothing is compiled for the set unless `run` is asked for.
    """

    def __init__(self, categories: Iterable[str]) -> None:
        self.names = categories = sorted(categories)
        self._category_of = {form: category for category in categories for form in _forms(category.lower())}
        self._category_of |= {_spaced(category): category for category in categories}
        self._category_of.pop("", None)

    @cached_property
    def run(self) -> re.Pattern[str]:
        """Matches a list of categories."""
        one = _any_of(sorted(self._category_of, key=len, reverse=True))
        return re.compile(rf"{one}(?:(?:, and |, | and | or |[ /-]){one})*", re.I)

    def find(self, text: str, stretches: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
        """The start, end and category of each name within these stretches. Of two that start together, the longer."""
        spaced = _spaced(text)
        patterns = [_each_place_of(form) for form in self._category_of if form in spaced]
        for position, limit in stretches if patterns else ():
            spans = (match.span(1) for pattern in patterns for match in pattern.finditer(text, position, limit))
            for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
                if start >= position and (category := self._category_of.get(_spaced(text[start:end]))):
                    position = end
                    yield start, end, category

    def named_in(self, text: str) -> list[str]:
        return [category for _, _, category in self.find(text, [(0, len(text))])]


@lru_cache(maxsize=256)
def category_words(categories: frozenset[str]) -> CategoryWords:
    return CategoryWords(categories)


def _any_of(forms: Iterable[str]) -> str:
    either = "|".join("[ -]".join(map(re.escape, form.split(" "))) for form in forms) or "(?!)"
    # History is a category in some catalogues, but "your history" is not about it. Nor is "action-packed" Action.
    return rf"\b(?!(?<=your )history|(?<=the )history|(?<=their )history|(?<=ing )history)(?:{either})\b(?!-\w+ed\b)"


@lru_cache(maxsize=4096)
def _each_place_of(form: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=({_any_of([form])}))", re.I)


def _spaced(name: str) -> str:
    return name.lower().replace("-", " ")


@lru_cache(maxsize=65536)
def _forms(name: str) -> tuple[str, ...]:
    plural = name[:-1] + "ies" if name.endswith("y") else name + "s"
    singular = name if name == "news" else name[:-3] + "y" if name.endswith("ies") else name.removesuffix("s")
    return tuple(map(_spaced, (name, plural, singular, name.replace("&", "and"), *_ALSO_WRITTEN.get(name, ()))))
