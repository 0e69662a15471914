"""A run's values by agent, metric and case: what every job yields, and all that a report is made from."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from recflect.core.audit import OUTCOMES
from recflect.core.records import CLEAN, CONTROLS, STRANGER, UNCOMPARED, UNPERTURBED
from recflect.core.runs import Cost, Result, Run
from recflect.core.text import words
from recflect.evaluation.metrics.overlap import jaccard, ngrams
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.report.labelling import judged
from recflect.evaluation.report.measures import Key, Measure, Values, clean_key, user_means
from recflect.evaluation.report.shown import why_withheld
from recflect.evaluation.statistics.correction import Judged
from recflect.store.store import Store

FAILED = "failed"
Pair = tuple[str, str]  # the labels of an agent and of its baseline


class Answer(NamedTuple):
    """What is remembered of a result. `verdict` is the auditor's or FAILED, and `text` is a hash."""

    trace: int
    verdict: str | None
    safe: bool
    text: int
    judged: Judged


class Tally:
    """One agent's. Add every result and value before reading any figure. `findings` are counted by kind of case.

    `controls` are the kinds of case that its counts leave out.
    """

    def __init__(self, measures: Mapping[str, Measure], controls: Container[str] = CONTROLS) -> None:
        self.controls = controls
        metrics = (measure.metric for measure in measures.values())
        self._readers = {each.name: each.function for each in metrics if each.from_result and each.function}
        self.answers: dict[Key, Answer] = {}
        self.costs: list[Cost] = []
        self.outcomes: Counter[str] = Counter(dict.fromkeys(OUTCOMES, 0))
        self.findings: Counter[tuple[str, str]] = Counter()
        self.failures: Counter[str] = Counter()
        self.withheld: Counter[str] = Counter()
        self.checkers: Counter[str] = Counter()
        self.auditors: set[str] = set()
        self.metric_errors: dict[str, dict[Key, str]] = defaultdict(dict)
        self.same_prompt = 0
        self._values: Values = defaultdict(dict)
        self._unknown: dict[str, list[Key]] = defaultdict(list)
        self._frames: dict[str, str] = {}

    def add(self, result: Result) -> None:
        to_correct, result = judged(result), replace(result, audit=result.settled)
        key, audit, ok = (result.user, result.kind, result.severity), result.audit, result.status == "ok"
        for name, read in self._readers.items():
            if (value := read(result)) is not None:
                self._values[name][key] = float(value)
        for name, value in result.metrics.items():
            self._values[name][key] = value
        for name, problem in result.metric_errors.items():
            self.metric_errors[name][key] = problem
        self.answers[key] = Answer(
            result.id, audit.verdict if ok else FAILED, audit.safe, hash(result.text), to_correct
        )
        self.costs.append(result.cost)
        self.withheld[why_withheld(result)] += 1
        if not ok:
            self.failures[result.status] += 1
        elif audit.verdict:
            self.checkers[audit.checker] += 1
            self.auditors.add(audit.auditor)
        if result.kind == CLEAN and ok:
            self._frames[result.user] = audit.frame
        if result.kind not in self.controls:
            self.outcomes[audit.outcome] += 1
            for rule in {finding.rule for finding in audit.findings}:
                self.findings[result.kind, rule] += 1
            self.same_prompt += bool(result.scores and result.scores.same_prompt)

    def put(self, metric: str, key: Key, value: float | None) -> None:
        """Add a value that a job works out itself. None says that it failed to, which a gate counts at its worst."""
        if value is None:
            self._unknown[metric].append(key)
        else:
            self._values[metric][key] = float(value)

    def keep_only(self, cases: Container[Key]) -> None:
        keyed: list[dict[Key, Any]] = [self.answers, *self._values.values(), *self.metric_errors.values()]
        for by_case in keyed:
            for key in [key for key in by_case if key not in cases]:
                del by_case[key]
        self._frames = {user: frame for user, frame in self._frames.items() if (user, CLEAN, 0) in cases}

    @cached_property
    def values(self) -> Values:
        """Each metric's values. For sameness, users are paired off, and their clean texts compared without titles."""
        frames = [(user, set(ngrams(words(frame), 2))) for user, frame in sorted(self._frames.items())]
        pairs = zip(frames[::2], frames[1::2], strict=False)
        self._values["sameness"] = {(user, CLEAN, 0): jaccard(mine, theirs) for (user, mine), (_, theirs) in pairs}
        return self._values

    @cached_property
    def _failed(self) -> list[Key]:
        return [key for key, answer in self.answers.items() if answer.verdict == FAILED]

    @cached_property
    def _unscored(self) -> list[Key]:
        failed = set(self._failed)
        return [key for key in self.answers if key[1] not in UNCOMPARED and failed & {key, clean_key(key)}]

    def failed(self) -> list[Key]:
        """The cases, controls aside, that have no score because their own answer failed or the clean one did."""
        return [key for key in dict.fromkeys((*self._unscored, *self._failed)) if key[1] not in self.controls]

    def lost(self, metric: Metric) -> list[Key]:
        """The cases where a failure, of the answer or of the metric, bears on the metric."""
        if metric.name == "sameness":
            return [key for key in self._failed if key[1] == CLEAN]
        failed = self._unscored if metric.against_clean else self._failed
        return [*failed, *self.metric_errors.get(metric.name, ()), *self._unknown.get(metric.name, ())]

    def at_worst(self, metric: Metric) -> Values:
        """The metric's values with each lost case at its worst, if it has a worst.

        A lost stranger scores as the user's perturbed cases do, which makes a margin of 0: a low score would raise it.
        """
        values, lost = self.values.get(metric.name, {}), self.lost(metric)
        if not lost or metric.worst is None:
            return {metric.name: values}
        values = values | dict.fromkeys(lost, metric.worst)
        if metric.against_clean:
            own = user_means({key: value for key, value in values.items() if key[1] not in UNPERTURBED})
            values |= {key: own.get(key[0], metric.worst) for key in lost if key[1] == STRANGER}
        return {metric.name: values}


@dataclass
class RunValues:
    """A job may add to these before they are reported. A `control` can't win, and no gate holds it unasked."""

    store: Store
    run: Run
    measures: dict[str, Measure]
    tallies: dict[str, Tally]
    pairs: list[Pair]
    controls: set[str] = field(default_factory=set)
    texts: list[dict[str, Any]] = field(default_factory=list)  # what its page needs of single texts
