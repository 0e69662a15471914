"""User-preference knowledge: what this person likes and dislikes."""

import re
from collections.abc import Iterator, Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.knowledge.taste import Reader, Statement, Taste
from recflect.agents.task import Reading
from recflect.core.records import Brief, Catalogue
from recflect.core.trace import Finding

_STANDARD = re.compile(r"\b(fairly easy|easy|hard) to please\b", re.I)


class UserKnowledge:
    def __init__(self, catalogue: Catalogue) -> None:
        self._reader = Reader(catalogue)

    def variables(self, brief: Brief) -> Mapping[str, object]:
        taste = Taste.of(brief.history, brief.scale)
        return {
            "history": entries(brief.history, brief.scale),
            "item": Entry.of(brief.item),
            "likes": taste.likes,
            "dislikes": taste.dislikes,
            "standard": taste.standard,
        }

    def check(self, text: str, brief: Brief) -> Reading:
        said = self._reader.read(text, brief)
        findings = (*said.unknown_titles(), *_faults(said, Taste.of(brief.history, brief.scale)))
        return Reading(
            tuple(dict.fromkeys(findings)), said.rows, said.categories, said.frame, self._reader.outline(said)
        )


def _faults(said: Statement, taste: Taste) -> Iterator[Finding]:
    for _, against, named in said.clauses:
        for category in named:
            if against and (category not in taste.disliked or category in taste.likes):
                yield Finding("wrong-dislike", f"The history shows no dislike of {category}.")
            elif not against and (category not in taste.liked or category in taste.dislikes):
                yield Finding("wrong-category", f"The history shows no taste for {category}.")
    if (claim := _STANDARD.search(said.frame)) and claim[1].lower() != taste.standard:
        # The middle grade is a matter of degree; the opposite one, or any without ratings, is false.
        near = bool(taste.standard) and "fairly easy" in (claim[1].lower(), taste.standard)
        yield Finding("wrong-standard", f"The ratings don't show a user who is {claim[0]}.", hard=not near)
    if not said.categories and not said.rows:
        yield Finding("no-evidence", "It names no category and no item from the history.")
    elif taste.likes and taste.likes[0] not in said.categories:
        yield Finding("weak-evidence", f"It leaves out the clearest taste, {taste.likes[0]}.", hard=False)
