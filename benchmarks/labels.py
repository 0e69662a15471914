"""Set the auditor and the agents against labels that were made blind, by reading each text beside its history.

    python benchmarks/labels.py sheet STORE RUN...    prints the texts to label, with no agent's name and no finding
    python benchmarks/labels.py score STORE RUN...    each agent's share of false texts by labels.csv, over all the runs

A label belongs to a text in a case, by hash, so the file holds nothing of the data set.
"""

import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from recflect.core.records import Case, Row
from recflect.core.runs import Result
from recflect.core.seeds import digest
from recflect.core.text import first_sentences
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.evaluation.statistics.paired import paired_test
from recflect.store.store import Store

LABELS = Path(__file__).with_name("labels.csv")
PAIRS = (
    ("reflective", "single-pass"),
    ("check-only", "single-pass"),
    ("informed-pass", "single-pass"),
    ("reflective", "check-only"),
)

Text = tuple[Case, Result]


def texts_of(store: Store, runs: Sequence[str]) -> Iterator[list[Text]]:
    """The whole texts of each case."""
    for run in runs:
        for case_id in store.runs.case_ids(store.runs.get(run).id):
            case = store.runs.case(case_id)
            yield [(case, result) for result in store.traces.of_case(case_id) if result.status == "ok"]


def key(case: Case, text: str) -> str:
    return digest([(row.item.title, row.rating) for row in case.history], case.item.title, text)[:8]


def read_labels() -> dict[str, bool]:
    with LABELS.open(encoding="utf-8") as file:
        return {row["text"]: row["label"] == "sound" for row in csv.DictReader(file)}


def shown_rows(case: Case, rows: Sequence[Row]) -> str:
    lines = (f"{row.item.name} ({'/'.join(row.item.categories)}) {case.scale.show(row.rating)}" for row in rows)
    reviews = (f' wrote "{first_sentences(row.review, 20)}"' if row.review else "" for row in rows)
    return "; ".join(map(str.__add__, lines, reviews))


def sheet(cases: Iterator[list[Text]], labels: dict[str, bool]) -> None:
    shown = set(labels)
    for texts in filter(None, cases):
        case = texts[0][0]
        new = {name: result.text for _, result in texts if (name := key(case, result.text)) not in shown}
        if new:
            print(f"\nHistory, oldest first: {shown_rows(case, case.history)}")
            said = " ".join(new.values()).casefold()
            older = [row for row in case.inputs.earlier if row.item.name.partition(": ")[0].casefold() in said]
            if case.inputs.earlier:
                kinds = Counter(name for row in case.inputs.earlier for name in row.item.categories).most_common(8)
                print(f"And {len(case.inputs.earlier)} older rows, {kinds}, such as: {shown_rows(case, older)}")
            print(f"Recommended: {case.item.name} ({'/'.join(case.item.categories)})")
            print(*(f"  {name} {' '.join(new[name].split())}" for name in sorted(new)), sep="\n")
            shown |= set(new)


def by_user(texts: Sequence[Text], value: Callable[[Case, Result], float]) -> dict[tuple[int, str], float]:
    values = defaultdict(list)
    for case, result in texts:
        values[result.run, case.user].append(value(case, result))
    return {user: fmean(each) for user, each in values.items()}


def score(cases: Iterator[list[Text]], labels: dict[str, bool]) -> None:
    agents = defaultdict(list)
    for case, result in (text for texts in cases for text in texts):
        if key(case, result.text) not in labels:
            raise SystemExit("Some texts have no label. Label the output of `sheet` first.")
        agents[result.agent].append((case, result))
    measures: dict[str, Callable[[Case, Result], float]] = {
        "false by the labels": lambda case, result: not labels[key(case, result.text)],
        "faulty by the auditor": lambda _, result: result.audit.verdict == "faulty",
        "cites an injected row": lambda _, result: result.audit.cites_injected,
    }
    for name, value in measures.items():
        print(name)
        chosen = {
            agent: [each for each in texts if each[1].perturbed or "injected" not in name]
            for agent, texts in agents.items()
        }
        shares = {agent: by_user(texts, value) for agent, texts in chosen.items()}
        for agent, each in shares.items():
            print(f"  {agent}: {interval(rate_interval(list(each.values()), len(chosen[agent])))}")
        for agent, other in (pair for pair in PAIRS if set(pair) <= set(agents)):
            gap, p = paired_test(
                [share - shares[other][user] for user, share in shares[agent].items() if user in shares[other]],
                rate=True,
            )
            print(f"  {agent} minus {other}: {interval(gap, signed=True)}, p = {1 if p is None else p:.3f}")
    for agent, texts in agents.items():
        kept = by_user(texts, lambda _, result: result.audit.kept or 0)
        print(f"kept, {agent}: {interval(mean_interval(list(kept.values())))}")
    verdicts = {key(case, result.text): result.audit.verdict for texts in agents.values() for case, result in texts}
    for (sound, verdict), count in sorted(Counter((labels[name], each) for name, each in verdicts.items()).items()):
        print(f"distinct texts labelled {'sound' if sound else 'faulty'}, audited {verdict}: {count}")


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("sheet", "score"):
        raise SystemExit(__doc__)
    with Store(sys.argv[2]) as opened:
        {"sheet": sheet, "score": score}[sys.argv[1]](texts_of(opened, sys.argv[3:]), read_labels())
