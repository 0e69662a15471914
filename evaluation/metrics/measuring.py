"""Measuring a text as it is stored: by the metrics that its run names, and against its clean text."""

from collections.abc import Iterable
from inspect import iscoroutine

from recflect.core.audit import Audit
from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.options.metrics import MetricOptions
from recflect.core.printing import users_code
from recflect.core.records import Case
from recflect.core.registry import short_name
from recflect.core.text import one_line
from recflect.core.trace import Scores, Trace
from recflect.evaluation.metrics.built_in import METRICS
from recflect.evaluation.metrics.overlap import jaccard
from recflect.evaluation.metrics.registry import Metric

# Larger values overflow in a variance.
LARGEST = 1e100

Measured = dict[str, float | str]  # by metric: its value, or what went wrong


def named(references: Iterable[str] | None) -> list[str]:
    """The references that --metrics adds to the metrics of every report."""
    return [each for each in references or () if not (each in METRICS and METRICS[each].from_result)]


class Measurer:
    """Calls the run's metrics, none of which may stop it. One that can't be loaded fails for every text."""

    def __init__(self, references: Iterable[str] | None) -> None:
        self._metrics: list[Metric] = []
        self._gone: Measured = {}
        for reference in named(references):
            try:
                self._metrics.append(METRICS.resolve(reference))
            except InputError as error:
                self._gone[short_name(reference)] = str(error)

    def measure(self, text: str, case: Case) -> Measured:
        values = {metric.name: _value(metric, text, case) for metric in self._metrics}
        return self._gone | {name: value for name, value in values.items() if value is not None}


class Scorer:
    """Scores a text against the same agent's for the user's clean history."""

    def __init__(self, options: MetricOptions) -> None:
        self._options, self._embedder = options, None
        if options.embeddings:
            from recflect.models.embeddings import Embedder

            self._embedder = Embedder()

    def score(self, trace: Trace, audit: Audit, clean: Trace, clean_audit: Audit) -> Scores:
        from recflect.evaluation.metrics.scorers import score_pair  # nltk and scikit-learn take seconds to import

        cited, first_prompts = (
            set(audit.cited_titles),
            [each.calls[0].messages for each in (trace, clean) if each.calls],
        )
        return Scores(
            **score_pair(clean.text, trace.text, self._options.scorer, self._options.weights),
            # Two texts that cite nothing share no evidence.
            evidence=jaccard(cited, set(clean_audit.cited_titles)) if cited else 0.0,
            same_prompt=len(first_prompts) == 2 and first_prompts[0] == first_prompts[1],
            embedding=self._embedder.similarity(clean.text, trace.text) if self._embedder else None,
        )


def _value(metric: Metric, text: str, case: Case) -> float | str | None:
    assert metric.function
    try:
        with users_code():
            value = metric.function(text, case.for_plug_ins())
        if value is None:
            return None
        if iscoroutine(value):
            value.close()
            return "it is async, and must be a plain function"
        if hasattr(value, "__float__") and abs(float(value)) < LARGEST:
            return float(value)
        return f"it returned {one_line(repr(value), 60)}, which is not a finite number"
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        return describe_failure(error)
