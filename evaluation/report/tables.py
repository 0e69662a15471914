"""A report as tables of plain strings. The terminal, Markdown, HTML and the TUI all show these."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.model import AgentReport, Cell, Difference, Report
from recflect.evaluation.statistics.estimate import Estimate

NONE = "–"
LABELS = {
    "evidence": "evidence overlap",
    "evidence_stranger": "evidence, stranger",
    "evidence_margin": "evidence margin",
    "embedding_stranger": "embedding, stranger",
    "robustness_without_drift": "robustness, no drift",
    "margin_without_drift": "margin, no drift",
    "robustness_failures_as_zero": "robustness, failed = 0",
    "cites_injected": "cites an injected row",
    "follows_drift": "follows strong drift",
    "sameness": "alike across users",
}
HEADLINE = ("robustness", "repeat", "stranger", "margin", "grounded", "evidence", "evidence_stranger")
UNSEEN = ("cites_injected", "follows_drift", "evidence_margin", "embedding", "embedding_stranger", "sameness")
VARIANTS = ("robustness_without_drift", "margin_without_drift", "robustness_failures_as_zero")


@dataclass(frozen=True)
class Table:
    """In a `by_agent` table the columns after the first are agents, and may be divided to fit a screen."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    by_agent: bool = False


def number(value: float | None, signed: bool = False, digits: int = 2) -> str:
    return NONE if value is None else f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def interval(estimate: Estimate, signed: bool = False, digits: int = 2) -> str:
    mean, low, high = (number(value, signed, digits) for value in (estimate.mean, estimate.low, estimate.high))
    return mean if estimate.low is None else f"{mean} [{low}, {high}]"


def main_tables(report: Report) -> list[Table]:
    tables = (headline(report), *differences(report, ("robustness", "margin", "grounded", "evidence")), cost(report))
    return [table for table in tables if table.rows]


def detail_tables(report: Report) -> list[Table]:
    tables = (
        *by_perturbation(report),
        _estimates(
            report, "What the critic never sees", UNSEEN, "Injected rows are counted in noise and dilution cases."
        ),
        _outcomes(report),
        _findings(report),
        _estimates(report, "Without drift, and with failures", VARIANTS, "Drift is a real change of taste, not noise."),
        *differences(report, ("evidence_margin", *VARIANTS, "cites_injected", "embedding"), "More differences"),
        _estimates(report, "The four metrics", PARTS),
        *_analyses(report),
    )
    return [table for table in tables if table.rows]


def headline(report: Report) -> Table:
    note = (
        "Means with 95% intervals over users. Robustness: likeness to the text for the clean history. "
        "Repeat: the same history again. Stranger: another user's. Margin = robustness − stranger. "
        "Grounded: passes the check."
    )
    return _estimates(report, "Agents", HEADLINE, note)


def differences(report: Report, metrics: Iterable[str], title: str = "Differences") -> Iterator[Table]:
    chosen = [each for each in report.differences if each.metric in metrics]
    for (agent, baseline), group in groupby(chosen, lambda each: (each.agent, each.baseline)):
        each_metric = list(group)
        table = [[LABELS.get(each.metric, each.metric), *difference_cells(each)] for each in each_metric]
        header = ["metric", "paired by user", "p (Holm)", "users", "failed = 0"]
        columns = 5 if report.agents[agent].failed or report.agents[baseline].failed else 4
        yield Table(f"{title}: {agent} − {baseline}", header[:columns], [row[:columns] for row in table])


def difference_cells(each: Difference) -> list[str]:
    p = NONE if each.p_holm is None else "<0.001" if each.p_holm < 0.001 else f"{each.p_holm:.3f}"
    return [interval(each.estimate, signed=True), p, str(each.users), number(each.failures_as_zero, signed=True)]


def cost(report: Report) -> Table:
    def tokens(count: int | None) -> str:
        return "unknown" if count is None else f"{count:,}"

    rows: dict[str, Callable[[AgentReport], str]] = {
        "scored / failed": lambda agent: f"{agent.scored:,} / {agent.failed:,}",
        "calls (a case)": lambda agent: f"{agent.calls:,} ({agent.calls / (agent.traces or 1):.2f})",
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
    return Table("Faults in final texts", ["", *report.agents], rows, by_agent=True)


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
    rows = [[LABELS.get(name, name), *(interval(getattr(agent, name)) for agent in agents)] for name in names]
    return Table(title, ["", *report.agents], _known(rows), note, by_agent=True)


def _by_agent(report: Report, title: str, rows: dict[str, Callable[[AgentReport], str]], note: str) -> Table:
    table = [[name, *map(cell, report.agents.values())] for name, cell in rows.items()]
    return Table(title, ["", *report.agents], table, note, by_agent=True)


def _known(rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if set(row[1:]) != {NONE}]
