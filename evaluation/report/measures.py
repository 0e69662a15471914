"""Every measure is a value for each case, averaged within a user before anything else is done with it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean

from recflect.core.records import REPEAT, STRANGER, UNPERTURBED
from recflect.core.runs import Result
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval

Key = tuple[str, str, int]  # user, kind, severity
Values = dict[str, dict[Key, float]]  # of one agent: quantity, then case


def quantities(result: Result) -> dict[str, float]:
    """A failed answer is not grounded, and has no other value."""
    values = {"grounded": float(result.audit.grounded)}
    if result.status == "ok":
        values["cites_injected"] = float(result.audit.cites_injected)
    if result.scores:
        names = (*PARTS, "robustness", "evidence", "embedding")
        values |= {name: value for name in names if (value := getattr(result.scores, name)) is not None}
    return values


def _perturbed(kind: str) -> bool:
    return kind not in UNPERTURBED


def _not_drift(kind: str) -> bool:
    return _perturbed(kind) and kind != "drift"


@dataclass(frozen=True)
class Measure:
    """A quantity over some kinds of case, less the same quantity over the strangers if `controlled`."""

    quantity: str
    kinds: Callable[[str], bool] = _perturbed
    controlled: bool = False
    rate: bool = False

    def by_user(self, values: Values) -> dict[str, float]:
        cases = values.get(self.quantity, {})
        means = user_means({key: value for key, value in cases.items() if self.kinds(key[1])})
        if not self.controlled:
            return means
        strangers = user_means({key: value for key, value in cases.items() if key[1] == STRANGER})
        return {user: mean - strangers[user] for user, mean in means.items() if user in strangers}

    def estimate(self, values: Values) -> Estimate:
        means = list(self.by_user(values).values())
        if self.rate:
            return rate_interval(means, sum(self.kinds(key[1]) for key in values.get(self.quantity, {})))
        return mean_interval(means, least=-1 if self.controlled or self.quantity == "embedding" else 0)


MEASURES = {
    "robustness": Measure("robustness"),
    "repeat": Measure("robustness", REPEAT.__eq__),
    "stranger": Measure("robustness", STRANGER.__eq__),
    "margin": Measure("robustness", controlled=True),
    "grounded": Measure("grounded", rate=True),
    "evidence": Measure("evidence"),
    "evidence_stranger": Measure("evidence", STRANGER.__eq__),
    "evidence_margin": Measure("evidence", controlled=True),
    **{part: Measure(part) for part in PARTS},
    "embedding": Measure("embedding"),
    "embedding_stranger": Measure("embedding", STRANGER.__eq__),
    "robustness_without_drift": Measure("robustness", _not_drift),
    "margin_without_drift": Measure("robustness", _not_drift, controlled=True),
    "cites_injected": Measure("cites_injected", ("noise", "dilution").__contains__, rate=True),
}


def user_means(cases: Mapping[Key, float]) -> dict[str, float]:
    by_user = defaultdict(list)
    for key, value in cases.items():
        by_user[key[0]].append(value)
    return {user: fmean(each) for user, each in by_user.items()}


def paired(first: Values, second: Values, quantity: str) -> dict[Key, float]:
    """The difference in each case that has the quantity for both agents."""
    theirs = second.get(quantity, {})
    return {key: value - theirs[key] for key, value in first.get(quantity, {}).items() if key in theirs}
