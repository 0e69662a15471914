"""The job of `compare --suite`."""

from collections.abc import Mapping

from recflect.core.options.base import Commas, Text, never
from recflect.core.settings import Settings
from recflect.core.stress import BREAKS, Break
from recflect.evaluation.jobs.job import Job, deferred


class SuiteSettings(Settings):
    """The file decides the cases, and what counts as a break of them."""

    suite: Text
    breaks: Commas[Break] = BREAKS

    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), **never("task", "breaks")}


SUITE = Job(
    "compare",
    SuiteSettings,
    cases=deferred("evaluation.jobs.suite.reading:cases"),
    measures=deferred("evaluation.jobs.suite.report:measures"),
    values=deferred("evaluation.jobs.suite.report:add_breaks"),
    page=deferred("evaluation.jobs.suite.report:page"),
    screen="breaks",
    trial="suite",
)
