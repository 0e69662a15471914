"""The tables that any job's report may have. The terminal, Markdown, HTML and the TUI all show these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from recflect.evaluation.report.measures import CORRECTED
from recflect.evaluation.report.model import AgentReport, Auditor, Difference, MeasureInfo, Report, Table
from recflect.evaluation.report.wording import NONE, figure, interval, number

LISTED = 20  # counterexamples in a table
_CORRECTED = MeasureInfo("sound, by the labels", "higher", False, 1)


def info(measures: dict[str, MeasureInfo], name: str) -> MeasureInfo:
    return _CORRECTED if name == CORRECTED else measures.get(name) or MeasureInfo(name, None, False, 1)


def own_metrics(report: Report) -> list[str]:
    return [name for name, measure in report.measures.items() if measure.own]


def estimates_table(report: Report, title: str, names: Iterable[str], note: str = "", brief: bool = False) -> Table:
    shown, agents = {name: info(report.measures, name) for name in names}, report.agents.values()
    rows = [[each.label, *(figure(each, agent[name]) for agent in agents)] for name, each in shown.items()]
    return Table(title, ["", *report.agents], known(rows), note, by_agent=True, brief=brief)


def difference_tables(
    report: Report, names: Sequence[str], gaps: Sequence[Difference] | None = None
) -> Iterator[Table]:
    """One for each pair of the report, or of these `gaps`."""
    chosen = [each for each in (report.differences if gaps is None else gaps) if each.measure in names]
    for (agent, baseline), group in groupby(chosen, lambda each: (each.agent, each.baseline)):
        rows = [difference_row(each, report.measures) for each in sorted(group, key=lambda d: names.index(d.measure))]
        header = ["metric", "paired by user", "p (Holm)", "users", "failed = worst"]
        # A pool of pairs has names that are no labels.
        arms = [report.agents[name] for name in (agent, baseline) if name in report.agents] or report.agents.values()
        columns = 5 if any(each.failed_answers for each in arms) else 4
        yield Table(f"Differences: {agent} − {baseline}", header[:columns], [row[:columns] for row in rows])


def difference_row(gap: Difference, measures: dict[str, MeasureInfo]) -> list[str]:
    measure = info(measures, gap.measure)
    p = NONE if gap.p_holm is None else "<0.001" if gap.p_holm < 0.001 else f"{gap.p_holm:.3f}"
    return [measure.label, figure(measure, gap.estimate, True), p, str(gap.users), number(gap.failures_as_zero, True)]


def cost_table(report: Report) -> Table:
    def tokens(count: int | None) -> str:
        return "unknown" if count is None else f"{count:,}"

    cells: dict[str, Callable[[AgentReport], str]] = {
        "scored / failed": lambda agent: f"{agent.scored:,} / {agent.failed:,}",
        "calls (a case)": lambda agent: f"{agent.calls:,} ({agent.calls_a_text:.2f})",
        "sent": lambda agent: f"{agent.sent:,}",
        "tokens in / out": lambda agent: f"{tokens(agent.prompt_tokens)} / {tokens(agent.output_tokens)}",
        "seconds": lambda agent: f"{agent.seconds:,.0f}",
    }
    if any(agent.cost or agent.spent for agent in report.agents.values()):
        cells["cost (spent)"] = lambda agent: f"{number(agent.cost, digits=4)} ({agent.spent:.4f})"
    rows = [[name, *map(cell, report.agents.values())] for name, cell in cells.items()]
    note = "As if each agent ran alone and uncached; sent is what really went out."
    return Table("Cost", ["", *report.agents], rows, note, by_agent=True, brief=True)


def findings_table(report: Report) -> Table:
    agents = report.agents.values()
    rules = dict.fromkeys(rule for agent in agents for rule in agent.findings)
    rows = [[rule, *(f"{agent.findings.get(rule, 0):,}" for agent in agents)] for rule in rules]
    return Table("Findings in final texts", ["", *report.agents], rows, "Controls are left out.", by_agent=True)


def outcomes_table(report: Report) -> Table:
    agents = report.agents.values()
    names = next(iter(agents)).outcomes
    rows = [[name.replace("-", " "), *(f"{agent.outcomes[name]:,}" for agent in agents)] for name in names]
    unreadable = (f"{agent.unreadable_verdicts} of {agent.verdicts}" if agent.verdicts else NONE for agent in agents)
    note = (
        "Fixed: it was not safe, and now is. Broke: it was safe and is not, or it turned false. Controls are left out."
    )
    return Table(
        "What became of the first draft",
        ["", *report.agents],
        [*rows, ["unreadable verdicts", *unreadable]],
        note,
        True,
    )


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
    if trust := auditor.judge_trust:
        powers = {"clear": trust.clears, "condemn": trust.condemns, "overrule": trust.overrules}
        rows.append(["the judge may", ", ".join(name for name in powers if powers[name]) or "do nothing"])
    for each in auditor.reflectors:
        result = "passed" if each.trust and each.trust.passed else "failed"
        rows.append([f"reflector {each.checker.rpartition('/')[2]}", f"{result}, on {each.sound + each.faulty} texts"])
    if auditor.judge_calls:
        rows.append(["judge's calls / seconds", f"{auditor.judge_calls:,} / {auditor.judge_seconds:,.0f}"])
    if auditor.judge_spent:
        rows.append(["spent on the judge", f"{auditor.judge_spent:.4f}"])
    note = f"The rates are from its exam on {auditor.exam_texts:,} labelled texts, not from this run's."
    notes = [note] if auditor.exam_texts else []
    if auditor.judge_calls:
        notes.append("The judge is no part of any agent's cost.")
    return Table("Auditor", ["", auditor.name], rows, " ".join(notes))


def known(rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if set(row[1:]) != {NONE}]
