"""Rows and items as templates see them."""

from dataclasses import dataclass

from recflect.core.records import History, Item, Scale
from recflect.core.text import first_sentences


@dataclass(frozen=True)
class Entry:
    """Printed whole, it is one line of a history."""

    name: str
    categories: tuple[str, ...]
    attributes: tuple[str, ...]
    rating: str = ""
    review: str = ""

    @classmethod
    def of(cls, item: Item, rating: str = "", review: str = "") -> "Entry":
        # Prompts put names in double quotes, so one inside a name (a 12" pan) would seem to end it.
        return cls(item.name.replace('"', "″"), item.categories, item.attributes, rating, review)

    def __str__(self) -> str:
        details = ", ".join(self.categories + self.attributes)
        parts = f'"{self.name}"', details and f"({details})", self.rating, self.review and f"wrote: {self.review}"
        return " ".join(filter(None, parts))


def entries(history: History, scale: Scale, review_words: int = 0) -> list[Entry]:
    return [Entry.of(row.item, scale.show(row.rating), first_sentences(row.review, review_words)) for row in history]
