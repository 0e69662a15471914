"""The explanation task: say why this item suits this history."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from recflect.agents.explanation.categories import CategoryWords
from recflect.agents.explanation.check import Draft, faults
from recflect.agents.explanation.claims import Claims
from recflect.agents.explanation.evidence import choose_evidence
from recflect.agents.explanation.mentions import TitleFinder
from recflect.agents.task import Reading
from recflect.core.records import Brief, Catalogue, Item, top_categories
from recflect.core.trace import Finding


@dataclass(frozen=True)
class Entry:
    """An item as templates see it. Printed whole, it is one line of a history."""

    name: str
    categories: tuple[str, ...]
    attributes: tuple[str, ...]
    rating: str = ""

    @classmethod
    def of(cls, item: Item, rating: str = "") -> "Entry":
        # Prompts put names in double quotes, so one inside a name (a 12" pan) would seem to end it.
        return cls(item.name.replace('"', "″"), item.categories, item.attributes, rating)

    def __str__(self) -> str:
        details = ", ".join(self.categories + self.attributes)
        return " ".join(filter(None, (f'"{self.name}"', details and f"({details})", self.rating)))


class Explanation:
    def __init__(self, catalogue: Catalogue) -> None:
        self._titles = TitleFinder(catalogue)
        self._categories = CategoryWords(catalogue.categories)
        # Every agent, node and audit of a case asks about the same few texts.
        self._evidence = lru_cache(maxsize=256)(choose_evidence)
        self._readings = lru_cache(maxsize=1024)(self._read)

    def variables(self, brief: Brief) -> Mapping[str, object]:
        history = [Entry.of(row.item, brief.scale.show(row.rating)) for row in brief.history]
        evidence = self._evidence(brief)
        return {
            "history": history,
            "item": Entry.of(brief.item),
            "evidence": [history[index] for index in evidence.rows],
            "rated": any(row.rating is not None for row in brief.history),
            "liked": all(brief.scale.liked(brief.history[index].rating) for index in evidence.rows),
            "link": evidence.link,
            "stray": [history[index] for index in evidence.stray],
            "taste": top_categories(brief.history),
        }

    def check(self, text: str, brief: Brief) -> Reading:
        return self._readings(text, brief)

    def _read(self, text: str, brief: Brief) -> Reading:
        claims = Claims.of(text, self._titles.find(text, brief))
        rows = tuple(sorted({index for mention in claims.mentions for index in mention.rows}))
        titles = tuple(sorted({mention.name for mention in claims.mentions if mention.kind != "item"}))
        findings = faults(Draft(claims, brief, self._categories)) + self._steering(rows, titles, brief)
        return Reading(findings, rows, titles, claims.frame, claims.outline(self._categories.run))

    def _steering(self, rows: tuple[int, ...], titles: tuple[str, ...], brief: Brief) -> tuple[Finding, ...]:
        """A true text still wobbles if it rests on whichever rows caught the model's eye."""
        evidence = self._evidence(brief)
        best = {brief.history[index].item.name for index in evidence.rows}
        if stray := [index for index in rows if index in evidence.stray and index not in evidence.rows]:
            name = brief.history[stray[0]].item.name
            return (Finding("stray-evidence", f'"{name}" is unlike the rest of the history.', hard=False),)
        if rows and not best <= set(titles):
            return (Finding("weak-evidence", "The history holds steadier evidence.", hard=False),)
        return ()
