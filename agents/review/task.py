"""Write the review that this user would write."""

from collections.abc import Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.review.check import faults, usual_length
from recflect.agents.review.retrieval import LONGEST_ASKED, closest_reviews, expected_length
from recflect.agents.task import Task
from recflect.core.audit import Audit
from recflect.core.records import Inputs

REVIEW_WORDS = 40


class Review(Task):
    subject, takes_evidence = "review", False
    item_heading = "Review of"

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        scale, rating = inputs.scale, inputs.rating
        tone = "" if rating is None else "pleased" if scale.liked(rating) else "mixed"
        history = entries(inputs.history, scale, REVIEW_WORDS)
        return {
            "history": history,
            "closest": [history[index] for index in closest_reviews(inputs)],
            "words": self.length_to_ask(inputs),
            "item": Entry.of(inputs.item, scale.show(rating)),
            "tone": "disappointed" if scale.disliked(rating) else tone,
            "length": min(usual_length(inputs) or LONGEST_ASKED // 2, LONGEST_ASKED),
        }

    def length_to_ask(self, inputs: Inputs) -> int:
        return expected_length(inputs)

    def check(self, text: str, inputs: Inputs) -> Audit:
        findings, copied = faults(text, inputs)
        return Audit.of(findings, rows=copied, frame=text, checker="review rules 3")
