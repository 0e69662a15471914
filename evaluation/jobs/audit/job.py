"""The job `audit`. The texts are the traces of the agent `as-given`, and a repair adds one that reflects on each."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field

from recflect.core.agent_names import AS_GIVEN
from recflect.core.options.base import Commas, Repeated, never
from recflect.core.options.data import RECOMMENDING, DataOptions, Table
from recflect.core.options.metrics import SCORING
from recflect.core.options.models import ModelOptions
from recflect.core.options.writing import EvidencePolicy
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job, deferred

_OF_A_REPAIR = ("given_spans", "prompts", "rounds", "evidence", "temperature", "reflector_model", "reflector_base_url")


class AuditSettings(Settings, DataOptions):
    """With `given_spans`, a repair mends the span that a text's labels mark, whether or not the checker finds it."""

    file: Table = "texts"
    window: int = Field(20, ge=1, le=500)
    repair: bool = False
    given_spans: bool = False
    house_style: Commas[str] = ("none",)
    prompts: Repeated | None = ("natural",)
    evidence: EvidencePolicy | None = "keep"
    rounds: int = Field(2, ge=0, le=10)

    def resolved(self) -> Self:
        # A model that was not chosen as a critic would send sound texts back.
        mender = "reflective" if self.judge_model or self.reflector_model else "check-only"
        return self.changed(task="explanation", agents=(AS_GIVEN, mender) if self.repair else (AS_GIVEN,))

    def unused(self) -> Mapping[str, str]:
        unused = {**super().unused(), **never("task", "agents", "drafts", *SCORING, *RECOMMENDING)}
        if not self.repair:
            unused |= dict.fromkeys(_OF_A_REPAIR, "without --repair")
        if not (self.repair or self.judge_model):
            of_models = ModelOptions.model_fields.keys() - {"concurrency", "cache", *unused}
            unused |= dict.fromkeys(sorted(of_models), "without --repair or --judge-model")
        if not (self.judge_model or self.reflector_model):
            unused["judge_columns"] = "without --judge-model"
        if "data" not in self.model_fields_set:
            of_the_log = DataOptions.model_fields.keys() - {"data", "encoding", "seed", *unused}
            unused |= dict.fromkeys(("window", *sorted(of_the_log)), "without --data")
        return unused


AUDIT = Job(
    "audit",
    AuditSettings,
    cases=deferred("evaluation.jobs.audit.cases:cases"),
    measures=deferred("evaluation.jobs.audit.report:measures"),
    values=deferred("evaluation.jobs.audit.report:add_labels"),
    page=deferred("evaluation.jobs.audit.report:page"),
    keys=("rows", "repair", "agreement", "auditor", "agents", "differences", "description", "warnings"),
)
