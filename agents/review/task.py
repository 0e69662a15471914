"""Write the review that this user would write."""

from collections.abc import Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.review.check import COPIES, faults, usual_length
from recflect.agents.review.retrieval import LONGEST_ASKED, closest_reviews, expected_length
from recflect.agents.task import Task
from recflect.checks.rules import chosen_rules
from recflect.core.audit import Audit
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs, Scale

REVIEW_WORDS, EDITED_WORDS = 40, 100


class Review(Task):
    subject, takes_evidence = "review", False
    item_heading = "Review of"

    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        super().__init__(catalogue, options)
        self._forbids_copying = any(rule.name == COPIES for rule in chosen_rules(options))

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        scale, rating = inputs.scale, inputs.rating
        history, closest = entries(inputs.history, scale, REVIEW_WORDS), closest_reviews(inputs)
        nearest = inputs.history[closest[-1]] if closest else None
        return {
            "history": history,
            "closest": [history[index] for index in closest],
            "nearest": entries((nearest,), scale, EDITED_WORDS)[0] if nearest else None,
            "nearest_tone": _tone(nearest.rating, scale) if nearest else "",
            "words": self.length_to_ask(inputs),
            "item": Entry.of(inputs.item, scale.show(rating)),
            "tone": _tone(rating, scale),
            "length": min(usual_length(inputs) or LONGEST_ASKED // 2, LONGEST_ASKED),
        }

    def length_to_ask(self, inputs: Inputs) -> int:
        return expected_length(inputs)

    def check(self, text: str, inputs: Inputs) -> Audit:
        findings, copied = faults(text, inputs)
        if not self._forbids_copying:
            findings = tuple(each for each in findings if each.rule != COPIES)
        identity = "" if self._forbids_copying else "may copy"
        return Audit.of(findings, rows=copied, frame=text, checker="review rules 3", identity=identity)


def _tone(rating: float | None, scale: Scale) -> str:
    if rating is None:
        return ""
    return "pleased" if scale.liked(rating) else "disappointed" if scale.disliked(rating) else "mixed"
