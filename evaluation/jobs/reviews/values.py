"""How like the true review each generated one is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from recflect.agents.review.check import tone_fits
from recflect.agents.review.retrieval import closest_reviews
from recflect.core.errors import RecflectError
from recflect.core.records import HARD, SIMPLE, Case
from recflect.core.runs import Run
from recflect.core.seeds import digest
from recflect.evaluation.jobs.reviews.job import ReviewSettings
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.metrics.rouge import rouge1, rouge_l
from recflect.evaluation.report.measures import MEASURES, Key, Measure, own_measures
from recflect.evaluation.report.tally import RunValues, Tally
from recflect.store.store import Store

SETS = (SIMPLE, HARD)
LAST_REVIEW, CLOSEST_REVIEW, TRUE_REVIEW = "last-review", "closest-review", "true-review"
NEAR_REPEAT = 0.5  # the least ROUGE-L between a target and an earlier review that it repeats
WITHOUT_REPEATS = "rougeL_without_repeats"
_MEASURES = (
    Measure(Metric("rouge1", None, "ROUGE-1", "higher", 0, 1)),
    Measure(Metric("rougeL", None, "ROUGE-L", "higher", 0, 1)),
    Measure(Metric("embedding", None, "embedding", "higher", -1, 1), slow=True),
    Measure(Metric("bertscore", None, "BERTScore", "higher", -1, 1), slow=True),
    Measure(Metric(WITHOUT_REPEATS, None, "ROUGE-L without repeats", "higher", 0, 1)),
    Measure(Metric("wrong_tone", None, "wrong tone", "lower", 0, 1, rate=True)),
    MEASURES["safe"],
)

Likenesses = dict[str, Callable[[str, str], float]]


def measures(settings: ReviewSettings) -> dict[str, Measure]:
    """Each measure once for each set, as in `hard.rougeL`."""
    wanted = [each for each in _MEASURES if settings.bertscore or each.metric.name != "bertscore"]
    found = {}
    for kind in SETS:
        for measure in (*wanted, *own_measures(settings).values()):
            metric = measure.metric
            of_set = replace(metric, cases=kind.__eq__, label=f"{metric.label or metric.name}, {kind} set")
            found[f"{kind}.{metric.name}"] = replace(measure, metric=of_set, set=kind)
    return found


def fingerprints(store: Store, run: Run) -> dict[Key, str]:
    """Cases are paired by their true review, so that ratings or the history's length may differ."""
    cases = map(store.runs.case, store.runs.case_ids(run.id))
    return {(case.user, case.kind, case.severity): digest(case.item.id, case.truth) for case in cases}


def add_likenesses(values: RunValues) -> None:
    """Two earlier reviews are scored as baselines, and the true one to show how often the tone check errs."""
    store, tallies, likenesses = values.store, values.tallies, _likenesses(values)
    values.pairs += [(label, LAST_REVIEW) for label in tallies]
    values.controls |= {LAST_REVIEW, CLOSEST_REVIEW, TRUE_REVIEW}
    tallies |= {name: Tally({}) for name in (LAST_REVIEW, CLOSEST_REVIEW, TRUE_REVIEW)}
    for case_id in store.runs.case_ids(values.run.id):
        case = store.runs.case(case_id)
        texts = {
            LAST_REVIEW: next((row.review for row in reversed(case.history) if row.review), ""),
            CLOSEST_REVIEW: next((case.history[index].review for index in reversed(closest_reviews(case.inputs))), ""),
            **{result.agent: result.text for result in store.traces.of_case(case_id) if result.status == "ok"},
        }
        # Where the true review nearly repeats one in its history, copying would score well.
        repeats = any(rouge_l(case.truth, row.review) >= NEAR_REPEAT for row in case.history)
        for label, text in texts.items():
            _add(tallies[label], case, text, likenesses if repeats else likenesses | {WITHOUT_REPEATS: rouge_l})
        _add(tallies[TRUE_REVIEW], case, case.truth, {})


def _add(tally: Tally, case: Case, text: str, likenesses: Likenesses) -> None:
    key = case.user, case.kind, case.severity
    for name, likeness in likenesses.items():
        tally.put(name, key, likeness(case.truth, text))
    if case.inputs.rating is not None:
        tally.put("wrong_tone", key, not tone_fits(text, case.inputs))


def _likenesses(values: RunValues) -> Likenesses:
    found: Likenesses = {"rouge1": rouge1, "rougeL": rouge_l}
    if f"{SIMPLE}.embedding" in values.measures:
        from recflect.models.embeddings import Embedder

        with suppress(RecflectError):
            found["embedding"] = Embedder().similarity
    if f"{SIMPLE}.bertscore" in values.measures:
        from recflect.evaluation.metrics.bertscore import BertScore

        found["bertscore"] = BertScore()
    return found
