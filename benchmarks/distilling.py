"""How much of reflection's gain each agent keeps, over the users whom several comparisons share.

    python benchmarks/distilling.py STORE RUN [RUN ...] [--teacher check-only]

The gain is the teacher's figure minus that of `single-pass`, both in the first run. The share kept is an agent's gain
over the teacher's, with a 95% bootstrap interval over users. A failed answer counts at its worst.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.stats import bootstrap

from recflect.agents.specs import BASELINE
from recflect.evaluation.report.measures import MEASURES
from recflect.evaluation.report.tally import Tally
from recflect.store.store import Store

SHOWN = ("margin", "evidence_margin", "sound")


def share(gain: np.ndarray, teachers_gain: np.ndarray, axis: int = -1) -> np.ndarray:
    return gain.mean(axis) / teachers_gain.mean(axis)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("runs", nargs="+", type=int)
    parser.add_argument("--teacher", default="check-only")
    given = parser.parse_args()
    tallies: dict[tuple[int, str], Tally] = defaultdict(Tally)
    with Store(given.store) as store:
        for run in given.runs:
            for result in store.traces.results(run):
                tallies[run, result.agent].add(result)
    print("| Measure | Run | Agent | Users | Mean | Share of the gain |\n" + "| --- " * 6 + "|")
    for name in SHOWN:
        measure = MEASURES[name]
        by_user = {arm: measure.by_user(tally.at_worst(measure.metric)) for arm, tally in tallies.items()}
        users = sorted(set.intersection(*map(set, by_user.values())))
        values = {arm: np.array([each[user] for user in users]) for arm, each in by_user.items()}
        baseline, teacher = (values[given.runs[0], agent] for agent in (BASELINE, given.teacher))
        for (run, agent), own in values.items():
            gains, kept = (own - baseline, teacher - baseline), ""
            if own is not baseline and own is not teacher:
                low, high = bootstrap(gains, share, paired=True, method="percentile", rng=0).confidence_interval
                kept = f"{share(*gains):.2f} [{low:.2f}, {high:.2f}]"
            print(f"| {name} | {run} | {agent} | {len(users)} | {own.mean():.2f} | {kept} |")


if __name__ == "__main__":
    main()
