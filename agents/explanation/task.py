"""The explanation task: say why this item suits this history."""

import re
from collections.abc import Mapping
from functools import lru_cache

from recflect.agents.entries import Entry, entries
from recflect.agents.explanation.check import Draft, faults
from recflect.agents.explanation.claims import Claims
from recflect.agents.explanation.evidence import choose_evidence
from recflect.agents.task import Task
from recflect.checks.categories import CategoryWords
from recflect.checks.titles import TitleFinder
from recflect.core.audit import Audit, Finding
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs, top_categories
from recflect.core.text import contains_words, words

QUOTED_WORDS = 12
_QUOTATION = re.compile(r'["“]([^"”\n]{2,400})["”]')


class Explanation(Task):
    proves = True

    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        super().__init__(catalogue, options)
        self._titles = TitleFinder(catalogue)
        self._categories = CategoryWords(catalogue.categories)
        # Every agent, node and audit of a case asks about the same few texts.
        self._evidence = lru_cache(maxsize=256)(choose_evidence)
        self._readings = lru_cache(maxsize=1024)(self._read)

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        history = entries(inputs.history, inputs.scale, QUOTED_WORDS)
        evidence = self._evidence(inputs)
        return {
            "history": history,
            "item": Entry.of(inputs.item),
            "evidence": [history[index] for index in evidence.rows],
            "rated": any(row.rating is not None for row in inputs.history),
            "liked": all(inputs.scale.liked(inputs.history[index].rating) for index in evidence.rows),
            "link": evidence.link,
            "stray": [history[index] for index in evidence.stray],
            "taste": top_categories(inputs.history),
            "quote": next(filter(None, (history[index].review for index in evidence.rows)), "").replace('"', "'"),
            "knowledge": inputs.knowledge,
        }

    def check(self, text: str, inputs: Inputs) -> Audit:
        return self._readings(text, inputs)

    def _read(self, text: str, inputs: Inputs) -> Audit:
        text = _without_quotations(text, inputs)
        claims = Claims.of(text, self._titles.find(text, inputs))
        rows = tuple(sorted({index for mention in claims.mentions for index in mention.rows}))
        titles = tuple(sorted({mention.name for mention in claims.mentions if mention.kind != "item"}))
        findings = faults(Draft(claims, inputs, self._categories))
        return Audit.of(findings, rows=rows, cited_titles=titles, frame=claims.frame, checker="rules 1", language="en")

    def outline(self, text: str, inputs: Inputs) -> str:
        return Claims.of(text, self._titles.find(text, inputs)).outline(self._categories.run)

    def template_text(self, inputs: Inputs) -> str:
        evidence = self._evidence(inputs)
        rows = [inputs.history[index] for index in evidence.rows]
        verb = "liked" if all(inputs.scale.liked(row.rating) for row in rows) else "tried"
        titles = " and ".join(f'"{Entry.of(row.item).name}"' for row in rows)
        return f'We recommend "{Entry.of(inputs.item).name}"' + (f" because you {verb} {titles}." if rows else ".")

    def advice(self, audit: Audit, text: str, inputs: Inputs, policy: str) -> tuple[Finding, ...]:
        """A true text still wobbles if it rests on whichever rows caught the model's eye."""
        rows, titles, evidence = audit.rows, audit.cited_titles, self._evidence(inputs)
        best = {inputs.history[index].item.name for index in evidence.rows}
        if stray := [index for index in rows if index in evidence.stray and index not in evidence.rows]:
            name = inputs.history[stray[0]].item.name
            return (Finding("stray-evidence", f'"{name}" is unlike the rest of the history.', "unsteady"),)
        if rows and not best <= set(titles):
            return (Finding("weak-evidence", "The history holds steadier evidence.", "unsteady"),)
        return ()


def _without_quotations(text: str, inputs: Inputs) -> str:
    """The user's own words are neither a title nor a claim. Words that they never wrote stay, to be found out."""
    reviews = [row.review for row in inputs.history if row.review]
    if not reviews:
        return text
    titles = {" ".join(words(item.name)) for item in (inputs.item, *(row.item for row in inputs.history))}

    def replacement(match: re.Match[str]) -> str:
        said = " ".join(words(match[1]))
        introduced = re.search(r"\b(?:wrote|said|saying|words|called it)\W*$", text[: match.start()])
        return (
            "so"
            if introduced and said not in titles and any(contains_words(each, said) for each in reviews)
            else match[0]
        )

    return _QUOTATION.sub(replacement, text)
