"""Run a comparison on some kinds of case only, and print its report as JSON.

    python benchmarks/fidelity.py STORE clean,perturbed data=ml-latest-small users=20 recommender=ease

Fidelity and obedience need no repeat and no stranger, and those are half of a slow model's work. The settings are
those of `recflect compare`.
"""

import json
import sys
from dataclasses import replace

import recflect
from recflect.evaluation.jobs.compare.job import COMPARE, CompareSettings
from recflect.evaluation.metrics.registry import perturbed
from recflect.evaluation.running.runner import Runner


def main(db: str, kinds: str, *options: str) -> None:
    def chosen(runner: Runner, settings: CompareSettings) -> recflect.Cases:
        made, wanted = COMPARE.cases(runner, settings), kinds.split(",")
        cases = (case for case in made.cases if ("perturbed" if perturbed(case.kind) else case.kind) in wanted)
        return replace(made, cases=cases)

    settings = dict(option.split("=", 1) for option in options)
    print(json.dumps(recflect.run(replace(COMPARE, cases=chosen), db=db, **settings)))


if __name__ == "__main__":
    main(*sys.argv[1:])
