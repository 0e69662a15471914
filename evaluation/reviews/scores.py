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
class Sheet:
    """One writer's values on one set. A key is the user, a hash of the true review, and the case's number."""

    values: Values = field(default_factory=lambda: defaultdict(dict))
    failed: list[Key] = field(default_factory=list)
    findings: Counter[str] = field(default_factory=Counter)

    def add(self, key: Key, truth: str, text: str, metrics: Metrics) -> None:
        for name, metric in metrics.items():
            self.values[name][key] = metric(truth, text)

    def with_failures_as_zero(self) -> Values:
        return {name: dict.fromkeys(self.failed, 0.0) | self.values[name] for name in ROUGE}


def score_reviews(store: Store, run: Run, metrics: Metrics) -> dict[tuple[str, str], Sheet]:
    """By writer and set. Besides the run's agents there is the baseline of repeating the user's last review."""
    sheets: dict[tuple[str, str], Sheet] = defaultdict(Sheet)
    for case_id in store.runs.case_ids(run.id):
        case = store.runs.case(case_id)
        key = case.user, digest(case.inputs.item.id, case.truth), case.severity
        last = next((row.review for row in reversed(case.inputs.history) if row.review), "")
        sheets[LAST_REVIEW, case.kind].add(key, case.truth, last, metrics)
        for result in store.traces.of_case(case_id):
            sheet = sheets[result.agent, case.kind]
            sheet.values["grounded"][key] = float(result.audit.grounded)
            sheet.findings.update({finding.rule for finding in result.audit.findings})
            if result.status == "ok":
                sheet.add(key, case.truth, result.text, metrics)
            else:
                sheet.failed.append(key)
    return sheets
