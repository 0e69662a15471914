"""From a stored run to its values, and from those to the report that a job then makes its own."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from recflect.core.agent_names import is_control
from recflect.core.arms import Levels, differing, levels_of
from recflect.core.records import CLEAN, CONTROLS
from recflect.core.runs import Run
from recflect.evaluation.report import tables
from recflect.evaluation.report.auditor import auditor_of
from recflect.evaluation.report.differences import differences, pairs
from recflect.evaluation.report.estimates import agent_report
from recflect.evaluation.report.measures import CORRECTED, Measure, described
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.tally import Pair, RunValues, Tally
from recflect.evaluation.report.verdict import findings, setting
from recflect.evaluation.report.warnings import usual_warnings
from recflect.store.store import Store


def stored_values(store: Store, run: Run, measures: Mapping[str, Measure]) -> RunValues:
    left_out = () if store.runs.kinds(run.id) == [CLEAN] else CONTROLS
    tallies = {arm.label: Tally(measures, left_out) for arm in run.arms}
    for result in store.traces.results(run.id):
        tallies[result.agent].add(result)
    controls = {arm.label for arm in run.arms if is_control(arm.agent)}
    return RunValues(store, run, dict(measures), tallies, pairs(run.arms), controls)


def build_report(values: RunValues) -> Report:
    """Every estimate and difference, in tables that suit any job."""
    run, tallies, measures, controls = values.run, values.tallies, values.measures, values.controls
    levels = levels_of(run.arms)
    agents = {label: agent_report(tally, measures, label in controls) for label, tally in tallies.items()}
    gaps = [gap for family in _families(values, levels) for gap in differences(tallies, family, measures)]
    if not any(tally.controls for tally in tallies.values()):  # with no perturbed case, many measures have no value
        gaps = [gap for gap in gaps if gap.users or not measures[gap.measure].metric.against_clean]
    failed, scored = (sum(getattr(agent, count) for agent in agents.values()) for count in ("failed", "scored"))
    failed_answers = sum(tally.failures.total() for tally in tallies.values())
    report = Report(
        run.id,
        run.status,
        f"{run.job.rpartition(':')[2]} · {run.settings.task} · {setting(values)}",
        auditor=auditor_of(values.store, run, tallies),
        measures=described(measures),
        agents=agents,
        differences=gaps,
        levels=levels,
        gated=[label for label in agents if label not in controls] or list(agents),
        failed_share=max(failed / (failed + scored or 1), failed_answers / (run.done or 1)),
    )
    note, names = "Means with 95% intervals over users.", [*measures, CORRECTED]
    by_pair = groupby(report.differences, lambda gap: (gap.agent, gap.baseline))
    return replace(
        report,
        tables=[
            tables.estimates_table(report, "Agents", names, note, brief=True),
            *tables.difference_tables(report, names),
            tables.cost_table(report),
            tables.auditor_table(report.auditor),
        ],
        details=[tables.outcomes_table(report), tables.findings_table(report)],
        verdict=[
            f"{agent} against {baseline}: {findings(gaps, report.measures)}" for (agent, baseline), gaps in by_pair
        ],
        warnings=list(usual_warnings(report, run)),
    )


def _families(values: RunValues, levels: Mapping[str, Levels]) -> list[list[Pair]]:
    """The pairs that Holm's correction takes together. Each dimension is a question of its own.

    A control can't win, so its pairs stand apart too, and cost the others no power.
    """
    found = defaultdict(list)
    for agent, baseline in values.pairs:
        dimension = differing(levels[agent], levels[baseline]) if {agent, baseline} <= set(levels) else "agent"
        found[agent in values.controls, dimension].append((agent, baseline))
    return [found[key] for key in sorted(found)]
