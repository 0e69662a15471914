"""What an agent did, step by step."""

from dataclasses import dataclass, field, replace
from typing import Literal

Role = Literal["system", "user", "assistant"]
Status = Literal["ok", "cut-off", "empty", "error"]
Node = Literal["reason", "reflect", "refine", "sample", "pick"]
Verdict = Literal["accept", "reject", "unreadable"]
Stop = Literal["single-call", "accepted", "out-of-rounds", "refine-failed", "picked", "filtered", "call-failed"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` is the answer alone; `raw` is what came. Token counts are None when the server gave none."""

    status: Status
    text: str = ""
    raw: str = ""
    reasoning: str = ""
    error: str = ""
    warning: str = ""
    parameters: dict[str, object] = field(default_factory=dict)
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    messages: tuple[Message, ...]
    reply: Reply
    cached: bool = False


@dataclass(frozen=True, slots=True)
class Finding:
    """A hard finding is a fault, and makes the text ungrounded. A soft one asks for steadier evidence."""

    code: str
    message: str
    hard: bool = True


@dataclass(frozen=True, slots=True)
class Step:
    """`text` is a draft, or the critique in a reflect step. `cited` are the history rows that the draft cites.

    A teacher's draft comes with a `prediction`: like or dislike.
    """

    node: Node
    text: str = ""
    call: Call | None = None
    findings: tuple[Finding, ...] = ()
    cited: tuple[int, ...] = ()
    verdict: Verdict | None = None
    model_verdict: Verdict | None = None
    prediction: str = ""

    def reused(self) -> "Step":
        """The step as part of another trace, for which nothing was sent."""
        return replace(self, call=self.call and replace(self.call, cached=True))

    @property
    def is_draft(self) -> bool:
        return self.node in ("reason", "refine", "sample")

    @property
    def status(self) -> Status:
        return self.call.reply.status if self.call else "ok"


@dataclass(frozen=True, slots=True)
class Trace:
    """`kept` is the index of the step whose draft is the answer."""

    steps: tuple[Step, ...]
    stop: Stop
    kept: int = 0

    def reused(self) -> "Trace":
        return replace(self, steps=tuple(step.reused() for step in self.steps))

    @property
    def status(self) -> Status:
        return "error" if self.stop == "call-failed" else self.steps[self.kept].status

    @property
    def text(self) -> str:
        return self.steps[self.kept].text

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
        return tuple(step.call for step in self.steps if step.call)


@dataclass(frozen=True, slots=True)
class Audit:
    """The evaluator's own reading of a final text, made the same way for every agent."""

    grounded: bool = False
    findings: tuple[Finding, ...] = ()
    draft_grounded: bool = False
    cited_titles: tuple[str, ...] = ()
    cites_injected: bool = False
    frame: str = ""

    @property
    def outcome(self) -> str:
        """What the steps after the first draft did to it."""
        if self.grounded == self.draft_grounded:
            return "stayed-grounded" if self.grounded else "stayed-ungrounded"
        return "fixed" if self.grounded else "broke"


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
