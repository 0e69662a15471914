"""Test the check and the reflector against labels made by reading each text beside its history.

    python benchmarks/labels.py sheet STORE RUN     prints the texts to label, with no agent's name and no finding
    python benchmarks/labels.py score STORE RUN     sets the labels in labels.csv against the check and the verdicts

A label belongs to a text in a case, by hash, so the file holds nothing of the data set.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from recflect.core.records import UNPERTURBED, Case
from recflect.core.runs import Result
from recflect.core.seeds import digest
from recflect.evaluation.report.tables import interval
from recflect.evaluation.statistics.intervals import rate_interval
from recflect.evaluation.statistics.paired import paired_test
from recflect.store.store import Store

LABELS = Path(__file__).with_name("labels.csv")
CASES_A_USER = 3
AGENTS = ("single-pass", "reflective", "informed-pass")
# Each of these judges the text of the agent beside it.
REFLECTORS = {"reflective": "single-pass", "self-critique": "single-pass", "informed-reflective": "informed-pass"}


def sampled(store: Store, run: int) -> Iterator[tuple[Case, dict[str, Result]]]:
    by_user = defaultdict(list)
    for case_id in store.runs.case_ids(run):
        case = store.runs.case(case_id)
        if case.kind not in UNPERTURBED and not case.skipped:
            by_user[case.user].append((digest(case.user, case.label), case_id, case))
    for cases in by_user.values():
        for _, case_id, case in sorted(cases)[:CASES_A_USER]:
            results = {result.agent: result for result in store.traces.of_case(case_id)}
            if results.keys() >= set(AGENTS):
                yield case, results


def key(case: Case, result: Result) -> str:
    return digest(case.user, case.label, result.text)[:6]


def sheet(store: Store, run: int, labels: dict[str, bool]) -> None:
    for case, results in sampled(store, run):
        texts = {key(case, results[agent]): results[agent].text for agent in AGENTS}
        if texts.keys() - labels.keys():
            inputs = case.inputs
            rows = (
                f"{row.item.name} ({'/'.join(row.item.categories)}) {inputs.scale.show(row.rating)}"
                for row in inputs.history
            )
            print(f"\nRecommended: {inputs.item.name} ({'/'.join(inputs.item.categories)})\nHistory: {'; '.join(rows)}")
            print(*(f"  {name} {texts[name]}" for name in sorted(texts)), sep="\n")


def score(store: Store, run: int, labels: dict[str, bool]) -> None:
    cases = [
        (case, results) for case, results in sampled(store, run) if all(key(case, results[a]) in labels for a in AGENTS)
    ]
    if not cases:
        raise SystemExit("No case of this run is labelled. Label the output of `sheet` first.")
    passed = {key(case, results[a]): results[a].audit.grounded for case, results in cases for a in AGENTS}
    flagged, faulty = {k for k in passed if not passed[k]}, {k for k in passed if not labels[k]}
    caught = len(flagged & faulty)
    print(f"{len(cases)} cases, {len(passed)} distinct texts")
    print(f"check: precision {caught}/{len(flagged)}, recall {caught}/{len(faulty)}")
    shares: dict[str, list[float]] = {}
    for agent in AGENTS:
        by_user = defaultdict(list)
        for case, results in cases:
            by_user[case.user].append(labels[key(case, results[agent])])
        shares[agent] = [fmean(each) for each in by_user.values()]
        print(f"{agent}: grounded by the labels {interval(rate_interval(shares[agent], len(cases)))}")
    for other in ("single-pass", "informed-pass"):
        gaps = [a - b for a, b in zip(shares["reflective"], shares[other], strict=True)]
        print(f"reflective - {other}: {interval(paired_test(gaps, rate=True)[0], signed=True)}")
    for agent, author in REFLECTORS.items():
        judged = [
            (store.traces.trace(results[agent].id).steps[1].model_verdict, labels[key(case, results[author])])
            for case, results in cases
            if agent in results
        ]
        accepted, rejected = judged.count(("accept", True)), judged.count(("reject", False))
        sound, unreadable = sum(label for _, label in judged), sum(said == "unreadable" for said, _ in judged)
        print(
            f"{agent}'s reflector: right {accepted + rejected}/{len(judged)}; accepts {accepted}/{sound} sound drafts, "
            f"rejects {rejected}/{len(judged) - sound} faulty ones; unreadable {unreadable}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("sheet", "score"):
        raise SystemExit(__doc__)
    with LABELS.open(encoding="utf-8") as file, Store(sys.argv[2]) as opened:
        known = {row["text"]: row["label"] == "sound" for row in csv.DictReader(file)}
        {"sheet": sheet, "score": score}[sys.argv[1]](opened, opened.runs.get(sys.argv[3]).id, known)
