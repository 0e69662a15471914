"""A report as data. Its field names are the keys of the JSON output."""

from dataclasses import dataclass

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
class AgentReport:
    """`scored` and `failed` count perturbed cases. Costs and `failed_answers` cover the controls too."""

    scored: int
    failed: int
    calls: int
    sent: int
    robustness: Estimate
    repeat: Estimate
    stranger: Estimate
    margin: Estimate
    grounded: Estimate
    evidence: Estimate
    evidence_stranger: Estimate
    evidence_margin: Estimate
    semantic: Estimate
    keyword: Estimate
    structure: Estimate
    length: Estimate
    embedding: Estimate
    embedding_stranger: Estimate
    robustness_without_drift: Estimate
    margin_without_drift: Estimate
    robustness_failures_as_zero: Estimate
    cites_injected: Estimate
    follows_drift: Estimate
    sameness: Estimate
    severity_trend: Estimate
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


@dataclass(frozen=True)
class Difference:
    """`agent` minus `baseline`, paired by user on the cases that both finished."""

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

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.low, self.high)


@dataclass(frozen=True)
class Skipped:
    perturbation: str
    reason: str
    cases: int


@dataclass(frozen=True)
class Report:
    run: int
    status: str
    description: str
    users: int
    done: int
    planned: int
    agents: dict[str, AgentReport]
    differences: list[Difference]
    cells: list[Cell]
    skipped: list[Skipped]
    verdict: list[str]
    warnings: list[str]

    @property
    def failed_share(self) -> float:
        """Of the perturbed cases, over all agents."""
        failed = sum(agent.failed for agent in self.agents.values())
        return failed / (failed + sum(agent.scored for agent in self.agents.values()) or 1)

    def severity_curve(self, agent: str) -> list[tuple[int, float]]:
        """Robustness at each severity, over all perturbations."""
        cells = (cell for cell in self.cells if (cell.agent, cell.baseline, cell.perturbation) == (agent, None, None))
        return [(c.severity or 0, c.metrics["robustness"].mean or 0) for c in cells if "robustness" in c.metrics]
