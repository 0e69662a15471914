"""The job `reviews`."""

from collections.abc import Mapping
from typing import Literal, Self

from recflect.core.options.base import never
from recflect.core.options.cases import UserOptions
from recflect.core.options.data import DataOptions
from recflect.core.options.metrics import SCORING
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job, deferred


class ReviewSettings(Settings, DataOptions, UserOptions):
    pool: Literal["all", "tune", "test"] = "test"
    full: bool = False
    bertscore: bool = False

    def resolved(self) -> Self:
        return self.for_task("review")

    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), **never("task", "ray", *SCORING)}


REVIEWS = Job(
    "reviews",
    ReviewSettings,
    cases=deferred("evaluation.jobs.reviews.cases:cases"),
    measures=deferred("evaluation.jobs.reviews.values:measures"),
    values=deferred("evaluation.jobs.reviews.values:add_likenesses"),
    page=deferred("evaluation.jobs.reviews.report:page"),
    fingerprints=deferred("evaluation.jobs.reviews.values:fingerprints"),
    keys=("cases",),
    alike=(),
    trial="reviews",
)
