"""The jobs `ctr`, `teach`, `train` and `prompts optimize`. Importing this registers them."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from recflect.core.agent_names import BASELINE, TEACHER
from recflect.core.options.base import Commas, Ids, Options, Text, never, split_commas
from recflect.core.options.cases import CaseOptions, UserOptions
from recflect.core.options.data import RECOMMENDING, DataOptions, Table
from recflect.core.options.metrics import MetricOptions
from recflect.core.options.models import ModelOptions
from recflect.core.options.writing import WritingOptions
from recflect.core.policy import Policy
from recflect.core.registry import refer_to
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job, deferred
from recflect.evaluation.jobs.registry import JOBS

Pool = Literal["all", "tune", "test"]
_FIXED = never("task", "agents", "ray")


class ClickSettings(Settings, DataOptions, UserOptions):
    item_count: int = Field(100, ge=1)
    subjects: Commas[Literal["user", "item"]] = ("user", "item")
    texts: Table | None = None
    filter: bool = False
    backbones: Annotated[tuple[str, ...], BeforeValidator(split_commas)] = ()
    controls: bool = False
    user_id: bool = True
    folds: int = Field(3, ge=2, le=20)
    seeds: int = Field(3, ge=1)
    jobs: int = Field(1, ge=1, le=256)
    export: Text | None = None

    def resolved(self) -> Self:
        reflecting = ("filter",) if self.filter else ("reflective",) if self.rounds else ()
        return self.for_task("user-knowledge").changed(agents=() if self.texts else (BASELINE, *reflecting))

    def unused(self) -> Mapping[str, str]:
        unused = {**super().unused(), **_FIXED, **never(*MetricOptions.model_fields, *RECOMMENDING)}
        of_writing = (
            *ModelOptions.model_fields,
            *WritingOptions.model_fields,
            "prompts",
            "users",
            "item_count",
            "filter",
        )
        return dict.fromkeys(of_writing, "with --texts, as no model writes") | unused if self.texts else unused


class TeachSettings(Settings, DataOptions, UserOptions):
    pool: Pool = "tune"
    item_count: int = Field(100, ge=1)
    teacher: Annotated[str, BeforeValidator(refer_to)] | None = None

    def resolved(self) -> Self:
        if self.teacher:
            return self.changed(task="explanation", agents=(self.teacher,), policy=Policy(private=self.policy.private))
        return self.for_task("user-knowledge").changed(agents=(TEACHER,), rounds=1)

    def unused(self) -> Mapping[str, str]:
        unused = {**super().unused(), **_FIXED, **never(*MetricOptions.model_fields)}
        if self.teacher:
            return unused | {"item_count": "with --teacher"}
        return unused | dict.fromkeys(("rounds", "drafts", *RECOMMENDING), "without --teacher")


class LoraOptions(Options):
    epochs: int = Field(1, ge=1)
    steps: int | None = Field(None, ge=1)
    batch: int = Field(4, ge=1)
    rank: int = Field(8, ge=1, le=256)
    learning_rate: float = Field(5e-4, gt=0, le=0.1)


class TrainSettings(Settings, DataOptions, UserOptions, LoraOptions):
    """With no `run`, the examples are the true reviews in the data. `pupil` is the agent whose prompt is learned."""

    pool: Pool = "tune"
    out: Text = "tuned"
    export: Text | None = None
    run: Ids = ()
    role: Literal["actor", "reflector"] = "actor"
    pupil: Literal["single-pass", "informed-pass"] = "single-pass"
    balance: bool = True
    examples: int = Field(1000, ge=2)

    def resolved(self) -> Self:
        return self.for_task("review").changed(agents=())

    def unused(self) -> Mapping[str, str]:
        # A server's address is taken so that it can be refused with the cure.
        unused = never(
            *sorted(Settings.model_fields.keys() - {"model", "base_url", "prompts", "seed", "policy"}),
            "users",
            *RECOMMENDING,
        )
        if self.run:
            of_reviews = DataOptions.model_fields.keys() - {"seed", *unused}
            unused |= dict.fromkeys(("window", "ratings", "balance", *sorted(of_reviews)), "with --run")
        if self.export:
            unused |= dict.fromkeys(("out", "model", *LoraOptions.model_fields), "with --export, which trains nothing")
        return unused


class OptimizeSettings(Settings, DataOptions, CaseOptions):
    out: Text = "optimized"
    calls: int = Field(300, ge=1)
    proposer_model: Text | None = None
    target: Text = "margin"

    def resolved(self) -> Self:
        proposer = self.proposer_model or self.reflector_model
        return self.changed(task="explanation", agents=(BASELINE,), rotate=True, reflector_model=proposer)

    def unused(self) -> Mapping[str, str]:
        twice = {"reflector_model": "beside --proposer-model"} if self.proposer_model else {}
        return {**super().unused(), **_FIXED, **never("pool", "full", "rotate", "drafts"), **twice}


for _job in (
    Job("ctr", ClickSettings, steps=deferred("learning.clicks.steps:ctr")),
    Job("teach", TeachSettings, steps=deferred("learning.tuning.teaching:teach")),
    Job("train", TrainSettings, steps=deferred("learning.tuning.steps:train")),
    Job("optimize", OptimizeSettings, steps=deferred("learning.search.steps:optimize")),
):
    JOBS.register(_job.command, built_in=True)(_job)
