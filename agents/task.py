"""What the graph and the evaluator need from a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple

from recflect.checks.judge import Judge
from recflect.checks.judgement import Judgement
from recflect.checks.titles import Mention
from recflect.core.audit import Audit, Finding, Trust
from recflect.core.options.checking import CheckOptions
from recflect.core.options.writing import EvidencePolicy
from recflect.core.policy import NO_POLICY
from recflect.core.records import Catalogue, Inputs


class Advice(NamedTuple):
    """Why a critic should send a true text back, and the rows to cite in place of any that have to go."""

    findings: tuple[Finding, ...] = ()
    instead: tuple[int, ...] = ()


class Choice(NamedTuple):
    """How rows are chosen as evidence: by a policy, and never from those that the author's prompt hides."""

    evidence: EvidencePolicy
    hidden: frozenset[int] = frozenset()


class Task(ABC):
    """A kind of text to write and check. Other code asks these attributes, and never tests a task's name.

    `proves`: its check reads claims and proves them, and a model that is to read them too sits an exam first.
    `subject`: a case is about the user's recommended item, their own latest review, or that item's audience.
    `takes_evidence`: its inputs hold each row's affinities and, if asked for, written knowledge.
    `teachable`: a teacher can write it together with a prediction of liking.
    `item_heading` and `history_heading` introduce a case on screen. The item of a text `about_user` matters only
    where there is a liking of it to predict.
    """

    proves: ClassVar[bool] = False
    subject: ClassVar[Literal["recommendation", "review", "audience"]] = "recommendation"
    takes_evidence: ClassVar[bool] = True
    teachable: ClassVar[bool] = False
    about_user: ClassVar[bool] = False
    item_heading: ClassVar[str] = "Recommended"
    history_heading: ClassVar[str] = "History, oldest first"

    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        self.catalogue, self.options = catalogue, options
        self.policy = options.policy if self.proves else NO_POLICY

    @abstractmethod
    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        """What the templates may use. `history` holds one entry a row."""

    def evidence_variables(self, inputs: Inputs, choice: Choice) -> Mapping[str, object]:
        """The variables that take other values under this choice of evidence."""
        return {}

    def critique_variables(self, draft: str, inputs: Inputs, choice: Choice) -> Mapping[str, object]:
        """What only the reflector is shown."""
        return {}

    @abstractmethod
    def check(self, text: str, inputs: Inputs) -> Audit:
        """Audit a text with no model."""

    async def read_aside(self, text: str, inputs: Inputs) -> None:
        """Do the slow part of checking a new text off the event loop."""
        return

    def mentions(self, text: str, inputs: Inputs) -> tuple[Mention, ...]:
        """The titles in a text. Their rows index the earlier rows and then the history."""
        return ()

    async def audit(self, text: str, inputs: Inputs, judge: Judge | None) -> Audit:
        """Audit a text, with the judge if there is one."""
        return self.check(text, inputs)

    def judged(self, text: str, inputs: Inputs, judgement: Judgement, trust: Trust) -> Audit:
        """Audit a text that a reflector has read."""
        return self.check(text, inputs)

    def advice(self, text: str, inputs: Inputs, choice: Choice) -> Advice:
        return Advice()

    def marked_false(self, text: str, span: str, inputs: Inputs) -> Finding:
        """The finding for words that someone has marked as false."""
        return Finding("marked-false", "The data shows that this is false.", span=span, start=text.index(span))

    def outline(self, text: str, inputs: Inputs) -> str:
        """The text with a blank for each fact."""
        return text

    def template_text(self, inputs: Inputs) -> str:
        """What the `template` agent answers. A task that has no such agent answers nothing."""
        return ""
