"""Run a comparison on some kinds of case only, and print its report as JSON.

    python benchmarks/fidelity.py STORE clean,perturbed data=ml-latest-small users=20 recommender=ease

Fidelity and obedience need no repeat and no stranger, and those are half of a slow model's work. The settings are
those of `recflect compare`.
"""

import sys

from recflect.core.codec import dump
from recflect.core.progress import Progress
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.metrics.registry import perturbed
from recflect.evaluation.report.build import build_report
from recflect.evaluation.running.start import checked_data, new_run


def main(db: str, kinds: str, *options: str) -> None:
    settings, progress = CompareSettings.of(dict(option.split("=", 1) for option in options)), Progress()
    dataset = checked_data(settings, progress)
    cases = CaseMaker(dataset, settings).cases()
    chosen = (case for case in cases if ("perturbed" if perturbed(case.kind) else case.kind) in kinds.split(","))
    with new_run(db, settings, dataset, chosen, progress) as (store, run):
        print(dump(build_report(store, run)))


if __name__ == "__main__":
    main(*sys.argv[1:])
