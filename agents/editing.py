"""Changing one passage of a draft, and leaving the rest byte for byte."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from recflect.checks.sentences import sentence_spans
from recflect.core.audit import Finding

SAME_SENTENCE, UNRELATED = 85, 25  # likeness, of 100
_LAST_CLAUSE = re.compile(
    r", (?:and|but|plus|which|though|while|given|y|pero|et|mais|und|aber) [^,;:]*?(?P<stop>[.!])[\"”]?$"
)
_LEANS_FORWARD = re.compile(
    (r"(?:since|because|if|as|given|although|while|with|when|for|having|like|unlike|after)\b"), re.I
)
_BARE_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]*(?:\n|$)", re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    """The sentences that are to be written again, and the text on both sides of them."""

    before: str
    text: str
    after: str

    @classmethod
    def at_fault(cls, draft: str, findings: Sequence[Finding]) -> "Passage":
        """From the first sentence with a finding to the last. A finding with no span is about the whole draft."""
        spans = _sentences_with(draft, findings)
        if not spans or not all(finding.span for finding in findings):
            return cls("", draft, "")
        start, end = spans[0][0], spans[-1][1]
        return cls(draft[:start], draft[start:end], draft[end:])

    def replaced(self, reply: str) -> str:
        """The draft with the reply in this passage's place. A model may repeat the other sentences: those go.

        A reply that is nothing like the passage, such as an apology, is no edit of it, and changes nothing.
        """
        if not (self.before or self.after):
            return reply
        others = [side[a:b] for side in (self.before, self.after) for a, b in sentence_spans(side)]
        new = [
            (a, b)
            for a, b in sentence_spans(reply)
            if all(fuzz.ratio(reply[a:b], other) < SAME_SENTENCE for other in others)
        ]
        middle = reply[new[0][0] : new[-1][1]] if new else ""
        if middle.count('"') == 2 and middle[0] == middle[-1] == '"' and not self.text.startswith('"'):
            middle = middle[1:-1]
        if middle and fuzz.ratio(middle, self.text) < UNRELATED:
            middle = self.text
        return self.before + middle + self.after if middle else _joined(self.before, self.after)


def without(draft: str, findings: Sequence[Finding]) -> str:
    """The draft less each sentence that holds one of these findings, or less its last clause if that is enough."""
    for start, end in reversed(_sentences_with(draft, findings)):
        first = min(finding.start for finding in findings if finding.span and start < finding.end)
        clause = _LAST_CLAUSE.search(draft, max(start, first - 12), end)
        if clause and clause.start() <= first and _stands_alone(draft[start : clause.start()]):
            draft = draft[: clause.start()] + clause["stop"] + draft[end:]
        else:
            draft = _joined(draft[:start], draft[end:])
    return draft


def _stands_alone(start_of_sentence: str) -> bool:
    whole_quotes = start_of_sentence.count('"') % 2 == 0
    return len(start_of_sentence.split()) > 3 and whole_quotes and not _LEANS_FORWARD.match(start_of_sentence)


def _joined(before: str, after: str) -> str:
    return _BARE_BULLET.sub("", before + after.lstrip(" ")).strip()


def _sentences_with(draft: str, findings: Sequence[Finding]) -> list[tuple[int, int]]:
    return [
        (start, end)
        for start, end in sentence_spans(draft)
        if any(finding.span and finding.start < end and start < finding.end for finding in findings)
    ]
