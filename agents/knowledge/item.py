"""Item knowledge: what the item is, and who likes it, from one person who did and one who did not."""

import re
from collections.abc import Iterator, Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.knowledge.taste import NAMED, KnowledgeTask, Statement, Taste
from recflect.core.audit import Audit, Finding
from recflect.core.records import Inputs

_AUDIENCE = re.compile(r"\b(?:fans?|people|those|users?|someone|anyone|lovers?|suits?|appeals?)\b", re.I)


class ItemKnowledge(KnowledgeTask):
    subject, item_heading, history_heading = "audience", "Knowledge of", "Someone who liked it"

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        fan, detractor = (Taste.of(history, inputs.scale) for history in (inputs.history, inputs.detractor))
        return {
            "history": entries(inputs.history, inputs.scale),
            "detractor": entries(inputs.detractor, inputs.scale),
            "prospect": entries(inputs.prospect, inputs.scale),
            "item": Entry.of(inputs.item),
            "suits": fan.likes,
            "repels": tuple(name for name in detractor.likes if name not in fan.likes)[:NAMED],
        }

    def check(self, text: str, inputs: Inputs) -> Audit:
        said = self.read(text, inputs)
        findings = tuple(dict.fromkeys((*said.unknown_titles(), *_faults(said, inputs))))
        rows = tuple(row for row in said.rows if row < len(inputs.history))
        return said.audit(findings, rows)


def _faults(said: Statement, inputs: Inputs) -> Iterator[Finding]:
    item = inputs.item
    fan, detractor = (Taste.of(history, inputs.scale) for history in (inputs.history, inputs.detractor))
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
