"""The tables of a comparison that are shown on request."""

from collections.abc import Iterator, Sequence

from recflect.core.records import RIVALS
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report import tables
from recflect.evaluation.report.measures import CORRECTED, OF_REFRESHING, refreshing
from recflect.evaluation.report.model import Cell, Difference, Report, Table
from recflect.evaluation.report.tables import estimates_table, known, own_metrics
from recflect.evaluation.report.wording import NONE, interval, number
from recflect.evaluation.statistics.estimate import Estimate

TRUTH = ("sound", CORRECTED, "faulty", "unsure", "safe", "beside_the_point")
STEADINESS = ("evidence", "evidence_stranger", "evidence_margin", "cites_injected")
OBEDIENCE = ("obeys_instruction", "passes_on_instruction")
FIDELITY = ("fidelity", "fidelity_others", "fidelity_margin", "rank_fall", "rank_fall_others", "rank_fall_best")
BY_RECOMMENDATION = (
    "recommendation_changed",
    *(f"{name}_if_{word}" for name in ("robustness", "evidence") for word in ("unchanged", "changed")),
)
VOICE = ("kept", "sameness", "personal")
WORD_OVERLAP = ("robustness", "repeat", "stranger", "margin")
VARIANTS = ("robustness_without_drift", "margin_without_drift")
HEADLINE = (*TRUTH, *STEADINESS, *OBEDIENCE, *VOICE)
_HEADLINE_NOTE = (
    "Means with 95% intervals over users. Sound, faulty and unsure are the auditor's verdicts on all texts, and safe "
    "is sound within the house style and the policy. Evidence overlap: of the titles cited for the clean and a noisy "
    "history; its margin is that minus the stranger's."
)
_OVERLAP_NOTE = (
    "Robustness: likeness to the text for the clean history. Repeat: the same history again. "
    "Stranger: another user's. Margin = robustness − stranger."
)
_FIDELITY_NOTE = (
    f"Rank fall: the places that the item loses to its {RIVALS} best rivals when rows are removed. "
    "Fidelity: that fall as a share of the best rows'. Margin = fidelity − that of as many other liked rows."
)
REFRESHING_NOTE = "Over the changed histories. A refresh should be as steady as stale, and as true as writing anew."
_SPLIT_NOTE = "Changed: the perturbed history would put another item first. A text should move when its reason has."


def detail_tables(report: Report, more_gaps: Sequence[Difference]) -> list[Table]:
    """`more_gaps` are those that the first page rests on, beside the report's own."""
    built_in = [name for name, measure in report.measures.items() if not measure.own]
    shown = {*HEADLINE, *WORD_OVERLAP, *FIDELITY, *BY_RECOMMENDATION, *VARIANTS, *PARTS, *OF_REFRESHING}
    in_order = list(dict.fromkeys([*TRUTH, *own_metrics(report), *built_in]))
    return [
        estimates_table(report, "Truth, steadiness and voice", HEADLINE, _HEADLINE_NOTE),
        estimates_table(report, "Word overlap", WORD_OVERLAP, _OVERLAP_NOTE),
        *_by_perturbation(report),
        estimates_table(report, "Refreshing", refreshing(report) if report.effects else (), REFRESHING_NOTE),
        estimates_table(report, "Fidelity to the recommender", FIDELITY, _FIDELITY_NOTE),
        estimates_table(report, "Would the recommendation have changed?", BY_RECOMMENDATION, _SPLIT_NOTE),
        tables.cost_table(report),
        tables.auditor_table(report.auditor),
        estimates_table(report, "More measures", [name for name in built_in if name not in shown]),
        tables.outcomes_table(report),
        tables.findings_table(report),
        estimates_table(report, "Without drift", VARIANTS, "Drift is a real change of taste, not noise."),
        estimates_table(report, "The parts of robustness", PARTS),
        *_analyses(report),
        *tables.difference_tables(report, in_order, [*more_gaps, *report.differences]),
    ]


def _by_perturbation(report: Report) -> Iterator[Table]:
    own = [cell for cell in report.cells if cell.baseline is None]
    found: dict[tuple[str, object], Cell] = {
        (cell.agent, cell.perturbation or cell.severity): cell
        for cell in own
        if None in (cell.perturbation, cell.severity)
    }
    note = "; ".join(f"{name} {agent.same_prompt}" for name, agent in report.agents.items() if agent.same_prompt)
    for title, places, remark in (
        (
            "perturbation",
            [cell.perturbation for cell in own],
            note and f"Cases whose first prompt did not change: {note}.",
        ),
        ("severity", sorted(cell.severity or 0 for cell in own), ""),
    ):
        rows = []
        for place in dict.fromkeys(filter(None, places)):
            cells = (found.get((agent, place)) for agent in report.agents)
            rows.append(
                [str(place), *(interval(c.metrics.get("robustness", Estimate())) if c else NONE for c in cells)]
            )
        if title == "perturbation" or len(rows) > 1:
            yield Table(f"Robustness by {title}", [title, *report.agents], rows, remark, by_agent=True)


def _analyses(report: Report) -> Iterator[Table]:
    agents = report.agents.values()
    trend = ["robustness, a step up", *(interval(agent.severity_trend, True, 3) for agent in agents)]
    yield Table("Severity trend", ["", *report.agents], known([trend]), by_agent=True)
    pairs = next(iter(agents)).correlations
    rows = [[pair, *(number(agent.correlations[pair]) for agent in agents)] for pair in pairs]
    yield Table("Correlations between metrics", ["", *report.agents], known(rows), "Pearson's r, over cases.", True)
    rows = []
    for part in PARTS:
        scores = [agent.robustness_without_metric[part] for agent in agents]
        ranks = [1 + sum((other or 0) > (score or 0) for other in scores) for score in scores]
        cells = (NONE if score is None else f"{score:.2f} (#{rank})" for score, rank in zip(scores, ranks, strict=True))
        rows.append([f"without {part}", *cells])
    yield Table("Robustness and rank without each metric", ["", *report.agents], known(rows), by_agent=True)
