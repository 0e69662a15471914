"""Write the review that this user would write."""

from collections.abc import Mapping

from recflect.agents.entries import Entry, entries
from recflect.agents.review.check import faults, usual_length
from recflect.agents.task import Reading
from recflect.core.records import Brief, Catalogue

REVIEW_WORDS = 40
LONGEST_ASKED = 60


class Review:
    def __init__(self, catalogue: Catalogue) -> None:
        """A review is checked against the user's own reviews, so the catalogue has no say."""

    def variables(self, brief: Brief) -> Mapping[str, object]:
        scale, rating = brief.scale, brief.rating
        tone = "" if rating is None else "pleased" if scale.liked(rating) else "mixed"
        return {
            "history": entries(brief.history, scale, REVIEW_WORDS),
            "item": Entry.of(brief.item, scale.show(rating)),
            "tone": "disappointed" if scale.disliked(rating) else tone,
            "length": min(usual_length(brief) or LONGEST_ASKED // 2, LONGEST_ASKED),
        }

    def check(self, text: str, brief: Brief) -> Reading:
        findings, copied = faults(text, brief)
        return Reading(findings, copied, frame=text, outline=text)
