"""A report as data. Its field names are the keys of the JSON output."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

from recflect.evaluation.statistics.estimate import Estimate


@dataclass(frozen=True)
class Cell:
    """One perturbation at one severity; None stands for all of them. A difference has its `baseline` set."""

    agent: str
    baseline: str | None
    perturbation: str | None
    severity: int | None
    cases: int
    metrics: dict[str, Estimate]


@dataclass(frozen=True)
class MetricErrors:
    """How many texts a metric failed on, and why it failed on the first."""

    texts: int
    first: str


class AgentReport(BaseModel):
    """Beside its fields it has an `Estimate` for each measure of the run: `agent["margin"]`, or `agent.margin`.

    `scored` and `failed` count perturbed cases, as do `outcomes` and `findings`. The other counts cover the controls
    too. `failures_at_worst` holds each mean that failures bear on, with them at the measure's worst value; or None,
    where there is no worst value. A `control` is never the winner.
    """

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, Estimate] = Field(init=False)

    scored: int
    failed: int
    calls: int
    sent: int
    control: bool
    texts: dict[str, int]
    labels: int
    sound_corrected: Estimate
    robustness_failures_as_zero: Estimate
    failures_at_worst: dict[str, float | None]
    metric_errors: dict[str, MetricErrors]
    severity_trend: Estimate
    repeat_minus_robustness: Estimate
    correlations: dict[str, float | None]
    robustness_without_metric: dict[str, float | None]
    outcomes: dict[str, int]
    findings: dict[str, int]
    same_prompt: int
    traces: int
    failed_answers: dict[str, int]
    prompt_tokens: int | None
    output_tokens: int | None
    seconds: float
    verdicts: int
    unreadable_verdicts: int
    cut_prompts: int
    cost: float | None
    spent: float

    def __getitem__(self, measure: str) -> Estimate:
        found = self.__pydantic_extra__.get(measure) or self.__dict__.get(measure)
        return found if isinstance(found, Estimate) else Estimate()

    if TYPE_CHECKING:

        def __getattr__(self, measure: str) -> Estimate: ...

    @property
    def calls_a_text(self) -> float:
        return self.calls / (self.traces or 1)


@dataclass(frozen=True)
class Difference:
    """`agent` minus `baseline`, paired by user on the cases that both finished.

    `failures_as_zero` is the mean with each failed case at the measure's worst value, and `clear_with_failures` says
    whether that is clear.
    """

    agent: str
    baseline: str
    metric: str
    mean: float | None
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    users: int
    users_needed: int | None
    failures_as_zero: float | None
    clear: bool
    clear_with_failures: bool

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.low, self.high)


@dataclass(frozen=True)
class MeasureInfo:
    """How to show a measure. An `own` one was named with --metrics, and may have any range."""

    label: str
    better: str | None
    own: bool


@dataclass(frozen=True)
class Auditor:
    """The checker behind a run's verdicts, how it did on its exam, and what its judge cost.

    `critic_of` are the agents that its rules steered, and `judge_critic_of` those that its judge's model did.
    """

    name: str
    critic_of: list[str]
    judge_critic_of: list[str]
    exam_texts: int
    false_alarms: Estimate
    recall: Estimate
    missed: Estimate
    unsure: Estimate
    near_chance: bool
    judge_calls: int
    judge_seconds: float
    judge_spent: float
    # On the exam's texts that the rules left to the judge. The rules alone would hide a judge that adds nothing.
    judge_recall: Estimate
    judge_false_alarms: Estimate


@dataclass(frozen=True)
class ExampleText:
    """`verdict` is the auditor's, or "failed". `fault` is the message of its first fault, about `span`."""

    trace: int
    title: str
    text: str
    verdict: str
    fault: str
    span: str


@dataclass(frozen=True)
class Example:
    """Two texts for one user and item. `caption` says why the pair is shown."""

    caption: str
    user: str
    case: str
    item: str
    before: ExampleText
    after: ExampleText

    @property
    def subject(self) -> str:
        return f"{self.item}, for user {self.user} ({self.case})"


@dataclass(frozen=True)
class Skipped:
    perturbation: str
    reason: str
    cases: int


@dataclass(frozen=True)
class Replayed:
    """One text of a suite. `breaks` are how it breaks, or "failed"."""

    trace: int
    user: str
    agent: str
    kind: str
    severity: int
    edit: str
    broken: bool
    breaks: list[str]
    text: str


@dataclass(frozen=True)
class Report:
    """The first page is `summary`, a few plain sentences, and `examples`. `verdict` has a line for each pair of agents.

    A run of release 0.1 has no `auditor`, and so no `winner` and no first page.
    """

    run: int
    status: str
    description: str
    winner: str | None
    summary: list[str]
    examples: list[Example]
    auditor: Auditor | None
    measures: dict[str, MeasureInfo]
    users: int
    done: int
    planned: int
    agents: dict[str, AgentReport]
    differences: list[Difference]
    cells: list[Cell]
    skipped: list[Skipped]
    verdict: list[str]
    warnings: list[str]
    suite: list[Replayed] = field(default_factory=list)

    @property
    def failed_share(self) -> float:
        """Of the perturbed cases, over all agents."""
        failed = sum(agent.failed for agent in self.agents.values())
        return failed / (failed + sum(agent.scored for agent in self.agents.values()) or 1)

    def severity_curve(self, agent: str) -> list[tuple[int, float]]:
        """Robustness at each severity, over all perturbations."""
        cells = (cell for cell in self.cells if (cell.agent, cell.baseline, cell.perturbation) == (agent, None, None))
        return [(c.severity or 0, c.metrics["robustness"].mean or 0) for c in cells if "robustness" in c.metrics]
