"""A report as data. Every job ends in one, and every format shows it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from recflect.core.arms import Dimension, Levels
from recflect.core.audit import Exam, Trust
from recflect.core.codec import plain
from recflect.evaluation.statistics.estimate import Estimate


@dataclass(frozen=True)
class Table:
    """Plain strings. The first `keys` columns name a row. In a `by_agent` table the others may be split to fit.

    A `brief` one is among the few that a list of runs shows.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    by_agent: bool = False
    brief: bool = False
    keys: int = 1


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


@dataclass(frozen=True)
class Shown:
    """How many `texts` are safe, how many were `withheld` for each cause, and what a thousand safe ones take.

    The `calls` and the `cost` are of writing and reading every text, shown or not.
    """

    texts: int
    withheld: dict[str, int]
    calls_a_thousand: float | None
    cost_a_thousand: float | None


class AgentReport(BaseModel):
    """Beside its fields it has an `Estimate` for each measure of the run: `agent["margin"]`, or `agent.margin`.

    `scored` and `failed` leave out the controls, as do `outcomes` and `findings`. The other counts cover every
    case. `failures_at_worst` holds each mean that failures bear on, with them at the measure's worst value; or None,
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
    failures_at_worst: dict[str, float | None]
    metric_errors: dict[str, MetricErrors]
    outcomes: dict[str, int]
    findings: dict[str, int]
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
    same_prompt: int
    shown: Shown | None = None
    correlations: dict[str, float | None] = {}
    robustness_without_metric: dict[str, float | None] = {}
    parts_in_controls: dict[str, dict[str, Estimate]] = {}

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
    whether that is clear. `set` is the test set, for a job that has several.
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
    set: str | None = None

    @property
    def measure(self) -> str:
        return f"{self.set}.{self.metric}" if self.set else self.metric

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.low, self.high)


@dataclass(frozen=True)
class Effect:
    """What one agent, model or pack does against the first, `within` one level of the other dimensions.

    Where that is None, each user's differences are averaged over all of them.
    """

    dimension: Dimension
    level: str
    baseline: str
    within: str | None
    differences: list[Difference]

    @property
    def name(self) -> str:
        return f"{self.level} − {self.baseline}"


@dataclass(frozen=True)
class MeasureInfo:
    """How to show a measure. An `own` one was named with --metrics, and may have any range. `most` is its limit."""

    label: str
    better: str | None
    own: bool
    most: float | None = None
    doubt: str = ""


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
    # The judge's own answers. Beside the rules', they would hide a judge that adds nothing.
    judge_recall: Estimate
    judge_false_alarms: Estimate
    judge_trust: Trust | None = None
    reflectors: tuple[Exam, ...] = ()


@dataclass(frozen=True)
class ExampleText:
    """`verdict` is the auditor's, or "failed". `fault` is the message of its first fault or breach, about `span`."""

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
class Report:
    """A job that stores no traces has no `run`, and one that yields no values has no `agents`.

    The first page is `summary`, a few plain sentences, and `examples`; then come `tables`, and on request `details`.
    `verdict` has a line for each pair of agents. `agents` are the arms, by label, and `levels` says what each is made
    of. There are `effects` if they differ in several dimensions. A gate that names no agent holds those `gated`, and
    `misses` says which were missed. `further` has commands that show more, each with its purpose. `figures` are the
    keys that the job adds to the JSON, and `listing` those with an entry for each text, which are not saved.
    """

    run: int | None
    status: str
    description: str
    tables: list[Table] = field(default_factory=list)
    verdict: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    listing: Annotated[dict[str, Any], Field(exclude=True)] = field(default_factory=dict)
    details: list[Table] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    auditor: Auditor | None = None
    measures: dict[str, MeasureInfo] = field(default_factory=dict)
    agents: dict[str, AgentReport] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    levels: dict[str, Levels] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)
    gated: list[str] = field(default_factory=list)
    failed_share: float = 0.0
    misses: list[str] = field(default_factory=list)
    further: list[tuple[str, str]] = field(default_factory=list)
    is_quick_look: bool = False

    def json(self) -> dict[str, Any]:
        own = plain(self)
        own["arms"] = {label: levels.json() for label, levels in self.levels.items()}
        measured = "summary", "examples", "auditor", "measures", "arms", "agents", "differences", "effects", "cells"
        first = {key: own[key] for key in ("run", "status", "description", *(measured if self.agents else ()))}
        return {**first, **own["figures"], **self.listing, "verdict": self.verdict, "warnings": self.warnings}

    def shown_tables(self, whole: bool) -> list[Table]:
        """A quick look has too few users for its tables to be worth a newcomer's time."""
        return [*self.tables, *self.details] if whole else [] if self.is_quick_look else self.tables

    def shown_verdict(self, whole: bool) -> list[str]:
        """A first page stands in for it."""
        return self.verdict if whole or not self.summary else []

    def shown_examples(self, whole: bool) -> list[Example]:
        """A gain and a setback come first."""
        return self.examples if whole else self.examples[:2]

    def severity_curve(self, agent: str) -> list[tuple[int, float]]:
        """Robustness at each severity, over all perturbations."""
        cells = (cell for cell in self.cells if (cell.agent, cell.baseline, cell.perturbation) == (agent, None, None))
        return [(c.severity or 0, c.metrics["robustness"].mean or 0) for c in cells if "robustness" in c.metrics]
