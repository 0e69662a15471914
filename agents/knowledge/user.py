"""User-preference knowledge: what this person likes and dislikes."""

import re
from collections.abc import Iterator, Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.knowledge.taste import KnowledgeTask, Statement, Taste
from recflect.core.audit import Audit, Finding
from recflect.core.records import Inputs

_STANDARD = re.compile(r"\b(fairly easy|easy|hard) to please\b", re.I)


class UserKnowledge(KnowledgeTask):
    about_user, item_heading = True, "To predict"

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        taste = Taste.of(inputs.history, inputs.scale)
        return {
            "history": entries(inputs.history, inputs.scale),
            "item": Entry.of(inputs.item),
            "likes": taste.likes,
            "dislikes": taste.dislikes,
            "standard": taste.standard,
        }

    def check(self, text: str, inputs: Inputs) -> Audit:
        said = self.read(text, inputs)
        findings = (*said.unknown_titles(), *_faults(said, Taste.of(inputs.history, inputs.scale)))
        return said.audit(tuple(dict.fromkeys(findings)), said.rows)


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
        yield Finding(
            "wrong-standard", f"The ratings don't show a user who is {claim[0]}.", "unsteady" if near else "fault"
        )
    if not said.categories and not said.rows:
        yield Finding("no-evidence", "It names no category and no item from the history.")
    elif taste.likes and taste.likes[0] not in said.categories:
        yield Finding("weak-evidence", f"It leaves out the clearest taste, {taste.likes[0]}.", "unsteady")
