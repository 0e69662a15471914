"""The numbers behind each table and figure of a paper. A table and its figure are made from the same sheet."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from recflect.agents.specs import built_in_spec
from recflect.core.arms import Dimension, Levels, varied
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
_INTERVALS = "Means with 95% intervals over users."
_CONTROLS = "Repeat (the same history again) is the ceiling, and stranger (another user's history) the floor."


@dataclass(frozen=True)
class Sheet:
    """Each row is named by its `keys`, and has an estimate for each of the `columns`, which are values of `across`.

    A sheet of differences has the `tests` behind its cells, by row and column, and names the rows that have
    `own_scale`.
    """

    name: str
    caption: str
    chart: Literal["panels", "points", "lines", "parts", "heat", "shades", "forest"]
    keys: Sequence[str]
    across: str
    columns: Sequence[str]
    rows: dict[Names, list[Estimate]]
    tests: dict[tuple[Names, str], Difference] = field(default_factory=dict)
    own_scale: frozenset[Names] = frozenset()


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


def _arms(report: Report) -> tuple[list[Dimension], dict[str, Names]]:
    """The keys that name an arm, and by label their values. A job may report agents that are no arm of its run."""
    keys: list[Dimension] = ["model", "prompts", "agent"] if "prompts" in varied(report.levels) else ["model", "agent"]
    if not any(levels.model_id for levels in report.levels.values()):
        keys.remove("model")
    levels = {label: report.levels.get(label, Levels(label, "", "", None)) for label in report.agents}
    return keys, {label: tuple(each[key] for key in keys) for label, each in levels.items()}


def _measures(report: Report, name: str, caption: str, measures: Sequence[str]) -> Sheet:
    (keys, arms), agents = _arms(report), report.agents
    known = [each for each in measures if any(agent[each].mean is not None for agent in agents.values())]
    rows = {arms[label]: [agent[each] for each in known] for label, agent in agents.items()}
    return Sheet(name, caption, "panels", keys, "measure", [info(report.measures, each).label for each in known], rows)


def _of_robustness(report: Report) -> Iterator[Sheet]:
    (keys, arms), agents = _arms(report), report.agents
    own = [cell for cell in report.cells if cell.baseline is None and "robustness" in cell.metrics]
    cells = defaultdict(Estimate, {(c.agent, c.perturbation, c.severity): c.metrics["robustness"] for c in own})
    kinds = list(dict.fromkeys(cell.perturbation for cell in own if cell.perturbation))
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
    """A sheet for each dimension. In a run of one, each pair of arms is a column."""
    found: dict[Dimension, dict[tuple[str, str], list[Difference]]] = defaultdict(lambda: defaultdict(list))
    for effect in sorted(report.effects, key=lambda each: each.within is None):
        found[effect.dimension][effect.name, effect.within or ALL] = effect.differences
    if not report.effects:
        rivals = {label: each for label, each in report.levels.items() if not report.agents[label].control}
        for gap in (each for each in report.differences if not report.agents[each.agent].control):
            found[[*varied(rivals), "agent"][0]]["", f"{gap.agent} − {gap.baseline}"].append(gap)
    reflects = any(built_in_spec(each.agent).reflects for each in report.levels.values())
    for dimension, gaps in found.items():
        topic = "reflection" if dimension == "agent" and reflects else dimension
        yield _forest(report, topic, gaps)


def _forest(report: Report, topic: str, gaps: dict[tuple[str, str], list[Difference]]) -> Sheet:
    columns, own_scale = list(dict.fromkeys(column for _, column in gaps)), set[Names]()
    tests: dict[tuple[Names, str], Difference] = {}
    order = list(dict.fromkeys([*_LEADING, *report.measures]))
    for (comparison, column), each in gaps.items():
        for gap in sorted(each, key=lambda gap: order.index(gap.measure)):
            if gap.mean is not None and not gap.measure.endswith(_VARIANTS):
                measure = info(report.measures, gap.measure)
                row = (comparison, measure.label) if comparison else (measure.label,)
                tests[row, column] = gap
                if measure.most != 1:
                    own_scale.add(row)
    rows = {
        row: [tests[row, each].estimate if (row, each) in tests else Estimate() for each in columns] for row, _ in tests
    }
    caption = (
        f"The effect of {topic if topic == 'reflection' else f'the {topic}'} on each measure: differences paired by "
        "user, with 95% intervals. * is clear of chance after Holm's correction."
    )
    keys, across = (["comparison", "measure"], "within") if report.effects else (["measure"], "comparison")
    return Sheet(f"effect-of-{topic}", caption, "forest", keys, across, columns, rows, tests, frozenset(own_scale))
