"""The report of a comparison."""

from dataclasses import replace

from recflect.agents.tasks import TASKS
from recflect.core.agent_names import gets_previous_text
from recflect.core.arms import baseline_of, baselines
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.evaluation.jobs.compare.analyses import analysed
from recflect.evaluation.jobs.compare.crossed_summary import crossed_summary
from recflect.evaluation.jobs.compare.effects import is_crossed, weighed_effects
from recflect.evaluation.jobs.compare.examples import examples, examples_under_noise
from recflect.evaluation.jobs.compare.grid import cells
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.compare.main_tables import main_tables
from recflect.evaluation.jobs.compare.summary import never_reflected, summary
from recflect.evaluation.jobs.compare.tables import detail_tables
from recflect.evaluation.jobs.compare.verdict import verdict
from recflect.evaluation.jobs.compare.warnings import warnings
from recflect.evaluation.jobs.compare.winner import decide
from recflect.evaluation.report.differences import differences
from recflect.evaluation.report.measures import MEASURES, OF_REFRESHING, Measure, own_measures
from recflect.evaluation.report.model import Difference, Report
from recflect.evaluation.report.tally import Pair, RunValues
from recflect.evaluation.report.verdict import setting
from recflect.store.query import LESS_ROBUST, Query

# Only an explanation is meant to cite rows of the history.
_OF_EXPLANATIONS = ("personal", "sound_and_personal", "rows_cited", "beside_the_point")


def measures(options: Settings) -> dict[str, Measure]:
    settings, explains = options.part(CompareSettings), TASKS[options.task].takes_evidence
    ranked = explains and settings.has_recommender(settings.recommendations)
    left_out = [] if explains else list(_OF_EXPLANATIONS)
    left_out += [] if any(map(gets_previous_text, settings.agents)) else OF_REFRESHING
    return {
        name: measure
        for name, measure in MEASURES.items()
        if (ranked or not measure.metric.needs_recommender) and name not in left_out
    } | own_measures(settings)


def with_grid(report: Report, values: RunValues) -> Report:
    """Add all that any run of perturbed cases has: its cells, its analyses and its counts."""
    store, run, tallies = values.store, values.run, values.tallies
    kinds, by_agent = store.runs.kinds(run.id), {label: tally.values for label, tally in tallies.items()}
    grid = [cell for label, own in by_agent.items() for cell in cells(kinds, values.measures, label, own)]
    grid += [cell for a, b in values.pairs for cell in cells(kinds, values.measures, a, by_agent[a], b, by_agent[b])]
    figures = {
        "winner": None,
        "users": len({user for tally in tallies.values() for user, _, _ in tally.answers}),
        "done": run.done,
        "planned": run.planned,
        "skipped": [{"perturbation": kind, "reason": why, "cases": n} for kind, why, n in store.runs.skipped(run.id)],
        "suite": [],
    }
    agents = {label: analysed(agent, by_agent[label], run.settings.weights) for label, agent in report.agents.items()}
    return replace(report, agents=agents, cells=grid, figures=figures)


def page(usual: Report, values: RunValues) -> Report:
    report, settings = with_grid(usual, values), values.run.settings.part(CompareSettings)
    design = "One text" if values.run.planned == 1 else _design(settings, report.figures["users"])
    if settings.task != "explanation":
        design += f" · {settings.task}"
    if settings.knowledge:
        design += " · with knowledge"
    report, more_gaps = _with_first_page(report, values)
    return replace(
        report,
        description=f"{design} · {setting(values)} · {settings.scorer} scorer",
        tables=main_tables(report),
        details=detail_tables(report, more_gaps),
        verdict=list(verdict(report)),
        warnings=[*report.warnings, *warnings(report, settings)],
        further=_worth_a_look(values),
        is_quick_look=settings.quick,
    )


def _design(settings: CompareSettings, users: int) -> str:
    if settings.quick:
        return f"Quick look: {counted(users, 'user')}, one perturbation each, severity 3"
    if not settings.perturbation_names:
        return f"{counted(users, 'user')}, one text each"
    each = "one perturbation each" if settings.rotate else counted(len(settings.perturbation_names), "perturbation")
    return f"{counted(users, 'user')}, {each}, severity {', '.join(map(str, settings.severity_levels))}"


def _with_first_page(report: Report, values: RunValues) -> tuple[Report, list[Difference]]:
    """Also return the differences that the page rests on, and that the report does not list."""
    if (auditor := report.auditor) is None:  # nothing has been written yet
        return report, []
    store, tallies, baseline = values.store, values.tallies, baseline_of(values.run.arms).label
    more_gaps, users = list[Difference](), report.figures["users"]

    def compare(pairs: list[Pair]) -> list[Difference]:
        more_gaps.extend(differences(tallies, pairs, values.measures))
        return more_gaps

    decision = decide(report.agents, baseline, report.differences, compare)
    if is_crossed(report) and (weighed := weighed_effects(report, values)):
        report = replace(report, effects=[each.effect for each in weighed])
        more_gaps = [gap for each in report.effects if each.within is None for gap in each.differences]
        lines = list(crossed_summary(report, weighed, auditor, users))
        shown = examples(store, tallies, weighed[0].pairs)
    else:
        lines, standing = summary(decision, report.agents, auditor, users), decision.standing
        if standing:
            shown = examples(store, tallies, [(standing.agent, standing.other)])
        else:
            shown = examples_under_noise(store, tallies[baseline])
    figures = report.figures | {"winner": decision.winner}
    return replace(report, summary=[*lines, *never_reflected(report)], examples=shown, figures=figures), more_gaps


def _worth_a_look(values: RunValues) -> list[tuple[str, str]]:
    queries = {
        "a draft that was mended": Query(values.run.id, state="fixed"),
        "the least robust case": Query(values.run.id, state="perturbed", order="score"),
    }
    found = [(f"show {each}", why) for why, query in queries.items() for each in values.store.traces.listing(query)[:1]]
    if baselines(values.run.arms) and values.run.settings.part(CompareSettings).perturbation_names:
        found.append((f"cases {values.run.id} --state {LESS_ROBUST}", "cases less robust than the baseline"))
    return found
