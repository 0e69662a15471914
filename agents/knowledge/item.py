"""Item knowledge: what the item is, and who likes it, from one person who did and one who did not."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from recflect.agents.entries import Entry, entries
from recflect.agents.knowledge.taste import NAMED, Reader, Statement, Taste
from recflect.agents.task import Reading
from recflect.core.records import Brief, Catalogue
from recflect.core.trace import Finding

_AUDIENCE = re.compile(r"\b(?:fans?|people|those|users?|someone|anyone|lovers?|suits?|appeals?)\b", re.I)


class ItemKnowledge:
    def __init__(self, catalogue: Catalogue) -> None:
        self._reader = Reader(catalogue)

    def variables(self, brief: Brief) -> Mapping[str, object]:
        fan, detractor = (Taste.of(history, brief.scale) for history in (brief.history, brief.detractor))
        return {
            "history": entries(brief.history, brief.scale),
            "detractor": entries(brief.detractor, brief.scale),
            "prospect": entries(brief.prospect, brief.scale),
            "item": Entry.of(brief.item),
            "suits": fan.likes,
            "repels": tuple(name for name in detractor.likes if name not in fan.likes)[:NAMED],
        }

    def check(self, text: str, brief: Brief) -> Reading:
        said = self._reader.read(text, replace(brief, history=brief.history + brief.detractor))
        findings = tuple(dict.fromkeys((*said.unknown_titles(), *_faults(said, brief))))
        rows = tuple(row for row in said.rows if row < len(brief.history))
        return Reading(findings, rows, said.categories, said.frame, self._reader.outline(said))


def _faults(said: Statement, brief: Brief) -> Iterator[Finding]:
    item = brief.item
    fan, detractor = (Taste.of(history, brief.scale) for history in (brief.history, brief.detractor))
    if not any(mention.kind == "item" for mention in said.mentions):
        yield Finding("item-not-named", f'It never names the item, "{item.name}".')
    for clause, against, named in said.clauses:
        for category in named:
            if not _AUDIENCE.search(clause):
                if not against and item.categories and category not in item.categories:
                    yield Finding("wrong-category", f'"{item.name}" is not {category}.')
            elif against and category not in detractor.liked:
                yield Finding("wrong-audience", f"Nothing shows that it puts off fans of {category}.")
            elif not against and category not in fan.liked and category not in item.categories:
                yield Finding("wrong-audience", f"Nothing shows that it suits fans of {category}.")
    if not said.categories and (item.categories or fan.liked):
        yield Finding("no-evidence", "It says nothing of what the item is, or of who likes it.")
