"""The tables, JSON and verdict of a click study."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recflect.core.codec import plain
from recflect.core.text import counted
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.paired import PairedTest, standing, with_holm
from recflect.learning.clicks.controls import CONTROLS, CORRELATION, PLANTED
from recflect.learning.clicks.knowledge import NONE, TITLES, WRITTEN
from recflect.learning.clicks.measures import METRICS, Figure
from recflect.learning.clicks.slices import ALL, NEW_ITEMS, Slice
from recflect.learning.clicks.split import Split

MEAN = "mean of all"
INCONCLUSIVE, NULL = "inconclusive", "no clear difference"
FEW_ITEMS = 50
NAMES = {"auc": "AUC", "logloss": "Log loss"}

Chances = Mapping[tuple[str, str], np.ndarray]
Json = dict[str, Any]


def click_report(split: Split, slices: Mapping[str, Slice], chances: Chances, source: str, setup: Json) -> Report:
    """`chances` has a row for each seed, by backbone and kind of knowledge. `source` says who wrote the texts."""
    measured = {name: _Measured(each, chances) for name, each in slices.items()}
    sizes = {
        "users": len(np.unique(split.users)),
        "items": len(np.unique(split.items)),
        "training_rows": int(split.training.sum()),
        "test_rows": len(slices[ALL].sample.labels),
        "covered_users": len(split.coverage.users),
        "covered_items": len(split.coverage.items),
    }
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in sizes.items())
    fits = f"{setup['folds']} folds, {counted(setup['seeds'], 'seed')}" + ", no user id" * (not setup["user_id"])
    by_slice = {name: each.json() for name, each in measured.items()}
    figures = {**sizes, **setup, **{key: by_slice[ALL][key] for key in ("results", "differences")}, "slices": by_slice}
    tables = [table for name, each in measured.items() for table in each.tables("auc", _words(name))]
    tables += measured[ALL].tables("logloss", _words(ALL))
    verdict = [each.verdict(_words(name).capitalize()) for name, each in measured.items()]
    if NEW_ITEMS in slices and (new := slices[NEW_ITEMS].sample.sizes[1]) < FEW_ITEMS:
        verdict.append(
            f"With only {counted(new, 'new item')}, their intervals may be too narrow, and noise pass for a gain. "
            "Cover 100 items or more before you rely on one."
        )
    if PLANTED in measured[ALL].kinds:
        figures["planted_correlation"] = CORRELATION
        verdict.append(f"Planted knowledge has a correlation of {CORRELATION} with how well its subject is liked.")
    else:
        verdict.append("To learn whether this run could have seen a gain, add --controls.")
    description = f"Click prediction · {split.dataset.name} · {source} · {fits} · {counts}"
    return Report(None, "complete", description, tables, verdict, [], figures)


class _Measured:
    """The figures of one slice."""

    def __init__(self, part: Slice, chances: Chances) -> None:
        self.part, self.fitted = part, list(chances)
        self.backbones, self.kinds = (list(dict.fromkeys(names)) for names in zip(*chances, strict=True))
        self.figures = {
            (*key, metric): Figure.of(metric, part.sample, each[:, part.chosen])
            for key, each in chances.items()
            for metric in METRICS
        }
        groups = [self.backbones]
        if len(self.backbones) > 1:
            groups.append([MEAN])
            self.figures |= {
                (MEAN, kind, metric): Figure.mean([self.figures[name, kind, metric] for name in self.backbones])
                for kind in self.kinds
                for metric in METRICS
            }
        self.shown = [name for group in groups for name in group]
        self.contrasts = _contrasts(self.kinds)
        self.gaps = [gap for metric in METRICS for group in groups for gap in self._differences(group, metric)]

    def json(self) -> Json:
        users, items = self.part.sample.sizes
        results = [
            {"backbone": name, "knowledge": kind, **{m: plain(self.figures[name, kind, m].estimate()) for m in METRICS}}
            for name, kind in self.fitted
        ]
        sizes = {"rows": len(self.part.sample.labels), "users": users, "items": items, "covered": self.part.covered}
        return {**sizes, "results": results, "differences": self.gaps}

    def tables(self, metric: str, words: str) -> list[Table]:
        users, items = self.part.sample.sizes
        note = (
            f"{len(self.part.sample.labels):,} ratings by {users:,} users of {items:,} items; "
            f"{self.part.covered:.0%} have knowledge. 95% intervals over users, items and seeds."
        )
        levels = [
            [name, *(interval(self.figures[name, kind, metric].estimate(), digits=3) for kind in self.kinds)]
            for name in self.shown
        ]
        cells = [[name, *map(_cell, self._gaps_of(name, metric))] for name in self.shown]
        cells.append(
            ["smallest detectable", *(f"{g['detectable']:.3f}" for g in self._gaps_of(self.shown[-1], metric))]
        )
        header = ["", *(f"{kind} − {baseline}" for kind, baseline in self.contrasts)]
        legend = "* is clear after Holm's correction. The last row is what the one above it would show 4 times in 5."
        return [
            Table(f"{NAMES[metric]}, {words}", ["", *self.kinds], levels, note, True),
            Table(f"{NAMES[metric]}, {words}, paired", header, cells, legend, True),
        ]

    def verdict(self, words: str) -> str:
        """Sum up the differences in AUC for the mean of the backbones, grouped by their conclusion."""
        if not self.part.covered:
            return f"{words}: none of these ratings has knowledge of its user or item."
        gaps, groups = self._gaps_of(self.shown[-1], "auc"), defaultdict(list)
        for gap in gaps:
            groups[gap["conclusion"]].append(f"{gap['knowledge']} against {gap['baseline']} ({gap['mean']:+.3f})")
        said = " ".join(
            f"{conclusion.capitalize()}{', as the planted gain was missed' * (conclusion == INCONCLUSIVE)}: "
            f"{', '.join(each)}."
            for conclusion, each in groups.items()
        )
        smallest = max(gap["detectable"] for gap in gaps)
        return f"{words}, in AUC ({self.shown[-1]}). {said} A gain of {smallest:.3f} is detectable in each."

    def _gaps_of(self, backbone: str, metric: str) -> list[Json]:
        return [gap for gap in self.gaps if (gap["backbone"], gap["metric"]) == (backbone, metric)]

    def _differences(self, backbones: Sequence[str], metric: str) -> list[Json]:
        """Test each contrast. The controls are a family of their own, so that adding them moves no other p value."""
        keys = [(name, kind, baseline) for name in backbones for kind, baseline in self.contrasts]
        gaps = {key: self.figures[key[0], key[1], metric] - self.figures[key[0], key[2], metric] for key in keys}
        users, items = self.part.sample.sizes
        tests: dict[tuple[str, str, str], PairedTest] = {}
        for controls in (False, True):
            family = [key for key in keys if (key[1] in CONTROLS) == controls]
            found = with_holm([(gaps[key].estimate(), gaps[key].p(), min(users, items)) for key in family])
            tests |= dict(zip(family, found, strict=True))
        better = 1 if metric == "auc" else -1
        words = {key: standing(better * (test.mean or 0), test.clear, min(users, items)) for key, test in tests.items()}
        differences = []
        for key in keys:
            name, kind, baseline = key
            blind = kind not in CONTROLS and words.get((name, PLANTED, NONE), "ahead") != "ahead"
            differences.append(
                {"backbone": name, "knowledge": kind, "baseline": baseline, "metric": metric, **plain(tests[key])}
                | {"users": users, "detectable": gaps[key].detectable()}
                | {"conclusion": INCONCLUSIVE if blind and words[key] == NULL else words[key]}
            )
        return differences


def _contrasts(kinds: Sequence[str]) -> list[tuple[str, str]]:
    real = [kind for kind in kinds if kind not in (NONE, *CONTROLS)]
    return [
        *((kind, NONE) for kind in real),
        *([(WRITTEN[1], WRITTEN[0])] if set(WRITTEN) <= set(kinds) else []),
        *((kind, TITLES) for kind in real if kind != TITLES),
        *((kind, NONE) for kind in kinds if kind in CONTROLS),
    ]


def _words(name: str) -> str:
    return "all late ratings" if name == ALL else name.replace("_", " ")


def _cell(gap: Json) -> str:
    return interval(Estimate(gap["mean"], gap["low"], gap["high"]), True, 3) + (" *" if gap["clear"] else "")
