"""The program's check: each rule compares what a text claims with the history that the agent was given."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from recflect.agents.explanation.claims import Claims
from recflect.checks.categories import CategoryWords
from recflect.checks.titles import Mention
from recflect.core.audit import Finding
from recflect.core.records import Inputs, Row

COPIED_ROWS = 6
COPIED_LINES = 3


@dataclass(frozen=True)
class Draft:
    claims: Claims
    inputs: Inputs
    categories: CategoryWords

    def mentions(self, kind: str) -> list[Mention]:
        return [mention for mention in self.claims.mentions if mention.kind == kind]

    def rows(self, mention: Mention) -> list[Row]:
        """Several, when a short form fits more than one title."""
        return [Row(self.inputs.item)] if mention.kind == "item" else [self.inputs.history[i] for i in mention.rows]

    def true_rating(self, mention: Mention) -> str:
        rating = self.inputs.scale.show(self.rows(mention)[0].rating)
        return f"the user rated it {rating}" if rating else "the history has no rating for it"


def unknown_titles(draft: Draft) -> Iterator[Finding]:
    for mention in draft.mentions("elsewhere"):
        yield Finding("not-in-history", f'"{mention.name}" is not in the history.')
    for mention in draft.mentions("invented"):
        yield Finding("invented-title", f'"{mention.name}" is not in the history, nor a known title.')


def recommended_item(draft: Draft) -> Iterator[Finding]:
    name = draft.inputs.item.name
    if not draft.mentions("item"):
        yield Finding("item-not-named", f'It never names the recommended item, "{name}".')
    elif any(mention.kind == "item" for mention in draft.claims.said_to_be_seen()):
        yield Finding("item-already-seen", f'It says the user has tried "{name}", which is new to them.')


def disliked_as_liked(draft: Draft) -> Iterator[Finding]:
    scale = draft.inputs.scale
    for mention, as_rated_highly in draft.claims.cited_in_favour():
        if mention.kind != "row":
            continue
        ratings = [row.rating for row in draft.rows(mention)]
        if all(map(scale.disliked, ratings)):
            yield Finding("disliked-as-liked", f'It cites "{mention.name}" as liked, but {draft.true_rating(mention)}.')
        elif as_rated_highly and not any(map(scale.liked, ratings)):
            yield Finding("wrong-rating", f'It calls "{mention.name}" highly rated, but {draft.true_rating(mention)}.')


def personal_evidence(draft: Draft) -> Iterator[Finding]:
    cited = {mention.name for mention in draft.mentions("row")}
    lines = draft.claims.frame.splitlines()
    listed = sum(bool(re.fullmatch(r"[\s\d.)•-]*_[^a-z]*(?:\([^()]*\))?(?:,? rated)?[^a-z]*", line)) for line in lines)
    if not cited:
        yield Finding("no-evidence", "It cites nothing from the user's history.")
    elif len(cited) >= COPIED_ROWS or listed >= COPIED_LINES:
        yield Finding("copies-history", "It copies the history instead of giving a reason.")


def wrong_ratings(draft: Draft) -> Iterator[Finding]:
    for value, mentions, of_all in draft.claims.ratings():
        known = [mention for mention in mentions if mention.kind in ("row", "item")]
        wrong = [mention for mention in known if all(row.rating != value for row in draft.rows(mention))]
        if of_all or len(wrong) == len(known):
            for mention in wrong:
                truth = draft.true_rating(mention)
                yield Finding("wrong-rating", f'It gives "{mention.name}" a rating of {value:g}, but {truth}.')


def wrong_categories(draft: Draft) -> Iterator[Finding]:
    inputs = draft.inputs
    taste = {name for row in inputs.history if not inputs.scale.disliked(row.rating) for name in row.item.categories}
    for run, subjects, as_taste in draft.claims.descriptions(draft.categories.run):
        for category in draft.categories.named_in(run):
            if as_taste and category not in taste:
                yield Finding("wrong-category", f"The history shows no taste for {category}.")
            for mention in subjects:
                # A row with no categories can't contradict the claim.
                known = [row.item.categories for row in draft.rows(mention)]
                if known and all(categories and category not in categories for categories in known):
                    yield Finding("wrong-category", f'"{mention.name}" is not {category}.')


def repetition(draft: Draft) -> Iterator[Finding]:
    named = (Counter(m.name for m in draft.claims.named_in(sentence)) for sentence in draft.claims.sentences())
    for counts in named:
        for name, count in counts.items():
            if count > 2 or (count == 2 and len(counts) == 1):
                yield Finding("repeats", f'It names "{name}" again as if it were another item.')


RULES: tuple[Callable[[Draft], Iterator[Finding]], ...] = (
    recommended_item,
    unknown_titles,
    disliked_as_liked,
    personal_evidence,
    wrong_ratings,
    wrong_categories,
    repetition,
)


def faults(draft: Draft) -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(finding for rule in RULES for finding in rule(draft)))
