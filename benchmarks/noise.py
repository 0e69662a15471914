"""Measure how well the noise detector spots inserted rows, against the fixed-weight score alone.

    python benchmarks/noise.py DATA [--pool tune] [--users 200]

Each user gives one clean case and one for each inserting perturbation and severity. A figure is a mean over users,
with its 95% interval. "Before" is the same case without the fitted chances.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean

from sklearn.metrics import roc_auc_score

from recflect.agents.explanation.evidence import choose_evidence, row_scores
from recflect.core.records import Case, Inputs
from recflect.data.dataset import SHORTEST_HISTORY
from recflect.data.load import load_dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval

INSERTING = ("noise", "dilution", "drift")
SEVERITIES = (1, 2, 3, 4, 5)


def unfitted(inputs: Inputs) -> Inputs:
    return replace(inputs, affinities=tuple(replace(affinity, noise=None) for affinity in inputs.affinities))


def figures(case: Case) -> Iterator[tuple[str, float, float]]:
    """Each figure's name, and its value before and after."""
    before, after = choose_evidence(unfitted(case.inputs)), choose_evidence(case.inputs)
    inserted = {index for index, mark in enumerate(case.changes.marks) if mark == "inserted"}
    if not inserted:
        yield "Clean rows called stray", len(before.stray) / len(case.history), len(after.stray) / len(case.history)
        return
    labels = [index in inserted for index in range(len(case.history))]
    by_hand = [-score for score in row_scores(unfitted(case.inputs))]
    fitted = [affinity.noise for affinity in case.inputs.affinities]
    if None in fitted:
        raise SystemExit("This log has too few `tune` users to fit the detector on.")
    yield f"AUC, {case.kind}", roc_auc_score(labels, by_hand), roc_auc_score(labels, fitted)
    caught = [len(inserted.intersection(each.stray)) / len(inserted) for each in (before, after)]
    yield f"Inserted rows called stray, {case.kind}", *caught
    held = [float(bool(inserted.intersection(each.rows))) for each in (before, after)]
    yield f"Evidence holds an inserted row, {case.kind}", *held


def shown(estimate: Estimate) -> str:
    return f"{estimate.mean:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--pool", default="test", choices=("test", "tune"))
    parser.add_argument("--users", type=int, default=200)
    arguments = parser.parse_args()
    settings = CompareSettings(data=arguments.data, pool=arguments.pool)
    dataset = load_dataset(settings)
    maker = CaseMaker(dataset, settings)

    long_enough = (each for each in maker.subjects() if dataset.lengths[each.user] >= SHORTEST_HISTORY)
    by_user = defaultdict(lambda: defaultdict(list))
    for subject in islice(long_enough, arguments.users):
        perturbed = (maker.perturbed(subject, name, severity) for name in INSERTING for severity in SEVERITIES)
        for case in (maker.clean(subject), *(case for case in perturbed if not case.skipped)):
            for name, before, after in figures(case):
                by_user[name][case.user].append((before, after))

    print(f"{dataset.name}, `{arguments.pool}` users\n")
    print("| Figure | Users | Before | After | Paired difference |\n|---|---|---|---|---|")
    for name, users in sorted(by_user.items()):
        before, after = ([fmean(pair[side] for pair in pairs) for pairs in users.values()] for side in (0, 1))
        difference = mean_interval([new - old for old, new in zip(before, after, strict=True)], least=-1)
        cells = (name, str(len(users)), *map(shown, (mean_interval(before), mean_interval(after), difference)))
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
