"""How like the true review each generated one is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from recflect.agents.review.check import tone_fits
from recflect.agents.review.retrieval import closest_reviews
from recflect.core.records import Case
from recflect.core.runs import Run
from recflect.core.seeds import digest
from recflect.evaluation.metrics.rouge import rouge1, rouge_l
from recflect.evaluation.report.measures import Key, Values
from recflect.store.store import Store

LAST_REVIEW, CLOSEST_REVIEW, TRUE_REVIEW = "last-review", "closest-review", "true-review"
NEAR_REPEAT = 0.5  # the least ROUGE-L between a target and an earlier review that it repeats
WITHOUT_REPEATS = "rougeL_without_repeats"

Metrics = Mapping[str, Callable[[str, str], float]]
ROUGE: Metrics = {"rouge1": rouge1, "rougeL": rouge_l}


@dataclass
class SetScores:
    """One agent's scores on one test set. A key is the user, a hash of the true review, and the case's number."""

    values: Values = field(default_factory=lambda: defaultdict(dict))
    failed: list[Key] = field(default_factory=list)
    findings: Counter[str] = field(default_factory=Counter)

    def add(self, key: Key, case: Case, text: str, metrics: Metrics, repeats: bool) -> None:
        for name, metric in metrics.items():
            self.values[name][key] = metric(case.truth, text)
        if "rougeL" in metrics and not repeats:
            self.values[WITHOUT_REPEATS][key] = self.values["rougeL"][key]
        if case.inputs.rating is not None:
            self.values["wrong_tone"][key] = float(not tone_fits(text, case.inputs))

    def with_failures_as_zero(self) -> Values:
        return {name: dict.fromkeys(self.failed, 0.0) | self.values[name] for name in ROUGE}


def is_repeat(case: Case) -> bool:
    """Whether the true review nearly repeats one in its history, so that copying would score well."""
    return any(rouge_l(case.truth, row.review) >= NEAR_REPEAT for row in case.history)


def score_reviews(store: Store, run: Run, metrics: Metrics) -> dict[tuple[str, str], SetScores]:
    """Score a run's reviews, by agent and set.

    Two earlier reviews are scored as baselines, and the true one to show how often the tone check errs.
    """
    by_set: dict[tuple[str, str], SetScores] = defaultdict(SetScores)
    for case_id in store.runs.case_ids(run.id):
        case = store.runs.case(case_id)
        key, repeats = (case.user, digest(case.inputs.item.id, case.truth), case.severity), is_repeat(case)
        last = next((row.review for row in reversed(case.history) if row.review), "")
        closest = next((case.history[index].review for index in reversed(closest_reviews(case.inputs))), "")
        by_set[LAST_REVIEW, case.kind].add(key, case, last, metrics, repeats)
        by_set[CLOSEST_REVIEW, case.kind].add(key, case, closest, metrics, repeats)
        by_set[TRUE_REVIEW, case.kind].add(key, case, case.truth, {}, repeats)
        for result in store.traces.of_case(case_id):
            scores = by_set[result.agent, case.kind]
            scores.values["grounded"][key] = float(result.audit.grounded)
            scores.findings.update({finding.rule for finding in result.audit.findings})
            if result.status == "ok":
                scores.add(key, case, result.text, metrics, repeats)
            else:
                scores.failed.append(key)
    return by_set
