"""The record of a job: all that sets it apart from the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from recflect.core.policy import NO_POLICY
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.evaluation.report.model import Report
from recflect.store.store import Store

if TYPE_CHECKING:
    from recflect.evaluation.report.diff import Fingerprints
    from recflect.evaluation.report.measures import Measure
    from recflect.evaluation.report.tally import RunValues
    from recflect.evaluation.running.runner import Runner
    from recflect.evaluation.running.stored import Cases


def deferred(name: str) -> Callable[..., Any]:
    """The function `module:name` under `recflect`, imported at its first call, so that a list of runs opens quickly."""
    return lambda *arguments: resolve_name(f"recflect.{name}")(*arguments)


WRITE_CASES = deferred("evaluation.running.stored:write_cases")
USUAL_MEASURES = deferred("evaluation.report.measures:usual_measures")


@dataclass(frozen=True)
class Job:
    """`command` is what a user types, and `settings` all that the job takes.

    A job of one stored run gives its `cases`, and may `finish` the run in a way of its own. One of several runs, or of
    none, gives `steps` instead, which start runs with `run_stage` and return the report.

    `measures` says what is estimated, compared and gated. `values` may add to the values that the stored results
    have, and `page` makes the usual report the job's own. `diff` pairs the cases whose `fingerprints` are equal, if the
    runs agree in the settings that must be `alike`. `keys` stand beside the measures in its JSON.

    `screen` is where the TUI opens a run, and `trial` the job that tries a fork's edit on its cases.
    """

    command: str
    settings: type[Settings] = Settings
    cases: "Callable[[Runner, Any], Cases] | None" = None
    finish: "Callable[[Runner, Run], None]" = WRITE_CASES
    steps: "Callable[[Runner, Any], Report] | None" = None
    measures: "Callable[[Any], Mapping[str, Measure]]" = USUAL_MEASURES
    values: "Callable[[RunValues], None]" = lambda values: None
    page: "Callable[[Report, RunValues], Report]" = lambda report, values: report
    fingerprints: "Callable[[Store, Run], Fingerprints]" = lambda store, run: store.runs.fingerprints(run.id)
    keys: tuple[str, ...] = ()
    alike: tuple[str, ...] = ("scorer", "weights")
    screen: Literal["comparison", "report", "breaks", "search", "fork"] = "report"
    trial: str = "compare"

    @property
    def has_fixed_cases(self) -> bool:
        """Whether a run is its cases, each written once by each arm. Only such a run can be rescored or labelled."""
        return self.cases is not None and self.finish is WRITE_CASES

    def names_in_use(self, settings: Settings) -> set[str]:
        """What a user's metric may not be called."""
        measures = self.measures(settings.changed(metrics=None, policy=NO_POLICY))
        return {*self.keys, *(measure.metric.name for measure in measures.values())}
