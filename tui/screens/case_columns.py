"""The columns of a run's list of cases."""

from collections.abc import Sequence

from recflect.core.arms import Dimension, levels_of, names_in, nicknames, varied
from recflect.core.runs import Result, Run
from recflect.evaluation.report.wording import number
from recflect.store.store import Store
from recflect.tui.render import results
from recflect.tui.widgets.case_list import Column

WIDEST_NAME = 24


def case_columns(store: Store, run: Run, with_gap: bool) -> list[Column]:
    """A text that was given to be audited has its own id, and no perturbation or score."""
    runs, levels = store.runs, levels_of(run.arms)
    first = runs.case(runs.first_case(run.id))
    dimensions: list[Dimension] = ["agent", *(each for each in varied(levels) if each != "agent")]
    arm = [_of_dimension(each, names_in(levels, each)) for each in dimensions]
    status = Column("status", "status", 15, results.state, least=1, rank=2)
    if run.has_given_texts:
        width = min(24, max(5, len(first.given_id) + 3))
        return [*arm, Column("id", "case", width, lambda r: runs.case(r.case_id).given_id, least=8), status]

    def gap(result: Result) -> str:
        theirs = baseline.robustness if (baseline := store.traces.baseline(result)) else None
        return number(None if theirs is None or result.robustness is None else result.robustness - theirs, True)

    subject, kinds = results.subject(run.settings.task, first), store.traces.kinds(run.id)
    return [
        *arm,
        Column(subject, "user", min(16, max(5, len(first.user) + 2)), lambda r: r.user, least=0, rank=1),
        Column("case", "perturbation", min(12, max([8, *map(len, kinds)])), lambda r: r.kind, least=7, rank=3),
        Column("sev", "severity", 4, lambda r: str(r.severity or ""), least=1, rank=3),
        Column("gap", "gap", 5, gap) if with_gap else Column("score", "score", 6, lambda r: number(r.robustness)),
        status,
    ]


def _of_dimension(dimension: Dimension, names: Sequence[str]) -> Column:
    shown = nicknames(names) if dimension == "model" else {name: name for name in names}
    width = min(WIDEST_NAME, max(len(dimension) + 1, *map(len, shown.values())))
    return Column(dimension, "agent", width, lambda r: shown[r.levels[dimension]], least=11, rank=4)
