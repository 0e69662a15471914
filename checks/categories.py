"""Recognising category names in prose: "comedies" is Comedy."""

import re
from collections.abc import Iterable
from functools import lru_cache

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
    """`one` matches a category, and `run` a list of them."""

    def __init__(self, categories: Iterable[str]) -> None:
        categories = sorted(categories)
        self._category_of = {form: category for category in categories for form in _forms(category.lower())}
        self._category_of |= {_spaced(category): category for category in categories}
        forms = sorted(filter(None, self._category_of), key=len, reverse=True)
        either = "|".join("[ -]".join(map(re.escape, form.split(" "))) for form in forms) or "(?!)"
        # History is a category in some catalogues, but "your history" is not about it. Nor is "action-packed" Action.
        one = rf"\b(?!(?<=your )history|(?<=the )history|(?<=their )history|(?<=ing )history)(?:{either})\b(?!-\w+ed\b)"
        self.one = re.compile(one, re.I)
        self.run = re.compile(rf"{one}(?:(?:, and |, | and | or |[ /-]){one})*", re.I)

    def category(self, written: str) -> str | None:
        return self._category_of.get(_spaced(written))

    def named_in(self, text: str) -> list[str]:
        return list(filter(None, map(self.category, self.one.findall(text))))


@lru_cache(maxsize=256)
def category_words(categories: frozenset[str]) -> CategoryWords:
    return CategoryWords(categories)


def _spaced(name: str) -> str:
    return name.lower().replace("-", " ")


def _forms(name: str) -> Iterable[str]:
    plural = name[:-1] + "ies" if name.endswith("y") else name + "s"
    singular = name if name == "news" else name[:-3] + "y" if name.endswith("ies") else name.removesuffix("s")
    return map(_spaced, (name, plural, singular, name.replace("&", "and"), *_ALSO_WRITTEN.get(name, ())))
