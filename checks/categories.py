"""Recognising category names in prose: "comedies" is Comedy."""

import re
from collections.abc import Iterable

_ALSO_WRITTEN = {
    "sci-fi": ("science fiction", "science-fiction", "scifi"),
    "romance": ("romantic",),
    "animation": ("animated",),
    "comedy": ("comedic",),
}


class CategoryWords:
    def __init__(self, categories: Iterable[str]) -> None:
        self._category_of = {form: category for category in categories for form in _forms(category.lower())}
        self._category_of |= {category.lower(): category for category in self._category_of.values()}
        forms = sorted(self._category_of, key=len, reverse=True)
        # History is a category in some catalogues, but "your history" is not about it.
        one = r"\b(?!(?<=your )history|(?<=the )history)(?:" + ("|".join(map(re.escape, forms)) or "(?!)") + r")\b"
        self._one = re.compile(one, re.I)
        self.run = re.compile(rf"{one}(?:(?:, and |, | and | or |[ /-]){one})*", re.I)

    def named_in(self, run: str) -> list[str]:
        return [self._category_of[form] for form in map(str.lower, self._one.findall(run)) if form in self._category_of]


def _forms(name: str) -> tuple[str, ...]:
    plural = name[:-1] + "ies" if name.endswith("y") else name + "s"
    singular = name if name == "news" else name.removesuffix("s")
    return tuple(form for form in (name, plural, singular, *_ALSO_WRITTEN.get(name, ())) if form)
