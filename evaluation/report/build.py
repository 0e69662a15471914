"""Working out a run's report from the store."""

from contextlib import suppress
from dataclasses import replace

from recflect.core.codec import dump
from recflect.core.errors import InputError, StoreError
from recflect.core.records import EDITED
from recflect.core.runs import Run
from recflect.core.settings import TEMPLATE
from recflect.evaluation.report.auditor import auditor_of
from recflect.evaluation.report.contrasts import baseline_of, differences, measures_of, pairs
from recflect.evaluation.report.examples import examples
from recflect.evaluation.report.figures import agent_report
from recflect.evaluation.report.grid import cells
from recflect.evaluation.report.model import MeasureInfo, Report, Skipped
from recflect.evaluation.report.study import Study, study_of
from recflect.evaluation.report.summary import summary
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.report.verdict import describe, verdict
from recflect.evaluation.report.warnings import warnings
from recflect.evaluation.report.winner import decide
from recflect.evaluation.suites.outcomes import as_suite, replayed
from recflect.store.store import Store


def result_of(store: Store, run: Run) -> Report | Study:
    return build_report(store, run) if run.job == "compare" else study_of(store, run)


def require_comparison(run: Run, purpose: str) -> None:
    if run.job != "compare":
        raise InputError(f"{purpose} takes a run of `recflect compare`, and run {run.id} is one of {run.job}.")


def build_report(store: Store, run: Run) -> Report:
    """Work out the report of a comparison, and save it so that lists of runs need not."""
    tallies = {arm.label: Tally() for arm in run.arms}
    for result in store.traces.results(run.id):
        tallies[result.agent].add(result)
    suite = list(replayed(store, run)) if run.settings.suite else []
    for each in suite:
        tallies[each.agent].values["broken"][each.user, each.kind, each.severity] = each.broken
    users = len({user for tally in tallies.values() for user, _, _ in tally.answers})
    auditor = auditor_of(store, run, tallies)
    measures, contrasts = measures_of(run, bool(auditor)), pairs(run.arms, bool(auditor))
    agents = {
        arm.label: agent_report(tallies[arm.label], measures, run.settings.weights, arm.agent == TEMPLATE)
        for arm in run.arms
    }
    # A control can't win, so its pairs are corrected apart, and cost the others no power.
    families = ([pair for pair in contrasts if agents[pair[0]].control == control] for control in (False, True))
    gaps = [gap for family in families for gap in differences(tallies, family, measures)]
    names = list(dict.fromkeys((*run.settings.perturbation_names, EDITED)))
    grid = [cell for label, tally in tallies.items() for cell in cells(names, measures, label, tally.values)]
    grid += [cell for a, b in contrasts for cell in cells(names, measures, a, tallies[a].values, b, tallies[b].values)]
    skipped = [Skipped(*row) for row in store.runs.skipped(run.id)]
    refused = {part for tally in tallies.values() for cost in tally.costs for part in cost.refused}
    report = Report(
        run=run.id,
        status=run.status,
        description=describe(run, users, refused),
        winner=None,
        summary=[],
        examples=[],
        auditor=auditor,
        measures={
            name: MeasureInfo(each.metric.label or name, each.metric.better, each.own)
            for name, each in measures.items()
        },
        users=users,
        done=run.done,
        planned=run.planned,
        agents=agents,
        differences=gaps,
        cells=grid,
        skipped=skipped,
        verdict=list(verdict(agents, gaps)),
        warnings=list(warnings(run, users, agents, gaps, skipped, auditor)),
    )
    if run.settings.suite:
        report = as_suite(report, run, suite)
    elif auditor:
        baseline = baseline_of(run.arms).label
        decision = decide(agents, baseline, gaps, lambda more: differences(tallies, more, measures))
        shown = (decision.standing.agent, decision.standing.other) if decision.standing else (baseline, None)
        sentences = summary(decision, agents, auditor, users)
        report = replace(report, winner=decision.winner, summary=sentences, examples=examples(store, tallies, *shown))
    # A store that is full or read-only can still be reported on.
    with suppress(StoreError):
        store.runs.save_summary(run, dump(report))
    return report
