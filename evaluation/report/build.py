"""Working out a run's report from the store."""

from contextlib import suppress

from recflect.core.codec import dump
from recflect.core.errors import InputError, StoreError
from recflect.core.runs import Run
from recflect.evaluation.report.contrasts import differences, pairs
from recflect.evaluation.report.grid import cells
from recflect.evaluation.report.model import Report, Skipped
from recflect.evaluation.report.study import Study, study_of
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.report.verdict import describe, verdict, warnings
from recflect.store.store import Store


def result_of(store: Store, run: Run) -> Report | Study:
    return build_report(store, run) if run.job == "compare" else study_of(store, run)


def require_comparison(run: Run, purpose: str) -> None:
    if run.job != "compare":
        raise InputError(f"{purpose} takes a run of `recflect compare`, and run {run.id} is one of {run.job}.")


def build_report(store: Store, run: Run) -> Report:
    """Also saves it, so that lists of runs need not work it out again."""
    tallies = {arm.label: Tally() for arm in run.arms}
    seen = set()
    for result in store.traces.results(run.id):
        tallies[result.agent].add(result)
        seen.add(result.user)
    contrasts, names = pairs(run.arms), run.settings.perturbation_names
    agents = {label: tally.report(run.settings.weights) for label, tally in tallies.items()}
    gaps = differences(tallies, contrasts)
    grid = [cell for label, tally in tallies.items() for cell in cells(names, label, tally.values)]
    grid += [cell for a, b in contrasts for cell in cells(names, a, tallies[a].values, b, tallies[b].values)]
    skipped = [Skipped(*row) for row in store.runs.skipped(run.id)]
    report = Report(
        run=run.id,
        status=run.status,
        description=describe(run, len(seen)),
        users=len(seen),
        done=run.done,
        planned=run.planned,
        agents=agents,
        differences=gaps,
        cells=grid,
        skipped=skipped,
        verdict=list(verdict(agents, gaps)),
        warnings=list(warnings(run, len(seen), agents, gaps, skipped)),
    )
    # A store that is full or read-only can still be reported on.
    with suppress(StoreError):
        store.runs.save_summary(run, dump(report))
    return report
