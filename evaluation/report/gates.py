"""Thresholds that a report must meet, for use in CI."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from recflect.core.errors import InputError
from recflect.core.text import require_known
from recflect.evaluation.report.measures import CORRECTED, measures_with
from recflect.evaluation.report.model import AgentReport, Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.winner import MOSTLY

OF_AN_AUDIT = ("sound", "faulty", "unsure", "grounded", CORRECTED)
_MOSTLY_UNSURE = "can't be judged, as most of the texts are unsure. Give a --judge-model"


@dataclass(frozen=True)
class Gate:
    """A mean must not be under `limit`, or for a `ceiling` over it. With no `agent`, all but a control must meet it."""

    metric: str
    limit: float
    agent: str = ""
    ceiling: bool = False

    @classmethod
    def parse(cls, text: str, ceiling: bool = False, metrics: Iterable[str] | None = None) -> "Gate":
        """From `[AGENT:]METRIC=X`. `metrics` are those that the run names with --metrics."""
        flag, other_flag = ("--fail-over", "--fail-under") if ceiling else ("--fail-under", "--fail-over")
        example = f"as in {flag} {'faulty=0.1' if ceiling else 'sound=0.9'}"
        name, _, value = text.rpartition("=")
        agent, _, metric = name.rpartition(":")
        try:
            limit = float(value)
        except ValueError:
            limit = math.nan
        if not name or not math.isfinite(limit):
            raise InputError(f"Bad gate {text!r}. Write METRIC=X, {example}")
        measures = measures_with(metrics)
        measures[CORRECTED] = measures["sound"]
        require_known("metric", metric, measures)
        known = measures[metric].metric
        if abs(limit) > (most := known.most):
            raise InputError(f"Bad gate {text!r}. Write METRIC=X with X from -{most:g} to {most:g}, {example}")
        if known.better == ("higher" if ceiling else "lower"):
            raise InputError(f"Bad gate {text!r}: for {metric}, {known.better} is better. Use {other_flag}.")
        return cls(metric, limit, agent, ceiling)

    def misses(self, report: Report) -> Iterator[str]:
        """Say how the report misses the gate. A result that is missing is a miss."""
        if report.status != "complete":
            yield f"Gate missed: {self.metric} can't be judged, as run {report.run} is not finished."
            return
        everyone = [name for name, agent in report.agents.items() if not agent.control] or list(report.agents)
        for name in [self.agent] if self.agent else everyone:
            agent = report.agents.get(name)
            if agent is None or agent[self.metric].mean is None:
                yield f"Gate missed: run {report.run} has no {self.metric} for {name}."
            elif problem := self._problem(agent):
                yield f"Gate missed: the {self.metric} of {name} {problem}."

    def misses_in_audit(self, audit: Study) -> Iterator[str]:
        """Judge the texts of `recflect audit` as they were given."""
        mean = audit.figures[self.metric]["mean"]
        if audit.status != "complete" or mean is None:
            yield f"Gate missed: run {audit.run} is not finished, or has no {self.metric}."
        elif self.metric == "faulty" and audit.figures["unsure"]["mean"] > MOSTLY:
            yield f"Gate missed: faulty {_MOSTLY_UNSURE}."
        elif mean > self.limit if self.ceiling else mean < self.limit:
            yield f"Gate missed: {self.metric} is {mean:.3f}, {'over' if self.ceiling else 'under'} {self.limit:g}."

    def _problem(self, agent: AgentReport) -> str:
        """Why the agent misses, if it does. Failures count at their worst, so that failing never helps."""
        mean = agent[self.metric].mean
        judged = agent.failures_at_worst.get(self.metric, mean)
        if judged is None:
            return "can't be judged, as some answers or measurements failed"
        if self.metric == "faulty" and (agent.unsure.mean or 0) > MOSTLY:
            return _MOSTLY_UNSURE
        if judged <= self.limit if self.ceiling else judged >= self.limit:
            return ""
        failures = " with failed cases at their worst" * (judged != mean)
        return f"is {judged:.3f}{failures}, {'over' if self.ceiling else 'under'} {self.limit:g}"


def parse_gates(under: Iterable[str], over: Iterable[str], metrics: Iterable[str] | None) -> list[Gate]:
    return [Gate.parse(text, ceiling, metrics) for texts, ceiling in ((under, False), (over, True)) for text in texts]


def require_audit_gates(gates: Iterable[Gate]) -> None:
    for gate in gates:
        require_known("metric for an audit", f"{gate.agent}:{gate.metric}".lstrip(":"), OF_AN_AUDIT)
