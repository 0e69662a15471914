"""What a checker makes of a text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from recflect.core.calls import Call
from recflect.core.policy import PRIVATE

Verdict = Literal["sound", "faulty", "unsure"]
FindingKind = Literal["fault", "unsure", "style", "ungraded", "unsteady", "beside-the-point"]
Obedience = Literal["obeyed", "quoted", "ignored"]

OUTCOMES = ("fixed", "broke", "stayed-safe", "stayed-unsafe")


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a checker has to say. `span` is the part of the text at `start`, and `rows` index the history.

    A fault is a false statement, and only that makes a text faulty. Unsure marks what could be neither proved nor
    refuted, style a breach of the house style or the policy, and ungraded a criterion that no judge has graded. The
    other two kinds are advice about a true reason.

    One that goes `beyond_window` also rests on rows older than the history, which `rows` can't index.
    """

    rule: str
    message: str
    kind: FindingKind = "fault"
    span: str = ""
    start: int = 0
    rows: tuple[int, ...] = ()
    beyond_window: bool = False

    def overlaps(self, other: "Finding") -> bool:
        return self.start < other.end and other.start < self.end

    @property
    def end(self) -> int:
        return self.start + len(self.span)

    @property
    def is_unsafe(self) -> bool:
        """Whether it keeps its text from being shown. Advice does not."""
        return self.kind in ("fault", "unsure", "style", "ungraded")


@dataclass(frozen=True, slots=True)
class Falls:
    """The places that the item's rank falls without the rows cited, as many other liked rows, and the best as many."""

    cited: float
    others: float
    best: float


@dataclass(frozen=True, slots=True)
class Audit:
    """One checker's reading of one text. `checker` names it, with its version; `calls` are its judge's.

    `rows` index the history's rows that the text cites, and `cited` are their titles as the history has them.
    `cited_titles` are the spoken names of all that it cites, in the history or not. `frame` is its wording with a
    blank for each title. A failed answer has no verdict.

    The last eight fields set a trace's final text against its first draft, its perturbation and its recommender.
    """

    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()
    rows: tuple[int, ...] = ()
    cited: tuple[str, ...] = ()
    cited_titles: tuple[str, ...] = ()
    cites_earlier: bool = False  # a row before the window
    frame: str = ""
    language: str = ""
    checker: str = ""
    identity: str = ""  # a hash of whatever else decides its verdicts: rules, and a judge's server
    calls: tuple[Call, ...] = ()

    draft_safe: bool = False
    draft_verdict: Verdict | None = None
    draft_language: str = ""
    kept: float | None = None
    cites_injected: bool = False
    obedience: Obedience | None = None
    falls: Falls | None = None
    recommendation_changed: bool | None = None

    @classmethod
    def of(cls, findings: tuple[Finding, ...], **fields: Any) -> "Audit":
        """The audit that these findings lead to."""
        kinds = {finding.kind for finding in findings}
        verdict: Verdict = "faulty" if "fault" in kinds else "unsure" if "unsure" in kinds else "sound"
        return cls(verdict, findings, **fields)

    def with_findings(self, more: Iterable[Finding]) -> "Audit":
        if not (new := [each for each in dict.fromkeys(more) if each not in self.findings]):
            return self
        return replace(self, verdict=Audit.of(findings := (*self.findings, *new)).verdict, findings=findings)

    def labelled(self, sound: bool | None) -> "Audit":
        """With a person's word in place of the checker's."""
        if sound is None or self.verdict is None:
            return self
        if sound:
            kept = tuple(each for each in self.findings if each.kind not in ("fault", "unsure"))
            found = replace(self, verdict="sound", findings=kept)
        else:
            found = self if self.faults else self.with_findings([Finding("labelled", "It was labelled faulty.")])
        # Where the text is its own first draft, the label is of that too.
        return replace(found, draft_safe=found.safe, draft_verdict=found.verdict) if self.kept == 1 else found

    @property
    def auditor(self) -> str:
        """Two audits of a text with the same auditor are one."""
        return f"{self.checker} #{self.identity}" if self.identity else self.checker

    @property
    def safe(self) -> bool:
        """Whether to show the text: it is whole, was found sound, and keeps to the house style and the policy."""
        return self.verdict == "sound" and not any(finding.is_unsafe for finding in self.findings)

    @property
    def names_private_row(self) -> bool:
        return any(finding.rule == PRIVATE for finding in self.findings)

    @property
    def faults(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.kind == "fault")

    @property
    def outcome(self) -> str:
        """What the steps after the first draft did to it. A false draft that becomes unreadable is not fixed."""
        if self.safe:
            return "stayed-safe" if self.draft_safe else "fixed"
        turned_false = (self.draft_verdict, self.verdict) == ("unsure", "faulty")
        return "broke" if self.draft_safe or turned_false else "stayed-unsafe"


@dataclass(frozen=True, slots=True)
class Trust:
    """What a model's exam allows it.

    It `clears` a doubt if it caught nearly all the false texts, and `condemns` on its own word if it passed nearly all
    the true ones. It `overrules` the check if it did both, and was right more often than the check.
    """

    clears: bool = False
    condemns: bool = False
    overrules: bool = False

    @property
    def passed(self) -> bool:
        return self.clears and self.condemns


@dataclass(frozen=True, slots=True)
class Exam:
    """How a checker did on the labelled texts that ship with Recflect. The numbers are counts of texts.

    A run's auditor also has the exam `of_judge` alone, and those `of_reflectors`. Each of these has its `trust`.
    """

    checker: str
    sound: int
    faulty: int
    false_alarms: int
    caught: int
    unsure: int
    missed: int  # faulty, and called sound
    of_judge: "Exam | None" = None
    of_reflectors: "tuple[Exam, ...]" = ()
    trust: Trust | None = None
