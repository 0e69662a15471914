"""The explanation task: say why this item suits this history."""

import re
from collections.abc import Mapping
from functools import lru_cache

from recflect.agents.categories import CategoryWords
from recflect.agents.entries import Entry, entries
from recflect.agents.explanation.check import Draft, faults
from recflect.agents.explanation.claims import Claims
from recflect.agents.explanation.evidence import choose_evidence
from recflect.agents.mentions import TitleFinder
from recflect.agents.task import Reading
from recflect.core.records import Brief, Catalogue, top_categories
from recflect.core.text import holds, words
from recflect.core.trace import Finding

QUOTED_WORDS = 12
_QUOTATION = re.compile(r'["“]([^"”\n]{2,400})["”]')


class Explanation:
    def __init__(self, catalogue: Catalogue) -> None:
        self._titles = TitleFinder(catalogue)
        self._categories = CategoryWords(catalogue.categories)
        # Every agent, node and audit of a case asks about the same few texts.
        self._evidence = lru_cache(maxsize=256)(choose_evidence)
        self._readings = lru_cache(maxsize=1024)(self._read)

    def variables(self, brief: Brief) -> Mapping[str, object]:
        history = entries(brief.history, brief.scale, QUOTED_WORDS)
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
            "quote": next(filter(None, (history[index].review for index in evidence.rows)), "").replace('"', "'"),
            "knowledge": brief.knowledge,
        }

    def check(self, text: str, brief: Brief) -> Reading:
        return self._readings(text, brief)

    def _read(self, text: str, brief: Brief) -> Reading:
        text = _without_quotations(text, brief)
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


def _without_quotations(text: str, brief: Brief) -> str:
    """The user's own words are neither a title nor a claim. Words that they never wrote stay, to be found out."""
    reviews = [row.review for row in brief.history if row.review]
    if not reviews:
        return text
    titles = {" ".join(words(item.name)) for item in (brief.item, *(row.item for row in brief.history))}

    def replacement(match: re.Match[str]) -> str:
        said = " ".join(words(match[1]))
        introduced = re.search(r"\b(?:wrote|said|saying|words|called it)\W*$", text[: match.start()])
        return "so" if introduced and said not in titles and any(holds(each, said) for each in reviews) else match[0]

    return _QUOTATION.sub(replacement, text)
