"""Figures by perturbation and severity, for each agent and each difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from recflect.core.records import STRANGER, UNPERTURBED
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.report.measures import MEASURES, Values, paired
from recflect.evaluation.report.model import Cell
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import paired_test

GRID_METRICS = ("robustness", "margin", "grounded", "evidence", *PARTS, "embedding")

Place = tuple[str | None, int | None]


def cells(
    perturbations: Sequence[str], agent: str, values: Values, baseline: str | None = None, theirs: Values | None = None
) -> Iterator[Cell]:
    wanted = {MEASURES[metric].quantity for metric in GRID_METRICS}
    values = {name: values.get(name, {}) if theirs is None else paired(values, theirs, name) for name in wanted}
    strangers = {key: value for key, value in values["robustness"].items() if key[1] == STRANGER}
    groups: dict[Place, Values] = defaultdict(lambda: defaultdict(dict))
    for name, cases in values.items():
        for key, value in cases.items():
            _, kind, severity = key
            if kind not in UNPERTURBED:
                for place in ((kind, severity), (kind, None), (None, severity)):
                    groups[place][name][key] = value
    order = [*perturbations, None]
    for perturbation, level in sorted(groups, key=lambda place: (order.index(place[0]), place[1] or 6)):
        group = groups[perturbation, level]
        group["robustness"] |= strangers
        metrics = {metric: _estimate(metric, group, theirs is not None) for metric in GRID_METRICS}
        known = {metric: estimate for metric, estimate in metrics.items() if estimate.mean is not None}
        yield Cell(agent, baseline, perturbation, level, len(group["grounded"]), known)


def _estimate(metric: str, values: Values, is_difference: bool) -> Estimate:
    measure = MEASURES[metric]
    if is_difference:
        return paired_test(list(measure.by_user(values).values()), measure.rate)[0]
    return measure.estimate(values)
