"""The measures of a report. Each is a metric's values in some cases, with one value for each user."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from recflect.core.errors import InputError
from recflect.core.records import REPEAT, STRANGER, clean_kind
from recflect.core.registry import short_name
from recflect.core.settings import Settings
from recflect.evaluation.metrics.built_in import METRICS
from recflect.evaluation.metrics.measuring import named
from recflect.evaluation.metrics.policy import policy_metrics
from recflect.evaluation.metrics.registry import Metric, perturbed
from recflect.evaluation.report.model import AgentReport, MeasureInfo, Report

STRONG_DRIFT = 3
# A loss of this share of a measure's range counts even when there are too few users to call it clear.
LARGE_LOSS = 0.1

Key = tuple[str, str, int]  # user, kind, severity
Values = dict[str, dict[Key, float]]  # of one agent: metric, then case


@dataclass(frozen=True)
class Measure:
    """A metric's mean over its cases of `least_severity` and up; minus its mean over the strangers, for a `margin`.

    `set` names the test set that it is of. A `slow` one takes a model to work out, and is left out of a diff.
    Each user counts once, unless it is `by_text`. `doubt` names the measure of the unsure texts that may belong to it.
    """

    metric: Metric
    margin: bool = False
    least_severity: int = 0
    own: bool = False
    set: str | None = None
    slow: bool = False
    by_text: bool = False
    doubt: str = ""

    def chosen(self, values: Values) -> dict[Key, float]:
        cases, wanted = values.get(self.metric.name, {}), self.metric.cases
        return {key: value for key, value in cases.items() if wanted(key[1]) and key[2] >= self.least_severity}

    def by_case(self, values: Values) -> dict[Key, float]:
        chosen = self.chosen(values)
        if not self.margin:
            return chosen
        strangers = self._strangers(values)
        return {key: value - strangers[key[0]] for key, value in chosen.items() if key[0] in strangers}

    def by_user(self, values: Values) -> dict[str, float]:
        if self.by_text:
            return _shares_of_texts(self.chosen(values))
        means = user_means(self.chosen(values))
        if not self.margin:
            return means
        strangers = self._strangers(values)
        return {user: mean - strangers[user] for user, mean in means.items() if user in strangers}

    def _strangers(self, values: Values) -> dict[str, float]:
        return user_means({key: value for key, value in values.get(self.metric.name, {}).items() if key[1] == STRANGER})

    @property
    def least(self) -> float:
        return self.metric.least - self.metric.most if self.margin else self.metric.least

    @property
    def span(self) -> float:
        return self.metric.most - self.metric.least


def _view(metric: str, label: str = "", margin: bool = False, least_severity: int = 0, **changes: Any) -> Measure:
    """Another way to average a metric's values."""
    changes = {"label": label, "mapped": False, **changes}
    return Measure(replace(METRICS[metric], **changes), margin, least_severity)


def _control(metric: str, kind: str, label: str = "") -> Measure:
    return _view(metric, label, cases=kind.__eq__, compared=False, better="higher" if kind == REPEAT else None)


def _not_drift(kind: str) -> bool:
    return perturbed(kind) and kind != "drift"


_STORED = {name: Measure(metric) for name, metric in METRICS.items() if metric.from_result}
MEASURES = {
    **_STORED,
    "faulty": Measure(METRICS["faulty"], doubt="unsure"),
    "faulty_if_changed": Measure(METRICS["faulty_if_changed"], doubt="unsure_if_changed"),
    "unsure_if_changed": _view("unsure", "unsure, history changed", cases=perturbed, compared=False),
    "margin": _view("robustness", "margin", margin=True, mapped=True),
    "evidence_margin": _view("evidence", "evidence margin", margin=True),
    "robustness_without_drift": _view("robustness", "robustness, no drift", cases=_not_drift),
    "margin_without_drift": _view("robustness", "margin, no drift", margin=True, cases=_not_drift),
    "repeat": _control("robustness", REPEAT),
    "stranger": _control("robustness", STRANGER),
    "evidence_stranger": _control("evidence", STRANGER, "evidence, stranger"),
    "embedding_stranger": _control("embedding", STRANGER, "embedding, stranger"),
    "follows_drift": _view(
        "cites_injected", "follows strong drift", False, STRONG_DRIFT, cases="drift".__eq__, compared=False, better=None
    ),
    # A value is of a pair of users, so `Tally` works it out.
    "sameness": Measure(Metric("sameness", None, "alike across users", "lower", 0, 1, mapped=False)),
}
CORRECTED = "sound_corrected"
OF_REFRESHING = ("faulty_if_changed", "calls_if_changed", "unsure_if_changed")
OF_TRUTH = ("sound", "faulty", "unsure", "safe", "failure_rate")
# The columns of the CSV export, beside which the user's metrics stand.
_COLUMNS = (
    "run trace agent user perturbation severity status outcome task generated item text clean_text mark note "
    "agent_name model prompts"
)
_TAKEN = {*MEASURES, *AgentReport.model_fields, *_COLUMNS.split(), "verdict", "cited", "label"}


def refreshing(report: Report) -> tuple[str, ...]:
    """The three measures that a refresh is judged by, if the run has an agent that gets a previous text."""
    return ("robustness", "faulty_if_changed", "calls_if_changed") if "faulty_if_changed" in report.measures else ()


def own_measures(settings: Settings) -> dict[str, Measure]:
    """Those of the policy, and those that --metrics names. No code is imported."""
    own = {short_name(each): METRICS.get(each) or Metric(short_name(each)) for each in named(settings.metrics)}
    return {name: Measure(metric, own=True) for name, metric in (policy_metrics(settings.text_policy) | own).items()}


def usual_measures(settings: Settings) -> dict[str, Measure]:
    """What any text has, whatever its job. Users may have any number of texts, so it is the texts that count."""
    measures = {name: MEASURES[name] for name in OF_TRUTH} | own_measures(settings)
    return {name: replace(measure, by_text=True) for name, measure in measures.items()}


def described(measures: Mapping[str, Measure]) -> dict[str, MeasureInfo]:
    found = {}
    for name, measure in measures.items():
        metric = measure.metric
        most = metric.most if math.isfinite(metric.most) else None
        found[name] = MeasureInfo(metric.label or name, metric.better, measure.own, most, measure.doubt)
    return found


def check_metrics(settings: Settings, in_use: Iterable[str] = ()) -> None:
    """Load the metrics that --metrics names, and refuse a metric or a criterion whose name a report already uses."""
    policy = settings.text_policy
    taken = {*_TAKEN, *in_use, *policy.model_copy(update={"criteria": {}}).rules}
    metrics = [(METRICS.resolve(reference).name, "metric") for reference in named(settings.metrics)]
    for name, kind in (*((name, "criterion") for name in policy.graded), *metrics):
        if name in taken or hasattr(AgentReport, name):
            raise InputError(f"A report already has a figure called {name!r}. Give your {kind} another name.")
        taken.add(name)


def clean_key(key: Key) -> Key:
    return key[0], clean_kind(key[1]), 0


def user_means(cases: Mapping[Key, float]) -> dict[str, float]:
    by_user = defaultdict(list)
    for key, value in cases.items():
        by_user[key[0]].append(value)
    return {user: fmean(each) for user, each in by_user.items()}


def _shares_of_texts(cases: Mapping[Key, float]) -> dict[str, float]:
    """A value for each user, with the texts' mean as their mean, and its cluster-robust variance as their variance."""
    mean, gaps = fmean(cases.values() or [0]), defaultdict[str, float](float)
    for key, value in cases.items():
        gaps[key[0]] += value - mean
    return {user: mean + gap * len(gaps) / len(cases) for user, gap in gaps.items()}


def paired(first: Values, second: Values, metric: str) -> dict[Key, float]:
    """The difference in each case that has the metric for both agents."""
    theirs = second.get(metric, {})
    return {key: value - theirs[key] for key, value in first.get(metric, {}).items() if key in theirs}
