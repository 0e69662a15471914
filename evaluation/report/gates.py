"""Thresholds that a report must meet, for use in CI."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from recflect.core.errors import InputError
from recflect.core.text import require_known
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.model import Report

GATED = ("robustness", "margin", "grounded", "repeat", "evidence", "evidence_margin", "embedding", *PARTS)


@dataclass(frozen=True)
class Gate:
    """With no `agent`, every agent must meet it."""

    metric: str
    least: float
    agent: str = ""

    @classmethod
    def parse(cls, text: str) -> "Gate":
        name, _, value = text.rpartition("=")
        agent, _, metric = name.rpartition(":")
        try:
            least = float(value)
        except ValueError:
            least = math.nan
        if not name or not -1 <= least <= 1:
            raise InputError(f"Bad gate {text!r}. Write METRIC=X with X from -1 to 1, as in --fail-under margin=0.1")
        require_known("metric", metric, GATED)
        return cls(metric, least, agent)

    def misses(self, report: Report) -> Iterator[str]:
        """A result that is missing is a miss."""
        if report.status != "complete":
            yield f"Gate missed: {self.metric} can't be judged, as run {report.run} is not finished."
            return
        for name in [self.agent] if self.agent else report.agents:
            mean = getattr(report.agents[name], self.metric).mean if name in report.agents else None
            if mean is None:
                yield f"Gate missed: run {report.run} has no {self.metric} for {name}."
            elif mean < self.least:
                yield f"Gate missed: the {self.metric} of {name} is {mean:.3f}, under {self.least:g}."
