"""Figures by perturbation and severity, for each agent and each difference."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from recflect.core.records import STRANGER, UNPERTURBED
from recflect.evaluation.report.estimates import estimate
from recflect.evaluation.report.measures import Measure, Values, paired
from recflect.evaluation.report.model import Cell
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.paired import paired_test

Place = tuple[str | None, int | None]


def cells(
    perturbations: Sequence[str],
    measures: Mapping[str, Measure],
    agent: str,
    values: Values,
    baseline: str | None = None,
    theirs: Values | None = None,
) -> Iterator[Cell]:
    mapped = {name: measure for name, measure in measures.items() if measure.metric.mapped}
    wanted = {measure.metric.name for measure in mapped.values()}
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
        figures = {name: _estimate(measure, group, theirs is not None) for name, measure in mapped.items()}
        known = {name: figure for name, figure in figures.items() if figure.mean is not None}
        yield Cell(agent, baseline, perturbation, level, len(group["safe"]), known)


def _estimate(measure: Measure, values: Values, is_difference: bool) -> Estimate:
    if is_difference:
        return paired_test(list(measure.by_user(values).values()), measure.metric.rate, measure.span)[0]
    return estimate(measure, values)
