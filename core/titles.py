"""Catalogue titles, and the way people write them."""

import re
from functools import lru_cache

_YEAR = re.compile(r"\s*\((?:18|19|20)\d\d(?:[-–]\d{0,4})?\)\s*$")
SERIES = re.compile(r" \([^()]*#\s?\d[^()]*\)$")  # as in "Dune (Dune, #1)"
NOTE = re.compile(r"(?<=\S) \[[^\[\]]*\]$")  # as in "Dune [Blu-ray]"
_BRACKETS = re.compile(r"\s+\(([^()]*)\)$")
_TRAILING_ARTICLE = re.compile(r"^(.+?), (The|An?|L[aeo]s?|L'|Il|El|Der|Die|Das|Une?)(:.*)?$")


@lru_cache(maxsize=65536)
def names(title: str) -> tuple[str, ...]:
    """The title as it is spoken, then its other names: "Hangover, The (2009)" is "The Hangover"."""
    name = SERIES.sub("", " ".join(title.split()))
    others = []
    if (year := _YEAR.search(name)) and year.start():
        name = name[: year.start()]
        # Brackets before a year hold other titles; with no year they are part of the name, as in "Mug (Blue)".
        while brackets := _BRACKETS.search(name):
            others.append(brackets[1].removeprefix("a.k.a. "))
            name = name[: brackets.start()]
    return tuple(_article_first(each) for each in (name, *others))


def with_note(title: str, note: str) -> str:
    """The title with a note at the end of its spoken name."""
    year = _YEAR.search(title)
    return f"{names(title)[0]} [{note}]{year[0] if year and year.start() else ''}"


def _article_first(name: str) -> str:
    if match := _TRAILING_ARTICLE.match(name):
        gap = "" if match[2].endswith("'") else " "
        return f"{match[2]}{gap}{match[1]}{match[3] or ''}"
    return name


def year(title: str) -> str:
    """The year in brackets that ends a title, or an empty text."""
    found = _YEAR.search(title)
    return found[0].strip(" \t\n()")[:4] if found and found.start() else ""
