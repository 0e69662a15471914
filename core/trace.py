"""What an agent did, step by step."""

from dataclasses import dataclass, replace
from typing import Literal

from recflect.core.audit import Finding
from recflect.core.calls import Call, Status

Node = Literal["reason", "reflect", "refine", "sample", "pick", "cut", "own", "previous"]
Decision = Literal["accept", "reject", "unreadable"]
Change = Literal["kept", "mended", "new"]
Stop = Literal[
    "unread", "single-call", "accepted", "out-of-rounds", "refine-failed", "picked", "filtered", "call-failed", "cut"
]


@dataclass(frozen=True, slots=True)
class Step:
    """`text` is a draft, or the critique in a reflect step. `cited` are the history rows that the draft cites.

    A reflect step names the rows to cite `instead` of any that have to go. Its findings are `settled` if a reflector
    that had passed its exam has read the draft.

    A teacher's draft comes with a `prediction`: like or dislike. `other_calls` are those beside the one that wrote
    `text`, such as a judge's questions. `name` is that of a node in the user's own graph, and `saved` is
    what that node returned, in a form that a fork can replay. A `previous` text was written for an earlier
    history, and `saved` is its basis.
    """

    node: Node
    text: str = ""
    call: Call | None = None
    findings: tuple[Finding, ...] = ()
    cited: tuple[int, ...] = ()
    verdict: Decision | None = None
    model_verdict: Decision | None = None
    prediction: str = ""
    other_calls: tuple[Call, ...] = ()
    name: str = ""
    saved: str = ""
    instead: tuple[int, ...] = ()
    settled: bool = False

    def reused(self) -> "Step":
        """The step as part of another trace, for which nothing was sent."""
        others = tuple(replace(call, cached=True) for call in self.other_calls)
        return replace(self, call=self.call and replace(self.call, cached=True), other_calls=others)

    @property
    def calls(self) -> tuple[Call, ...]:
        return (self.call, *self.other_calls) if self.call else self.other_calls

    @property
    def is_draft(self) -> bool:
        return self.node in ("reason", "refine", "sample", "cut", "previous")

    @property
    def status(self) -> Status:
        return self.call.reply.status if self.call else "ok"


@dataclass(frozen=True, slots=True)
class Trace:
    """`kept` is the index of the step whose draft is the answer. `basis` is what a later refresh needs of it."""

    steps: tuple[Step, ...]
    stop: Stop
    kept: int = 0
    basis: str = ""

    def reused(self) -> "Trace":
        return replace(self, steps=tuple(step.reused() for step in self.steps))

    @property
    def status(self) -> Status:
        return "error" if self.stop == "call-failed" else self.steps[self.kept].status

    @property
    def text(self) -> str:
        return self.steps[self.kept].text

    @property
    def first_draft(self) -> Step:
        """A previous text is one only if it was not written anew."""
        return next((step for step in self.steps if step.node == "reason"), self.steps[0])

    @property
    def change(self) -> Change:
        """What became of the previous text."""
        draft = self.first_draft
        return "new" if draft.node != "previous" else "kept" if draft.text == self.text else "mended"

    @property
    def last_review(self) -> Step | None:
        """The reflect step that read the answer; for one that was cut, the draft that it was cut from."""
        reviews = [(self.steps[at - 1], step) for at, step in enumerate(self.steps) if step.node == "reflect"]
        answer = self.steps[self.kept]
        if answer.node == "cut":
            return next((review for _, review in reviews if set(answer.findings) <= set(review.findings)), None)
        return next((review for draft, review in reviews if draft is answer), None)

    @property
    def answers(self) -> tuple[str, ...]:
        """The final text; or, from a filter, every draft that was accepted, and all of them if none was."""
        if self.stop != "filtered":
            return (self.text,) if self.status == "ok" else ()
        whole = [pair for pair in zip(self.steps[::2], self.steps[1::2], strict=True) if pair[0].status == "ok"]
        accepted = [pair for pair in whole if pair[1].verdict == "accept"]
        return tuple(draft.text for draft, _ in accepted or whole)

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step.calls)


@dataclass(frozen=True, slots=True)
class Scores:
    """How alike a text is to the same agent's text for the user's clean history."""

    semantic: float
    keyword: float
    structure: float
    length: float
    robustness: float
    evidence: float
    same_prompt: bool = False
    embedding: float | None = None
