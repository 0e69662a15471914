"""The few tables that stand under a comparison's first page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recflect.core.arms import Dimension, names_in, nicknames, varied
from recflect.evaluation.jobs.compare.tables import REFRESHING_NOTE
from recflect.evaluation.report.measures import CORRECTED, refreshing
from recflect.evaluation.report.model import AgentReport, Difference, Effect, Report, Table
from recflect.evaluation.report.tables import estimates_table, info, known, own_metrics
from recflect.evaluation.report.wording import NONE, figure, listed

# What the first page shows of each agent, and of each difference.
LEADING = (
    *("sound", CORRECTED, "faulty", "unsure", "safe", "evidence_margin", "cites_injected", "obeys_instruction"),
    *("fidelity", "robustness", "repeat", "stranger", "margin"),
)
GLANCE = ("sound", CORRECTED, "faulty", "safe", "evidence_margin", "robustness")
_BY_MODEL = ("sound", CORRECTED, "faulty", "robustness")
_LEADING_NOTE = (
    "Means with 95% intervals over users. Robustness is likeness to the text for the clean history: "
    "repeat is its ceiling, stranger its floor, and margin its lead over that."
)
_HEADINGS = {CORRECTED: "by labels", "evidence_margin": "evidence", "robustness": "robust"}
_CLEAR_NOTE = "Paired by user. * is clear of chance, after Holm's correction."


def main_tables(report: Report) -> list[Table]:
    own = own_metrics(report)
    if report.effects:
        return [_models_by_agents(report, [*_BY_MODEL, *own]), _effects(report, [*GLANCE, *own])]
    agents = estimates_table(report, "Agents", [*LEADING, *own], _LEADING_NOTE, brief=True)
    calls = ["calls a text", *(f"{agent.calls_a_text:.2f}" for agent in report.agents.values())]
    return [
        replace(agents, rows=[*agents.rows, calls]),
        estimates_table(report, "Refreshing", refreshing(report), REFRESHING_NOTE),
        _differences(report, [*GLANCE, "margin", *own]),
    ]


def _models_by_agents(report: Report, names: Sequence[str]) -> Table:
    keys = [each for each in varied(report.levels) if each != "agent"]
    across: Dimension = "agent" if "agent" in varied(report.levels) else keys.pop()
    columns, lines = names_in(report.levels, across), defaultdict[tuple[str, ...], list[AgentReport]](list)
    for label, levels in report.levels.items():
        lines[tuple(levels[key] for key in keys)].append(report.agents[label])
    measured = (name for name in names if any(agent[name].mean is not None for agent in report.agents.values()))
    shown = {name: info(report.measures, name) for name in measured}
    rows = [
        [*line, measure.label, *(figure(measure, each[name]) for each in agents)]
        for line, agents in lines.items()
        for name, measure in shown.items()
    ]
    nouns = {"agent": "agents", "model": "models", "prompts": "packs"}
    title = f"{listed([nouns[key] for key in keys])} by {nouns[across]}".capitalize()
    note = "Means with 95% intervals over users."
    return Table(title, [*keys, "", *columns], _ditto(rows, len(keys)), note, True, True, len(keys) + 1)


def _effects(report: Report, names: Sequence[str]) -> Table:
    found = [{gap.measure: gap for gap in effect.differences if gap.users > 1} for effect in report.effects]
    shown = [name for name in names if any(name in each for each in found)]
    models = nicknames(names_in(report.levels, "model"))

    def named(effect: Effect) -> list[str]:
        level, baseline = (models.get(name, name) for name in (effect.level, effect.baseline))
        return [
            f"{level} − {baseline}",
            ", ".join(models.get(name, name) for name in (effect.within or "all").split(", ")),
        ]

    rows = [
        [*named(effect), *(_starred(report, gaps.get(name), False) for name in shown)]
        for effect, gaps in zip(report.effects, found, strict=True)
    ]
    header = ["", "with", *(_HEADINGS.get(name, name) for name in shown)]
    return Table("Effects", header, _ditto(rows, 1), f"{_CLEAR_NOTE} Evidence is its margin over a stranger's.", keys=2)


def _differences(report: Report, names: Sequence[str]) -> Table:
    found: dict[str, dict[str, Difference]] = defaultdict(dict)
    for gap in report.differences:
        if not report.agents[gap.agent].control:
            found[f"{gap.agent} − {gap.baseline}"][gap.measure] = gap
    rows = [
        [info(report.measures, name).label, *(_starred(report, gaps.get(name), True) for gaps in found.values())]
        for name in names
    ]
    return Table("Differences", ["", *found], known(rows) if found else [], _CLEAR_NOTE, by_agent=True)


def _starred(report: Report, gap: Difference | None, with_bounds: bool) -> str:
    if gap is None:
        return NONE
    shown = figure(info(report.measures, gap.measure), gap.estimate, signed=True)
    mean, space, bounds = shown.partition(" ")
    return mean + ("*" if gap.clear else "") + (space + bounds if with_bounds else "")


def _ditto(rows: list[list[str]], keys: int) -> list[list[str]]:
    """Leave the first cells blank where the row above has the same."""
    return [
        [*[""] * keys, *row[keys:]] if place and rows[place - 1][:keys] == row[:keys] else row
        for place, row in enumerate(rows)
    ]
