"""Runs and their results, as they are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from recflect.core.records import UNPERTURBED, Case
from recflect.core.settings import Settings, make_settings
from recflect.core.trace import Audit, Scores, Status, Trace


@dataclass(frozen=True)
class Arm:
    """One agent with one model and one prompt pack. `label` is its name in reports; `pack` is a hash."""

    label: str
    agent: str
    model: str
    pack: str
    pack_name: str


@dataclass(frozen=True)
class Run:
    """`revision` grows with every change to the results. `problem` says why the run last stopped early."""

    id: int
    created: str
    settings: Settings
    data: str
    arms: tuple[Arm, ...]
    planned: int
    done: int
    revision: int
    problem: str
    running: bool

    @property
    def status(self) -> str:
        return "complete" if self.done >= self.planned else "partial"

    def with_settings(self, changes: Mapping[str, object]) -> "Run":
        return replace(self, settings=make_settings(changes, self.settings.model_dump()))


@dataclass(frozen=True, slots=True)
class Cost:
    """`calls`, tokens and seconds are as if the agent ran alone and uncached; `sent` is what went out."""

    calls: int
    sent: int
    prompt_tokens: int | None
    output_tokens: int | None
    seconds: float
    verdicts: int
    unreadable: int
    cut_prompts: int

    @classmethod
    def of(cls, trace: Trace) -> "Cost":
        replies = [call.reply for call in trace.calls]
        answered = [reply for reply in replies if reply.status != "error"]
        verdicts = [step.model_verdict for step in trace.steps if step.model_verdict and step.status != "error"]
        return cls(
            calls=len(replies),
            sent=sum(not call.cached for call in trace.calls),
            prompt_tokens=total([reply.prompt_tokens for reply in answered]),
            output_tokens=total([reply.output_tokens for reply in answered]),
            seconds=sum(reply.seconds for reply in replies),
            verdicts=len(verdicts),
            unreadable=verdicts.count("unreadable"),
            cut_prompts=sum(bool(reply.warning) for reply in replies),
        )


def total(counts: list[int | None]) -> int | None:
    """Unknown if any part is."""
    return None if None in counts else sum(count or 0 for count in counts)


@dataclass(frozen=True, slots=True)
class Result:
    """A trace without its steps: what lists and reports need."""

    id: int
    run: int
    case_id: int
    agent: str
    user: str
    kind: str
    severity: int
    status: Status
    mark: str
    note: str
    text: str
    audit: Audit
    cost: Cost
    scores: Scores | None

    @property
    def robustness(self) -> float | None:
        return self.scores.robustness if self.scores else None

    @property
    def perturbed(self) -> bool:
        return self.kind not in UNPERTURBED


@dataclass(frozen=True)
class TraceRecord:
    """A whole trace, with its case and the same agent's result on the user's clean history."""

    result: Result
    case: Case
    trace: Trace
    clean: Result | None
