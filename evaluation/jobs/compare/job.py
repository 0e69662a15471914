"""The jobs `compare` and `explain`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Self

from pydantic import BeforeValidator

from recflect.core.options.base import Id, never
from recflect.core.options.cases import CaseOptions, UserOptions
from recflect.core.options.data import DataOptions
from recflect.core.options.metrics import SCORING
from recflect.core.registry import refer_to
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job, deferred


class CompareSettings(Settings, DataOptions, CaseOptions):
    knowledge: bool = False

    def unused(self) -> Mapping[str, str]:
        of_a_grid = () if self.perturbation_references else ("severities", "rotate", *SCORING)
        return {**super().unused(), **dict.fromkeys(of_a_grid, "with --perturbations none")}


class ExplainSettings(Settings, DataOptions, UserOptions):
    agent: Annotated[str, BeforeValidator(refer_to)] = "reflective"
    user: Id | None = None
    item: Id | None = None
    knowledge: bool = False

    def resolved(self) -> Self:
        return super().resolved().changed(agents=(self.agent,), users=1)

    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), **never("agents", "users", "ray", *SCORING)}


COMPARE = Job(
    "compare",
    CompareSettings,
    cases=deferred("evaluation.jobs.compare.cases:grid"),
    measures=deferred("evaluation.jobs.compare.report:measures"),
    page=deferred("evaluation.jobs.compare.report:page"),
    screen="comparison",
)
EXPLAIN = replace(
    COMPARE, command="explain", settings=ExplainSettings, cases=deferred("evaluation.jobs.compare.cases:one")
)
