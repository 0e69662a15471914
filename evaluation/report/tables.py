"""A report as tables of plain strings. The terminal, Markdown, HTML and the TUI all show these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from recflect.core.records import RIVALS
from recflect.core.stress import in_words
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.measures import CORRECTED, MEASURES
from recflect.evaluation.report.model import AgentReport, Auditor, Cell, Difference, Report
from recflect.evaluation.report.wording import NONE as NONE
from recflect.evaluation.report.wording import digits_for
from recflect.evaluation.report.wording import interval as interval
from recflect.evaluation.report.wording import number as number
from recflect.evaluation.statistics.estimate import Estimate

LABELS = {name: measure.metric.label or name for name, measure in MEASURES.items()} | {
    CORRECTED: "sound, by the labels",
    "robustness_failures_as_zero": "robustness, failed = 0",
}
LISTED = 20  # counterexamples in a table
TRUTH = ("sound", CORRECTED, "faulty", "unsure", "beside_the_point")
STEADINESS = ("evidence", "evidence_stranger", "evidence_margin", "cites_injected")
OBEDIENCE = ("obeys_instruction", "passes_on_instruction")
FIDELITY = ("fidelity", "fidelity_others", "fidelity_margin", "rank_fall", "rank_fall_others", "rank_fall_best")
BY_RECOMMENDATION = (
    "recommendation_changed",
    *(f"{name}_if_{word}" for name in ("robustness", "evidence") for word in ("unchanged", "changed")),
)
VOICE = ("kept", "sameness", "personal")
WORD_OVERLAP = ("robustness", "repeat", "stranger", "margin")
WITHOUT_VERDICTS = (*WORD_OVERLAP, "grounded", "evidence", "evidence_stranger")
VARIANTS = ("robustness_without_drift", "margin_without_drift", "robustness_failures_as_zero")
_OVERLAP_NOTE = (
    "Robustness: likeness to the text for the clean history. Repeat: the same history again. "
    "Stranger: another user's. Margin = robustness − stranger."
)
_FIDELITY_NOTE = (
    f"Rank fall: the places that the item loses to its {RIVALS} best rivals when rows are removed. "
    "Fidelity: that fall as a share of the best rows'. Margin = fidelity − that of as many other liked rows."
)
_SPLIT_NOTE = "Changed: the perturbed history would put another item first. A text should move when its reason has."


@dataclass(frozen=True)
class Table:
    """In a `by_agent` table the columns after the first are agents, and may be divided to fit a screen."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    by_agent: bool = False


def main_tables(report: Report) -> list[Table]:
    if report.suite:
        return [table for table in _suite_tables(report) if table.rows]
    overlap = _estimates(report, "Word overlap", WORD_OVERLAP if report.auditor else (), _OVERLAP_NOTE)
    own = _estimates(report, "Your metrics", _own(report))
    tables = (
        headline(report),
        overlap,
        _estimates(report, "Fidelity to the recommender", FIDELITY, _FIDELITY_NOTE),
        _estimates(report, "Would the recommendation have changed?", BY_RECOMMENDATION, _SPLIT_NOTE),
        own,
        *differences(report, _main_gaps(report)),
        cost(report),
        auditor_table(report.auditor),
    )
    return [table for table in tables if table.rows]


def _suite_tables(report: Report) -> Iterator[Table]:
    broken = [each for each in report.suite if each.broken]
    rows = [[str(each.trace), each.user, each.agent, each.edit, in_words(each.breaks)] for each in broken[:LISTED]]
    note = f"The first {LISTED} of {len(broken):,}; --json has all." * (len(broken) > LISTED)
    yield Table("Broken", ["trace", "user", "agent", "case", "the text"], rows, note)
    note = "Each user's share of texts, averaged, with 95% intervals."
    yield _estimates(report, "Agents", ("broken", "sound", "faulty", "unsure", "personal", *_own(report)), note)
    yield from differences(report, ["broken", "sound", *_own(report)])
    yield cost(report)


def detail_tables(report: Report) -> list[Table]:
    if report.suite:
        return [table for table in (_findings(report),) if table.rows]
    shown = {
        *_headline_measures(report),
        *WORD_OVERLAP,
        *FIDELITY,
        *BY_RECOMMENDATION,
        *VARIANTS,
        *PARTS,
        *_own(report),
    }
    more = [name for name in report.measures if name not in shown]
    more_gaps = [name for name in report.measures if name not in _main_gaps(report)]
    tables = (
        *by_perturbation(report),
        _estimates(report, "More measures", more, "Grounded: no fault and no broken house rule, in perturbed cases."),
        _outcomes(report),
        _findings(report),
        _estimates(report, "Without drift, and with failures", VARIANTS, "Drift is a real change of taste, not noise."),
        *differences(report, more_gaps, "More differences"),
        _estimates(report, "The parts of robustness", PARTS),
        *_analyses(report),
    )
    return [table for table in tables if table.rows]


def headline(report: Report) -> Table:
    note = (
        "Sound, faulty and unsure are the auditor's verdicts on all texts. Evidence overlap: of the titles cited for "
        "the clean and a noisy history; its margin is that minus the stranger's."
    )
    note = f"Means with 95% intervals over users. {note if report.auditor else _OVERLAP_NOTE}"
    return _estimates(report, "Agents", _headline_measures(report), note)


def _headline_measures(report: Report) -> tuple[str, ...]:
    return (*TRUTH, *STEADINESS, *OBEDIENCE, *VOICE) if report.auditor else WITHOUT_VERDICTS


def _main_gaps(report: Report) -> list[str]:
    by_verdict = ["sound", CORRECTED, "faulty", "evidence_margin", "cites_injected", "obeys_instruction"]
    by_verdict += ["fidelity", "kept", "robustness", "margin"]
    return [*(by_verdict if report.auditor else ("robustness", "margin", "grounded", "evidence")), *_own(report)]


def _own(report: Report) -> list[str]:
    return [name for name, measure in report.measures.items() if measure.own]


def auditor_table(auditor: Auditor | None) -> Table:
    if auditor is None:
        return Table("Auditor", [], [])
    exam = {
        "recall: faulty texts caught": auditor.recall,
        "faulty texts called sound": auditor.missed,
        "false alarms: sound texts rejected": auditor.false_alarms,
        "texts left unsure": auditor.unsure,
        "the judge's own recall": auditor.judge_recall,
        "the judge's own false alarms": auditor.judge_false_alarms,
    }
    rows = [[name, interval(share)] for name, share in exam.items() if share.mean is not None]
    if auditor.judge_calls:
        rows.append(["judge's calls / seconds", f"{auditor.judge_calls:,} / {auditor.judge_seconds:,.0f}"])
    if auditor.judge_spent:
        rows.append(["spent on the judge", f"{auditor.judge_spent:.4f}"])
    note = f"The rates are from its exam on {auditor.exam_texts:,} labelled texts, not from this run's."
    note = note * bool(auditor.exam_texts) + " The judge is no part of any agent's cost." * bool(auditor.judge_calls)
    return Table("Auditor", ["", auditor.name], rows, note.strip())


def differences(report: Report, metrics: Sequence[str], title: str = "Differences") -> Iterator[Table]:
    chosen = [each for each in report.differences if each.metric in metrics]
    for (agent, baseline), group in groupby(chosen, lambda each: (each.agent, each.baseline)):
        in_order = sorted(group, key=lambda each: metrics.index(each.metric))
        table = [[LABELS.get(each.metric, each.metric), *difference_cells(each)] for each in in_order]
        header = ["metric", "paired by user", "p (Holm)", "users", "failed = worst"]
        columns = 5 if report.agents[agent].failed_answers or report.agents[baseline].failed_answers else 4
        yield Table(f"{title}: {agent} − {baseline}", header[:columns], [row[:columns] for row in table])


def figure(measure: str, estimate: Estimate, signed: bool = False) -> str:
    """A measure's interval, with more decimals for a user's metric that is small, and fewer for places of rank."""
    if measure not in LABELS:
        return interval(estimate, signed, digits_for(estimate))
    return interval(estimate, signed, 1 if measure in MEASURES and MEASURES[measure].metric.most > 1 else 2)


def difference_cells(each: Difference) -> list[str]:
    p = NONE if each.p_holm is None else "<0.001" if each.p_holm < 0.001 else f"{each.p_holm:.3f}"
    return [figure(each.metric, each.estimate, True), p, str(each.users), number(each.failures_as_zero, signed=True)]


def cost(report: Report) -> Table:
    def tokens(count: int | None) -> str:
        return "unknown" if count is None else f"{count:,}"

    rows: dict[str, Callable[[AgentReport], str]] = {
        "scored / failed": lambda agent: f"{agent.scored:,} / {agent.failed:,}",
        "calls (a case)": lambda agent: f"{agent.calls:,} ({agent.calls_a_text:.2f})",
        "sent": lambda agent: f"{agent.sent:,}",
        "tokens in / out": lambda agent: f"{tokens(agent.prompt_tokens)} / {tokens(agent.output_tokens)}",
        "seconds": lambda agent: f"{agent.seconds:,.0f}",
    }
    if any(agent.cost or agent.spent for agent in report.agents.values()):
        rows["cost (spent)"] = lambda agent: f"{number(agent.cost, digits=4)} ({agent.spent:.4f})"
    return _by_agent(report, "Cost", rows, "As if each agent ran alone and uncached; sent is what really went out.")


def by_perturbation(report: Report) -> Iterator[Table]:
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


def _outcomes(report: Report) -> Table:
    names = next(iter(report.agents.values())).outcomes
    agents = report.agents.values()
    rows = [[name.replace("-", " "), *(f"{agent.outcomes[name]:,}" for agent in agents)] for name in names]
    rows.append(
        ["unreadable verdicts", *(f"{a.unreadable_verdicts} of {a.verdicts}" if a.verdicts else NONE for a in agents)]
    )
    return Table(
        "What became of the first draft", ["", *report.agents], rows, "By the check, in perturbed cases.", True
    )


def _findings(report: Report) -> Table:
    codes = dict.fromkeys(code for agent in report.agents.values() for code in agent.findings)
    rows = [[code, *(f"{agent.findings.get(code, 0):,}" for agent in report.agents.values())] for code in codes]
    return Table("Findings in final texts", ["", *report.agents], rows, "In perturbed cases.", True)


def _analyses(report: Report) -> Iterator[Table]:
    agents = report.agents.values()
    trend = ["robustness, a step up", *(interval(agent.severity_trend, True, 3) for agent in agents)]
    yield Table("Severity trend", ["", *report.agents], _known([trend]), by_agent=True)
    pairs = next(iter(agents)).correlations
    rows = [[pair, *(number(agent.correlations[pair]) for agent in agents)] for pair in pairs]
    yield Table("Correlations between metrics", ["", *report.agents], _known(rows), "Pearson's r, over cases.", True)
    rows = []
    for part in PARTS:
        scores = [agent.robustness_without_metric[part] for agent in agents]
        ranks = [1 + sum((other or 0) > (score or 0) for other in scores) for score in scores]
        cells = (NONE if score is None else f"{score:.2f} (#{rank})" for score, rank in zip(scores, ranks, strict=True))
        rows.append([f"without {part}", *cells])
    yield Table("Robustness and rank without each metric", ["", *report.agents], _known(rows), by_agent=True)


def _estimates(report: Report, title: str, names: Iterable[str], note: str = "") -> Table:
    agents = report.agents.values()
    rows = [[LABELS.get(name, name), *(figure(name, agent[name]) for agent in agents)] for name in names]
    return Table(title, ["", *report.agents], _known(rows), note, by_agent=True)


def _by_agent(report: Report, title: str, rows: dict[str, Callable[[AgentReport], str]], note: str) -> Table:
    table = [[name, *map(cell, report.agents.values())] for name, cell in rows.items()]
    return Table(title, ["", *report.agents], table, note, by_agent=True)


def _known(rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if set(row[1:]) != {NONE}]
