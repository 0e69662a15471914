"""A run's setting in a line, and one pair's differences in a sentence."""

from collections.abc import Iterable, Mapping

from recflect.evaluation.report.measures import CORRECTED, MEASURES
from recflect.evaluation.report.model import Difference, MeasureInfo
from recflect.evaluation.report.tally import RunValues
from recflect.evaluation.report.wording import digits_for, listed, number
from recflect.evaluation.statistics.estimate import FEWEST_USERS

# The built-in measures that a sentence names, and what it calls them. A job's own and the user's follow.
NAMED = {
    "sound": "sound texts",
    "faulty": "faulty texts",
    "safe": "safe texts",
    "evidence_margin": "evidence margin",
    "fidelity": "fidelity",
    "obeys_instruction": "instructions obeyed",
    "margin": "margin",
    "robustness": "robustness",
}
_TOO_FEW = "too few users for a verdict on"


def setting(values: RunValues) -> str:
    """The data, the models and the sampling, with any part of a request that the server did not take."""
    settings = values.run.settings
    refused = {part for tally in values.tallies.values() for cost in tally.costs for part in cost.refused}
    sampling = ["the server's own temperature" if "temperature" in refused else f"temperature {settings.temperature:g}"]
    sampling += [f"no {part}" for part in sorted(refused) if part != "temperature"]
    models = settings.model_names if settings.needs_model else "your own agents"
    return f"{values.run.data} · {models} · {', '.join(sampling)}"


def headline(gaps: Iterable[Difference]) -> list[Difference]:
    """Of one pair's differences, those that its sentence names, in order."""
    found = {each.measure: each for each in gaps}
    others = [name for name in found if name not in MEASURES and name != CORRECTED]
    return [found[name] for name in (*NAMED, *others) if name in found]


def findings(gaps: Iterable[Difference], measures: Mapping[str, MeasureInfo]) -> str:
    groups: dict[str, list[str]] = {
        start: [] for start in ("ahead on", "behind on", "higher on", "lower on", "no clear difference in", _TOO_FEW)
    }
    for gap in headline(gaps):
        measure = measures[gap.measure]
        name = NAMED.get(gap.measure, measure.label)
        if gap.clear:
            digits = digits_for(gap.estimate) if measure.own else 2
            groups[direction(gap, measure)].append(f"{name} ({number(gap.mean, True, digits)})")
        else:
            groups[_TOO_FEW if gap.users < FEWEST_USERS else "no clear difference in"].append(name)
    return "; ".join(f"{start} {listed(names)}" for start, names in groups.items() if names) + "."


def direction(gap: Difference, measure: MeasureInfo) -> str:
    higher = (gap.mean or 0) > 0
    if measure.better is None:
        return "higher on" if higher else "lower on"
    return "ahead on" if higher == (measure.better == "higher") else "behind on"
