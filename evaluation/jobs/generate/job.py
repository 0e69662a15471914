"""The job `generate`."""

from collections.abc import Mapping

from recflect.core.options.base import Commas, Text, never
from recflect.core.options.cases import HistoryOptions
from recflect.core.options.data import DataOptions
from recflect.core.options.metrics import MetricOptions
from recflect.core.settings import Settings
from recflect.evaluation.jobs.job import Job, deferred


class GenerateSettings(Settings, DataOptions, HistoryOptions):
    out: Text
    agents: Commas[str] = ("reflective",)
    refresh: bool = False

    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), **never("task", *MetricOptions.model_fields)}


GENERATE = Job("generate", GenerateSettings, steps=deferred("evaluation.jobs.generate.steps:generate"))
