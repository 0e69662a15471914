"""How like the true review each generated one is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from recflect.core.runs import Run
from recflect.core.seeds import digest
from recflect.evaluation.metrics.rouge import rouge1, rouge_l
from recflect.evaluation.report.measures import Key, Values
from recflect.store.store import Store

LAST_REVIEW = "last-review"

Metrics = Mapping[str, Callable[[str, str], float]]
ROUGE: Metrics = {"rouge1": rouge1, "rougeL": rouge_l}


@dataclass
class SetScores:
    """One agent's scores on one test set. A key is the user, a hash of the true review, and the case's number."""

    values: Values = field(default_factory=lambda: defaultdict(dict))
    failed: list[Key] = field(default_factory=list)
    findings: Counter[str] = field(default_factory=Counter)

    def add(self, key: Key, truth: str, text: str, metrics: Metrics) -> None:
        for name, metric in metrics.items():
            self.values[name][key] = metric(truth, text)

    def with_failures_as_zero(self) -> Values:
        return {name: dict.fromkeys(self.failed, 0.0) | self.values[name] for name in ROUGE}


def score_reviews(store: Store, run: Run, metrics: Metrics) -> dict[tuple[str, str], SetScores]:
    """Score a run's reviews, by agent and set. Repeating the user's last review is scored too, as a baseline."""
    by_set: dict[tuple[str, str], SetScores] = defaultdict(SetScores)
    for case_id in store.runs.case_ids(run.id):
        case = store.runs.case(case_id)
        key = case.user, digest(case.inputs.item.id, case.truth), case.severity
        last = next((row.review for row in reversed(case.inputs.history) if row.review), "")
        by_set[LAST_REVIEW, case.kind].add(key, case.truth, last, metrics)
        for result in store.traces.of_case(case_id):
            scores = by_set[result.agent, case.kind]
            scores.values["grounded"][key] = float(result.audit.grounded)
            scores.findings.update({finding.rule for finding in result.audit.findings})
            if result.status == "ok":
                scores.add(key, case.truth, result.text, metrics)
            else:
                scores.failed.append(key)
    return by_set
