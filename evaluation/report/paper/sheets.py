"""The numbers behind each table and figure of a paper. A table and its figure are made from the same sheet."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from recflect.agents.specs import without_reflection
from recflect.core.arms import Dimension, Levels, differing, varied
from recflect.core.records import REPEAT, STRANGER
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.measures import CORRECTED, MEASURES, refreshing
from recflect.evaluation.report.model import Difference, Report
from recflect.evaluation.report.tables import info
from recflect.evaluation.statistics.estimate import Estimate

Names = tuple[str, ...]
ALL, PERTURBED = "all", "perturbed"
_LEADING = ("sound", CORRECTED, "faulty", "safe", "evidence_margin", "robustness", "kept")
_VARIANTS = ("_without_drift", "_if_unchanged")
_INTERVALS = "Means with 95% intervals over users; a mean of one user has none."
_CONTROLS = "Repeat (the same history again) is the ceiling, and stranger (another user's history) the floor."


@dataclass(frozen=True)
class Sheet:
    """Each row is named by its `keys`, and has an estimate for each of the `columns`, which are values of `across`.

    A sheet of differences has the `tests` behind its cells, by row and column. The measures that have their
    `own_scale` need not run from 0 to 1.
    """

    name: str
    caption: str
    chart: Literal["panels", "points", "lines", "parts", "heat", "shades", "forest"]
    keys: Sequence[str]
    across: str
    columns: Sequence[str]
    rows: dict[Names, list[Estimate]]
    tests: dict[tuple[Names, str], Difference] = field(default_factory=dict)
    own_scale: frozenset[str] = frozenset()


def sheets_of(report: Report) -> list[Sheet]:
    """Those that the run has figures for."""
    if not report.agents:
        return []
    names = [name for name in report.measures if name not in MEASURES or "robustness" not in report.measures]
    leading = [*_LEADING, *names] if "robustness" in report.measures else [*names, CORRECTED]
    of_refreshing = f"Steady, true and cheap? Over the changed histories. {_INTERVALS}"
    found = [
        _measures(report, "measures", f"The main measures. {_INTERVALS}", leading),
        *_effects(report),
        _measures(
            report,
            "refreshing",
            of_refreshing,
            refreshing(report),
        ),
        *(_of_robustness(report) if report.cells else ()),
    ]
    return [sheet for sheet in found if any(each.mean is not None for row in sheet.rows.values() for each in row)]


def _levels(report: Report, label: str) -> Levels:
    """A job may report agents that are no arm of its run."""
    return report.levels.get(label, Levels(label, "", "", None))


def _arms(report: Report) -> tuple[list[Dimension], dict[str, Names]]:
    """The keys that name an arm, and by label their values."""
    dimensions, levels = varied(report.levels), {label: _levels(report, label) for label in report.agents}
    keys: list[Dimension] = ["model", "prompts", "agent"] if "prompts" in dimensions else ["model", "agent"]
    if "model" not in dimensions:
        levels = {label: each if each.model_id else replace(each, model="") for label, each in levels.items()}
        keys = keys if any(each.model for each in levels.values()) else keys[1:]
    return keys, {label: tuple(each[key] for key in keys) for label, each in levels.items()}


def _measures(report: Report, name: str, caption: str, measures: Sequence[str]) -> Sheet:
    (keys, arms), agents = _arms(report), report.agents
    known = [each for each in measures if any(agent[each].mean is not None for agent in agents.values())]
    rows = {arms[label]: [agent[each] for each in known] for label, agent in agents.items()}
    columns = [info(report.measures, each).label for each in known]
    return Sheet(name, caption, "panels", keys, "measure", columns, rows, own_scale=_own_scale(report))


def _own_scale(report: Report) -> frozenset[str]:
    return frozenset(each.label for each in report.measures.values() if each.most != 1)


def _of_robustness(report: Report) -> Iterator[Sheet]:
    (keys, arms), agents = _arms(report), report.agents
    own = [cell for cell in report.cells if cell.baseline is None and "robustness" in cell.metrics]
    cells = defaultdict(Estimate, {(c.agent, c.perturbation, c.severity): c.metrics["robustness"] for c in own})
    kinds = list(dict.fromkeys(cell.perturbation for cell in report.cells if cell.perturbation))
    severities = sorted({cell.severity for cell in own if cell.severity})

    def between_controls(label: str, row: Iterator[Estimate]) -> list[Estimate]:
        return [agents[label].repeat, *row, agents[label].stranger]

    def by_arm(row: Callable[[str], Iterator[Estimate]]) -> dict[Names, list[Estimate]]:
        return {arms[label]: between_controls(label, row(label)) for label in agents}

    notes, levels = f"{_INTERVALS} {_CONTROLS}", [REPEAT, *map(str, severities), STRANGER]
    rows = by_arm(lambda label: (cells[label, kind, None] for kind in kinds))
    caption = f"Robustness under each perturbation. {notes}"
    yield Sheet("robustness-by-perturbation", caption, "points", keys, "perturbation", [REPEAT, *kinds, STRANGER], rows)

    rows = by_arm(lambda label: (cells[label, None, each] for each in severities))
    yield Sheet(
        "robustness-by-severity", f"Robustness against severity. {notes}", "lines", keys, "severity", levels, rows
    )

    rows = {}
    for label, agent in agents.items():
        rows[*arms[label], PERTURBED] = [agent[part] for part in PARTS]
        rows |= {(*arms[label], kind): list(parts.values()) for kind, parts in agent.parts_in_controls.items()}
    yield Sheet(
        "robustness-by-part", f"The four parts of robustness. {notes}", "parts", [*keys, "history"], "part", PARTS, rows
    )

    rows = {
        (*arms[label], kind): between_controls(label, (cells[label, kind, each] for each in severities))
        for label in agents
        for kind in kinds
    }
    caption = f"Robustness by perturbation and severity. {notes}"
    yield Sheet("heat-map", caption, "heat", [*keys, "perturbation"], "severity", levels, rows)

    rows = {arms[label]: list(map(Estimate, agent.correlations.values())) for label, agent in agents.items()}
    caption = "Pearson's r between the parts of robustness. It is over cases, so it has no interval over users."
    yield Sheet("correlations", caption, "shades", keys, "parts", list(next(iter(agents.values())).correlations), rows)


def _effects(report: Report) -> Iterator[Sheet]:
    """A sheet for each dimension, with reflection apart from other changes of agent.

    Where the report has no effects, each pair of arms is a column.
    """
    found: dict[str, dict[tuple[str, str], list[Difference]]] = defaultdict(lambda: defaultdict(list))
    for effect in sorted(report.effects, key=lambda each: each.within is None):
        topic = _topic(effect.dimension, effect.level, effect.baseline)
        found[topic][effect.name, effect.within or ALL] = effect.differences
    for gap in () if report.effects else report.differences:
        own, other = _levels(report, gap.agent), _levels(report, gap.baseline)
        if not report.agents[gap.agent].control:
            found[_topic(differing(own, other), own.agent, other.agent)]["", f"{gap.agent} − {gap.baseline}"].append(
                gap
            )
    return (_forest(report, topic, gaps) for topic, gaps in found.items())


def _topic(dimension: Dimension, level: str, baseline: str) -> str:
    return "reflection" if dimension == "agent" and without_reflection(level) == baseline else dimension


def _forest(report: Report, topic: str, gaps: dict[tuple[str, str], list[Difference]]) -> Sheet:
    columns = list(dict.fromkeys(column for _, column in gaps))
    tests: dict[tuple[Names, str], Difference] = {}
    order = list(dict.fromkeys([*_LEADING, *report.measures]))
    for (comparison, column), each in gaps.items():
        for gap in sorted(each, key=lambda gap: order.index(gap.measure)):
            if gap.mean is not None and not gap.measure.endswith(_VARIANTS):
                measure = info(report.measures, gap.measure)
                row = (comparison, measure.label) if comparison else (measure.label,)
                tests[row, column] = gap
    rows = {
        row: [tests[row, each].estimate if (row, each) in tests else Estimate() for each in columns] for row, _ in tests
    }
    caption = (
        f"The effect of {topic if topic == 'reflection' else f'the {topic}'} on each measure: differences paired by "
        "user, with 95% intervals. * is clear of chance after Holm's correction."
    )
    keys, across = (["comparison", "measure"], "within") if report.effects else (["measure"], "comparison")
    return Sheet(f"effect-of-{topic}", caption, "forest", keys, across, columns, rows, tests, _own_scale(report))
