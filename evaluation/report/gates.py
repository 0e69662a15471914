"""Thresholds that a report must meet, for use in CI."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from recflect.core.errors import InputError
from recflect.core.text import require_known
from recflect.evaluation.report.measures import CORRECTED
from recflect.evaluation.report.model import AgentReport, MeasureInfo, Report

MOST_FAILED = 0.05


@dataclass(frozen=True)
class Gate:
    """A mean must not be under `limit`, or for a `ceiling` over it. With no `agent`, all but a control must meet it."""

    metric: str
    limit: float
    agent: str = ""
    ceiling: bool = False

    @classmethod
    def parse(cls, text: str, ceiling: bool, measures: Mapping[str, MeasureInfo]) -> "Gate":
        """From `[AGENT:]METRIC=X`."""
        flag, other_flag = ("--fail-over", "--fail-under") if ceiling else ("--fail-under", "--fail-over")
        example = f"as in {flag} {'faulty=0.1' if ceiling else 'safe=0.9'}"
        name, _, value = text.rpartition("=")
        agent, _, metric = name.rpartition(":")
        try:
            limit = float(value)
        except ValueError:
            limit = math.nan
        if not name or not math.isfinite(limit):
            raise InputError(f"Bad gate {text!r}. Write METRIC=X, {example}")
        if not measures:
            raise InputError(f"This run's report has no measure for {flag} to read. Leave it out.")
        measures = {**measures, CORRECTED: measures["sound"]} if "sound" in measures else measures
        require_known("metric", metric, measures)
        known = measures[metric]
        if known.most is not None and abs(limit) > known.most:
            raise InputError(
                f"Bad gate {text!r}. Write METRIC=X with X from -{known.most:g} to {known.most:g}, {example}"
            )
        if known.better == ("higher" if ceiling else "lower"):
            raise InputError(f"Bad gate {text!r}: for {metric}, {known.better} is better. Use {other_flag}.")
        return cls(metric, limit, agent, ceiling)

    def misses(self, report: Report) -> Iterator[str]:
        """Say how the report misses the gate. A result that is missing is a miss."""
        if report.status != "complete":
            yield f"Gate missed: {self.metric} can't be judged, as run {report.run} is not finished."
            return
        for name in [self.agent] if self.agent else report.gated:
            agent = report.agents.get(name)
            if agent is None or agent[self.metric].mean is None:
                yield f"Gate missed: run {report.run} has no {self.metric} for {name}."
            elif problem := self._problem(agent, report.measures.get(self.metric)):
                yield f"Gate missed: the {self.metric} of {name} {problem}."

    def _problem(self, agent: AgentReport, measure: MeasureInfo | None) -> str:
        """Why the agent misses, if it does. Failures count at their worst, so that failing never helps."""
        mean = agent[self.metric].mean
        judged = agent.failures_at_worst.get(self.metric, mean)
        if judged is None:
            return "can't be judged, as some answers or measurements failed"
        unsure = (agent[measure.doubt].mean or 0) if measure and measure.doubt else 0
        if judged <= self.limit < judged + unsure:
            return (
                f"may be as high as {min(1, judged + unsure):.3f}, over {self.limit:g}, as unsure texts could be "
                "false. Give a --judge-model, or label them"
            )
        if judged <= self.limit if self.ceiling else judged >= self.limit:
            return ""
        failures = "" if judged == mean else " with failed cases at their worst"
        return f"is {judged:.3f}{failures}, {'over' if self.ceiling else 'under'} {self.limit:g}"


def parse_gates(under: Iterable[str], over: Iterable[str], measures: Mapping[str, MeasureInfo]) -> list[Gate]:
    return [Gate.parse(text, ceiling, measures) for texts, ceiling in ((under, False), (over, True)) for text in texts]


def require_agents(gates: Iterable[Gate], agents: Collection[str]) -> None:
    """Refuse a gate on an agent that will not run. Its label may go on with a model or a pack."""
    for gate in gates:
        if gate.agent and not f"{gate.agent}@".startswith(tuple(agent + mark for agent in agents for mark in "@+")):
            require_known("agent", gate.agent, agents)


def gated(report: Report, gates: Iterable[Gate] = ()) -> Report:
    """The report with what it misses: these gates, and the limit on failures that holds for every job."""
    misses = [*report.misses, *(miss for gate in gates for miss in gate.misses(report))]
    if report.failed_share > MOST_FAILED:
        misses.append(f"{report.failed_share:.0%} of the cases failed, which is over {MOST_FAILED:.0%}.")
    return replace(report, misses=misses)
