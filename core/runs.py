"""Runs and their results, as they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from recflect.core.agent_names import AS_GIVEN
from recflect.core.arms import Arm, Levels
from recflect.core.audit import Audit
from recflect.core.calls import Call, Status
from recflect.core.prices import CHARACTERS_A_TOKEN, Prices
from recflect.core.records import UNPERTURBED, Case
from recflect.core.settings import Settings
from recflect.core.trace import Scores, Trace

N = TypeVar("N", int, float)


@dataclass(frozen=True)
class Command:
    """A job with the settings that it was given. It is kept with the runs of its stages until it has ended."""

    job: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A stored run.

    `revision` grows with every change to the results. `problem` says why the run last stopped early.
    `parent` is the trace that a fork was made from. `spent` is what counts against the budget.
    `first_stage` is the first run of a command that makes several, and `source` the run whose texts this one has
    yet to audit again.
    """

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
    job: str = "compare"
    parent: int | None = None
    spent: float = 0.0
    first_stage: int | None = None
    source: int | None = None
    command: Command | None = None

    @property
    def status(self) -> str:
        return "complete" if self.done >= self.planned else "partial"

    @property
    def has_given_texts(self) -> bool:
        """Whether its texts came from a file, and so have ids of their own and no perturbation."""
        return any(arm.agent == AS_GIVEN for arm in self.arms)


@dataclass(frozen=True, slots=True)
class Cost:
    """What a trace's calls took.

    `sent` and `spent` are of the calls that went out. The rest is as if the agent ran alone and uncached.

    The auditor's judge is no part of the agent, so its calls stand apart. They count against the budget too.
    `reading_calls` and `reading_money` are of the one that the final text needs to be shown, unless the critic made it.
    """

    calls: int
    sent: int
    prompt_tokens: int | None
    output_tokens: int | None
    seconds: float
    verdicts: int
    unreadable: int
    cut_prompts: int
    money: float | None = None
    spent: float = 0.0
    judge_calls: int = 0
    judge_seconds: float = 0.0
    judge_spent: float = 0.0
    refused: tuple[str, ...] = ()
    reading_calls: int = 0
    reading_money: float | None = 0.0

    @classmethod
    def of(cls, trace: Trace, prices: Prices, judged: Sequence[Call] = ()) -> "Cost":
        replies = [call.reply for call in trace.calls]
        paid = [call for call in trace.calls if call.reply.answered]
        answered = [call.reply for call in paid]
        verdicts = [step.model_verdict for step in trace.steps if step.model_verdict and step.status != "error"]
        asked = {call.messages for call in paid} if judged else set()
        reading = [
            call for call in judged[:1] if call.reply.answered and call.messages not in asked and trace.status == "ok"
        ]
        return cls(
            calls=len(replies),
            sent=sum(not call.cached for call in trace.calls),
            prompt_tokens=total([reply.prompt_tokens for reply in answered]),
            output_tokens=total([reply.output_tokens for reply in answered]),
            seconds=sum(reply.seconds for reply in replies),
            verdicts=len(verdicts),
            unreadable=verdicts.count("unreadable"),
            cut_prompts=sum(bool(reply.warning) for reply in replies),
            money=_money(paid, prices),
            # The user's own agent makes no request that could be priced, and so has no parameters.
            spent=sum(charge(call, prices) for call in paid if call.reply.parameters and not call.cached),
            judge_calls=len(judged),
            judge_seconds=sum(call.reply.seconds for call in judged),
            judge_spent=sum(charge(call, prices) for call in judged if call.reply.answered and not call.cached),
            refused=tuple(sorted({name for reply in replies for name in reply.refused})),
            reading_calls=len(reading),
            reading_money=_money(reading, prices),
        )


def _money(calls: Sequence[Call], prices: Prices) -> float | None:
    return total([prices.cost(each.model, each.reply.prompt_tokens, each.reply.output_tokens) for each in calls])


def charge(call: Call, prices: Prices) -> float:
    """What a call counts against the budget. Where the server counted no tokens, they are estimated."""
    reply = call.reply
    prompt = reply.prompt_tokens or sum(len(message.content) for message in call.messages) / CHARACTERS_A_TOKEN
    written = len(reply.raw) + (0 if reply.reasoning in reply.raw else len(reply.reasoning))
    return prices.cost(call.model, prompt, reply.output_tokens or written / CHARACTERS_A_TOKEN) or 0.0


def total(counts: list[N | None]) -> N | None:
    """Unknown if any part is."""
    return None if None in counts else sum(count or 0 for count in counts)


@dataclass(frozen=True, slots=True)
class Result:
    """A trace without its steps: what lists and reports need. `agent` is the label of its arm."""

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
    metrics: Mapping[str, float]
    label: bool | None  # whether a person called the text sound
    metric_errors: Mapping[str, str]
    levels: Levels

    @property
    def settled(self) -> Audit:
        """What reports and lists go by."""
        return self.audit.labelled(self.label)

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
    task: str
    audits: tuple[Audit, ...] = ()  # by every checker that has read it, with the judges' calls
