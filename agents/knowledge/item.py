"""Item knowledge: what a model knows of an item's reception, tone, themes and audience."""

import re
from collections.abc import Iterator, Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.knowledge.taste import NAMED, KnowledgeTask, Statement, Taste
from recflect.core.audit import Audit, Finding
from recflect.core.records import Inputs, Item
from recflect.core.text import words
from recflect.core.titles import year

FEWEST_NEW_WORDS = 3

_KIND = re.compile(r"^\s*(?:_|it|this(?: \w+)?)(?: is|['’]s) (.*?)(?:\b(?:about|of|on|in|with|for|that|set)\b|$)", re.I)
_FILLER = frozenset({"a", "an", "and", "is", "it", "the", "this", "of", "for", "fans", "suits", "but", "not"})


class ItemKnowledge(KnowledgeTask):
    """Reception, tone, themes and audience are outside the data, so the check lets them through."""

    subject, item_heading, history_heading = "audience", "Knowledge of", "Someone who liked it"

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        fan, detractor = (Taste.of(history, inputs.scale) for history in (inputs.history, inputs.detractor))
        item = inputs.item
        dated = f"{item.name} ({released})" if (released := year(item.title)) else item.name
        return {
            "history": entries(inputs.history, inputs.scale),
            "detractor": entries(inputs.detractor, inputs.scale),
            "prospect": entries(inputs.prospect, inputs.scale),
            "item": Entry.of(item),
            "dated": dated,
            "label": ", ".join((dated, *item.categories[:NAMED], *item.attributes)),
            "suits": fan.likes,
            "repels": tuple(name for name in detractor.likes if name not in fan.likes)[:NAMED],
        }

    def check(self, text: str, inputs: Inputs) -> Audit:
        said = self.read(text, inputs)
        rows = tuple(row for row in said.rows if row < len(inputs.history))
        return said.audit(tuple(dict.fromkeys(self._faults(said, inputs.item))), rows)

    def _faults(self, said: Statement, item: Item) -> Iterator[Finding]:
        """Find a category that the item is said to be and is not, and a text that only restates the catalogue."""
        for clause, against, _ in said.clauses:
            if item.categories and not against and (kind := _KIND.match(clause)):
                for category in self._categories.named_in(kind[1]):
                    if category not in item.categories:
                        yield Finding("wrong-category", f'"{item.name}" is not {category}.')
        if len(set(words(self._categories.run.sub("", said.frame))) - _FILLER - {"_"}) < FEWEST_NEW_WORDS:
            yield Finding("no-knowledge", "It says nothing beyond the title and categories.")
