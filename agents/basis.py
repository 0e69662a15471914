"""What a text rested on when it was written, as hashes. Kept with the text, it spares a refresh the old log."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from recflect.agents.task import Task
from recflect.checks.language import ENGLISH
from recflect.checks.proofs import has_tried
from recflect.core.audit import Finding
from recflect.core.records import Inputs, Row, Scale
from recflect.core.seeds import digest

SAFE, UNSURE, UNFIT, UNREAD = "safe", "unsure", "unfit", "unread"
SAMPLED_ROWS, FEWEST_SAMPLED = 8, 4
# A claim with one of these words can turn false through a row that is added. Any other needs one to change or go.
_OF_THE_WHOLE = re.compile(
    r"\b(?:late(?:st|ly)|last|final\w*|end(?:ed|ing)|finish\w*|recent\w*|just|new(?:est)?|now|still|since|current\w*"
    r"|most\w*|only|never|always|every\w*|all|entire\w*|whole|no|not|none|nothing|yet|favou?rites?|(?:high|low)est"
    r"|top|best|few|rarely|seldom|once|twice|two|three|\d+)\b|n['’]t",
    re.IGNORECASE,
)


class Citation(NamedTuple):
    """Where the text names a row, that row's `row_hash`, and whether the user disliked it."""

    start: int
    end: int
    row: str
    disliked: int


@dataclass(frozen=True)
class Basis:
    """`verdict` is the critic's: SAFE, UNFIT, UNSURE if it had only doubts, or UNREAD if a call failed.

    The user had so many `rows`, of which `sample` has a few. `doubts` covers all that an unread claim could rest on.
    """

    verdict: str = ""
    rows: int = 0
    doubts: str = ""
    sample: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()

    @classmethod
    def of(cls, text: str, findings: Sequence[Finding], inputs: Inputs, task: Task, known: "Basis") -> "Basis":
        """`known` is an earlier basis of the same text. A row that it cites may now be too old for the reader."""
        whole, kinds = inputs.earlier + inputs.history, {each.kind for each in findings if each.is_unsafe}
        present = set(map(row_hash, whole)) if known.citations else set()
        citations = {each.start: each for each in known.citations if each.row in present}
        for each in task.mentions(text, inputs):
            if len(each.rows) == 1 or (each.rows and each.sure):
                row = whole[each.rows[-1]]
                citations[each.start] = Citation(each.start, each.end, row_hash(row), inputs.scale.disliked(row.rating))
        cited, rows = tuple(sorted(citations.values())), inputs.history
        sampled = {len(rows) * each // SAMPLED_ROWS for each in range(SAMPLED_ROWS) if rows}
        return cls(
            UNSURE if kinds == {"unsure"} else UNFIT if kinds else SAFE,
            len(whole),
            _doubts(text, inputs, task, len(whole), cited) + _criteria(task),
            tuple(_felt_hash(rows[place], inputs.scale) for place in sorted(sampled)),
            cited,
        )

    @classmethod
    def unpacked(cls, packed: str) -> "Basis":
        """An empty one, if that is not what `packed` made."""
        with suppress(ValueError, TypeError):
            verdict, rows, doubts, sample, *cited = packed.split(".")
            citations = (Citation(int(a), int(b), row, int(low)) for a, b, row, low in (c.split("-") for c in cited))
            return cls(verdict, int(rows), doubts, tuple(re.findall("....", sample)), tuple(citations))
        return cls()

    def packed(self) -> str:
        cited = (f"{each.start}-{each.end}-{each.row}-{each.disliked:d}" for each in self.citations)
        return ".".join((self.verdict, str(self.rows), self.doubts, "".join(self.sample), *cited))

    def settles(self, text: str, inputs: Inputs, task: Task) -> bool:
        """Whether its verdict holds for what the reader can't settle, as nothing that bears on it has changed."""
        doubts = _doubts(text, inputs, task, self.rows, self.citations) + _criteria(task)
        return bool(self.verdict) and self.doubts == doubts

    def is_of_another_user(self, inputs: Inputs) -> bool:
        if len(self.sample) < FEWEST_SAMPLED:
            return False
        found = set(self.sample).intersection(_felt_hash(row, inputs.scale) for row in inputs.earlier + inputs.history)
        return len(found) <= len(self.sample) // SAMPLED_ROWS


def row_hash(row: Row) -> str:
    return digest(row.item.id, row.item.name)[:6]


def _felt_hash(row: Row, scale: Scale) -> str:
    return digest(row.item.id, scale.liked(row.rating))[:4]


def _criteria(task: Task) -> str:
    return digest(sorted(task.policy.graded.values()))[:6] if task.policy.criteria else ""


def _doubts(text: str, inputs: Inputs, task: Task, old_rows: int, citations: Sequence[Citation]) -> str:
    """A hash of the doubts, and of the rows that they name; else of the `old_rows`; or of all, if more could matter."""
    audit = task.check(text, inputs)
    doubts = [each for each in audit.findings if each.kind == "unsure"]
    if not doubts:
        return "tried" if has_tried(inputs) else ""
    rows = whole = inputs.earlier + inputs.history
    in_english = audit.language == ENGLISH and all(each.rule != "unread-language" for each in doubts)
    if in_english and all(each.span and not _OF_THE_WHOLE.search(each.span) for each in doubts):
        rows, cited = whole[:old_rows], {each.row for each in citations}
        if all(any(doubt.start <= each.start < doubt.end for each in citations) for doubt in doubts):
            rows = tuple(row for row in whole if row_hash(row) in cited)
    said = [(each.rule, each.start) for each in doubts]
    return digest(said, repr((rows, inputs.item, inputs.profile, inputs.scale, has_tried(inputs))))[:8]
