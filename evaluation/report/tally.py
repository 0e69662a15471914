"""One agent's results, gathered one at a time."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

from recflect.core.records import CLEAN, STRANGER, UNCOMPARED, UNPERTURBED
from recflect.core.runs import Cost, Result
from recflect.core.text import words
from recflect.evaluation.metrics.overlap import jaccard, ngrams
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.report.labelling import judged
from recflect.evaluation.report.measures import MEASURES, Key, Values, user_means
from recflect.evaluation.statistics.correction import Judged

OUTCOMES = ("fixed", "broke", "stayed-grounded", "stayed-ungrounded")
FAILED = "failed"

_BUILT_IN = {measure.metric.name: MEASURES[measure.metric.name].metric for measure in MEASURES.values()}
_READERS = {name: metric.function for name, metric in _BUILT_IN.items() if metric.function}


class Answer(NamedTuple):
    """What is remembered of a result. `verdict` is the auditor's or FAILED, and `text` is a hash."""

    trace: int
    verdict: str | None
    text: int
    judged: Judged


class Tally:
    """Add every result before reading any figure."""

    def __init__(self) -> None:
        self.answers: dict[Key, Answer] = {}
        self.costs: list[Cost] = []
        self.outcomes: Counter[str] = Counter(dict.fromkeys(OUTCOMES, 0))
        self.findings: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.checkers: Counter[str] = Counter()
        self.metric_errors: dict[str, dict[Key, str]] = defaultdict(dict)
        self.same_prompt = 0
        self._values: Values = defaultdict(dict)
        self._frames: dict[str, str] = {}

    def add(self, result: Result) -> None:
        key, audit, ok = (result.user, result.kind, result.severity), result.audit, result.status == "ok"
        for name, read in _READERS.items():
            if (value := read(result)) is not None:
                self._values[name][key] = float(value)
        for name, value in result.metrics.items():
            self._values[name][key] = value
        for name, problem in result.metric_errors.items():
            self.metric_errors[name][key] = problem
        self.answers[key] = Answer(result.id, audit.verdict if ok else FAILED, hash(result.text), judged(result))
        self.costs.append(result.cost)
        if not ok:
            self.failures[result.status] += 1
        elif audit.verdict:
            self.checkers[audit.checker] += 1
        if result.kind == CLEAN and ok:
            self._frames[result.user] = audit.frame
        if result.perturbed:
            self.outcomes[audit.outcome] += 1
            self.findings.update({finding.rule for finding in audit.findings})
            self.same_prompt += bool(result.scores and result.scores.same_prompt)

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
        return [key for key in self.answers if key[1] not in UNCOMPARED and failed & {key, (key[0], CLEAN, 0)}]

    def failed(self) -> list[Key]:
        """Perturbed cases with no score, because their own answer failed or the clean one did."""
        return [key for key in self._unscored if key[1] not in UNPERTURBED]

    def lost(self, metric: Metric) -> list[Key]:
        """The cases where a failure, of the answer or of the metric, bears on the metric."""
        if metric.name == "sameness":
            return [key for key in self._failed if key[1] == CLEAN]
        return [*(self._unscored if metric.against_clean else self._failed), *self.metric_errors.get(metric.name, ())]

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
