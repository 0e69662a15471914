"""The tables of a click study."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recflect.core.codec import plain
from recflect.core.runs import Run
from recflect.evaluation.report.study import Study, written
from recflect.evaluation.report.tables import Table, interval
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.paired import paired_tests, standing
from recflect.learning.clicks.features import Clicks
from recflect.learning.clicks.measures import METRICS, Figure
from recflect.store.store import Store

KINDS = ("none", "titles", "reasoning", "reflection")
CONTRASTS = (("titles", "none"), ("reasoning", "none"), ("reflection", "none"), ("reflection", "reasoning"))
MEAN = "mean of all"
TITLES = {"auc": "AUC", "logloss": "Log loss"}


def click_study(
    store: Store,
    runs: Sequence[Run],
    clicks: Clicks,
    chances: Mapping[tuple[str, str], np.ndarray],
    warnings: list[str],
) -> Study:
    """`chances` has a row for each seed, by backbone and kind of knowledge."""
    backbones = list(dict.fromkeys(backbone for backbone, _ in chances))
    figures = {
        (*key, metric): Figure.of(metric, clicks.test, each) for key, each in chances.items() for metric in METRICS
    }
    figures |= {
        (MEAN, kind, metric): Figure.mean([figures[backbone, kind, metric] for backbone in backbones])
        for kind in KINDS
        for metric in METRICS
    }
    shown = [*backbones, MEAN] if len(backbones) > 1 else backbones
    users, seeds = len(clicks.liked) - 1, len(next(iter(chances.values())))
    gaps = [gap for metric in METRICS for gap in _differences(figures, shown, metric)]
    results = [
        {"backbone": backbone, "knowledge": kind, **{m: plain(figures[backbone, kind, m].estimate()) for m in METRICS}}
        for backbone, kind in chances
    ]
    tables = []
    for metric, title in TITLES.items():
        rows = [
            [name, *(interval(figures[name, kind, metric].estimate(), digits=3) for kind in KINDS)] for name in shown
        ]
        tables.append(Table(title, ["", *KINDS], rows, "95% intervals over users and seeds.", True))
        cells = [[name, *(_cell(g) for g in gaps if (g["backbone"], g["metric"]) == (name, metric))] for name in shown]
        header = ["", *(f"{kind} − {baseline}" for kind, baseline in CONTRASTS)]
        tables.append(Table(f"{title}, paired by user", header, cells, "* is clear after Holm's correction.", True))
    sizes = {
        "users": users,
        "items": len(clicks.categories) - 1,
        "training_rows": len(clicks.training),
        "test_rows": len(clicks.test),
    }
    description = f"Click prediction · {runs[0].data} · {runs[0].settings.model_names} · {seeds} seeds · " + ", ".join(
        f"{count:,} {name.replace('_', ' ')}" for name, count in sizes.items()
    )
    verdict = [_sentence(gap, users) for gap in gaps if (gap["backbone"], gap["metric"]) == (shown[-1], "auc")]
    more = {"runs": [run.id for run in runs], **sizes, "results": results, "differences": gaps}
    tables += [written(store, run) for run in runs]
    return Study(runs[0].id, "complete", description, tables, verdict, warnings, more)


def _differences(
    figures: Mapping[tuple[str, str, str], Figure], backbones: list[str], metric: str
) -> list[dict[str, Any]]:
    """Holm's correction runs over the single backbones' contrasts, and apart from them over their mean's."""
    found = []
    for family in ([name for name in backbones if name != MEAN], [name for name in backbones if name == MEAN]):
        keys = [(name, kind, baseline) for name in family for kind, baseline in CONTRASTS]
        gaps = (figures[name, kind, metric] - figures[name, baseline, metric] for name, kind, baseline in keys)
        tests = paired_tests([gap.pseudo_values() for gap in gaps])
        for (name, kind, baseline), test in zip(keys, tests, strict=True):
            found.append({"backbone": name, "knowledge": kind, "baseline": baseline, "metric": metric, **plain(test)})
    return found


def _cell(gap: Mapping[str, Any]) -> str:
    return interval(Estimate(gap["mean"], gap["low"], gap["high"]), True, 3) + " *" * bool(gap["clear"])


def _sentence(gap: Mapping[str, Any], users: int) -> str:
    word = standing(gap["mean"], gap["clear"], users)
    return f"{gap['knowledge']} against {gap['baseline']}: {word} in AUC ({gap['backbone']}, {gap['mean']:+.3f})."
