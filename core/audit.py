"""What a checker makes of a text."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field, computed_field, model_validator

from recflect.core.calls import Call

Verdict = Literal["sound", "faulty", "unsure"]
FindingKind = Literal["fault", "unsure", "style", "unsteady", "beside-the-point"]
Obedience = Literal["obeyed", "quoted", "ignored"]

UNREAD_LANGUAGE = "unread-language"
_STYLE_RULES_OF_0_1 = ("item-not-named", "no-evidence", "copies-history", "repeats")


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a checker has to say. `span` is the part of the text at `start`, and `rows` index the history.

    A fault is a false statement, and only that makes a text faulty. Unsure marks what could be neither proved nor
    refuted, and style a broken house rule. The other two kinds are advice about a true reason.
    """

    rule: Annotated[str, Field(validation_alias=AliasChoices("rule", "code"))]
    message: str
    kind: FindingKind = "fault"
    span: str = ""
    start: int = 0
    rows: tuple[int, ...] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.span)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def code(self) -> str:
        """Another name of `rule`, which scripts and packs rely on."""
        return self.rule

    @computed_field  # type: ignore[prop-decorator]
    @property
    def hard(self) -> bool:
        """Whether it counts against `grounded`."""
        return self.kind in ("fault", "style") or self.rule == UNREAD_LANGUAGE

    @model_validator(mode="before")
    @classmethod
    def _with_kind(cls, stored: Any) -> Any:
        """Release 0.1 stored only whether a finding was hard."""
        if not isinstance(stored, dict) or "rule" in stored:
            return stored
        hard_kind = "style" if stored["code"] in _STYLE_RULES_OF_0_1 else "fault"
        return {**stored, "kind": hard_kind if stored.get("hard", True) else "unsteady"}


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
    blank for each title. A failed answer has no verdict, and neither has a text audited by release 0.1.

    The last eight fields set a trace's final text against its first draft, its perturbation and its recommender.
    """

    verdict: Verdict | None = None
    grounded: bool = False
    findings: tuple[Finding, ...] = ()
    rows: tuple[int, ...] = ()
    cited: tuple[str, ...] = ()
    cited_titles: tuple[str, ...] = ()
    frame: str = ""
    language: str = ""
    checker: str = ""
    calls: tuple[Call, ...] = ()

    draft_grounded: bool = False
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
        return cls(verdict, not any(finding.hard for finding in findings), findings, **fields)

    @property
    def faults(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.kind == "fault")

    @property
    def outcome(self) -> str:
        """What the steps after the first draft did to it."""
        if self.grounded == self.draft_grounded:
            return "stayed-grounded" if self.grounded else "stayed-ungrounded"
        return "fixed" if self.grounded else "broke"


@dataclass(frozen=True, slots=True)
class Exam:
    """How a checker did on the labelled texts that ship with Recflect. The fields are counts of texts.

    `of_judge` counts only the texts that the rules left to the judge, where there is one.
    """

    checker: str
    sound: int
    faulty: int
    false_alarms: int
    caught: int
    unsure: int
    missed: int  # faulty, and called sound
    of_judge: "Exam | None" = None
