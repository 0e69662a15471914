"""The job `stress`."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from recflect.core.options.base import Commas, Ids, Text, never
from recflect.core.options.cases import UserOptions
from recflect.core.options.data import DataOptions
from recflect.core.options.metrics import SCORING
from recflect.core.settings import Settings
from recflect.core.stress import BREAKS, Break
from recflect.evaluation.jobs.job import Job, deferred


class StressSettings(Settings, DataOptions, UserOptions):
    """`calls` is the budget of one user and one agent. `out` is a suite to save the results as."""

    user: Ids = ()
    calls: int = Field(30, ge=1, le=10_000)
    breaks: Commas[Break] = BREAKS
    strategy: Literal["guided", "random"] = "guided"
    out: Text | None = None

    def unused(self) -> Mapping[str, str]:
        named = {"users": "beside --user"} if self.user else {}
        return {**super().unused(), **never("task", "ray", *SCORING), **named}


STRESS = Job(
    "stress",
    StressSettings,
    cases=deferred("evaluation.jobs.stress.cases:clean_cases"),
    finish=deferred("evaluation.jobs.stress.searching:finish_searches"),
    measures=deferred("evaluation.jobs.stress.report:measures"),
    values=deferred("evaluation.jobs.stress.report:add_searches"),
    page=deferred("evaluation.jobs.stress.report:page"),
    fingerprints=deferred("evaluation.jobs.stress.report:fingerprints"),
    alike=("calls", "breaks"),
    screen="search",
    trial="suite",
)
