"""The tables of a run of reviews, and of the difference between two such runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from recflect.core.codec import plain
from recflect.core.errors import InputError, RecflectError
from recflect.core.records import HARD, SIMPLE
from recflect.core.runs import Run
from recflect.evaluation.report.contrasts import pairs
from recflect.evaluation.report.diff import paired_arms
from recflect.evaluation.report.measures import Values, paired, user_means
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import NONE, Table, interval, number
from recflect.evaluation.reviews.scores import (
    CLOSEST_REVIEW,
    LAST_REVIEW,
    ROUGE,
    TRUE_REVIEW,
    WITHOUT_REPEATS,
    Metrics,
    SetScores,
    score_reviews,
)
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.evaluation.statistics.paired import paired_tests, standing
from recflect.store.store import Store

SETS = (SIMPLE, HARD)
NAMES = {"rouge1": "ROUGE-1", "rougeL": "ROUGE-L", "embedding": "embedding", "bertscore": "BERTScore"}
NAMES[WITHOUT_REPEATS] = "ROUGE-L without repeats"
BASELINES = (LAST_REVIEW, CLOSEST_REVIEW)

ScoresBySet = Mapping[tuple[str, str], SetScores]


def review_study(store: Store, run: Run, more: Metrics | None = None) -> Study:
    metrics = {**ROUGE, **_embedding(), **(more or {})}
    by_set = score_reviews(store, run, metrics)
    labels = [arm.label for arm in run.arms]
    agents = {label: {kind: _figures(by_set[label, kind], metrics) for kind in SETS} for label in (*labels, *BASELINES)}
    targets = {kind: _targets(by_set, kind) for kind in SETS}
    contrasts = [*pairs(run.arms), *((label, LAST_REVIEW) for label in labels)]
    gaps = _differences(by_set, contrasts, [*metrics, WITHOUT_REPEATS])
    tables = [_table(kind, agents, metrics, targets[kind]) for kind in SETS if agents[LAST_REVIEW][kind]["cases"]]
    warnings = [
        f"The {kind} set is empty: the data has no such review."
        for kind in SETS
        if not agents[LAST_REVIEW][kind]["cases"]
    ]
    if "embedding" not in metrics:
        warnings.append("The embedding model could not be downloaded, so that measure is left out.")
    if run.status == "partial":
        warnings.append(f"This run is not finished: {run.done:,} of {run.planned:,} traces.")
    settings = run.settings
    description = (
        f"Reviews · {run.data}, {settings.pool} pool · {settings.model_names} · "
        f"{settings.window} earlier rows{'' if settings.ratings else ', no ratings'}"
    )
    figures = {**agents[labels[0]], "agent": labels[0], "agents": agents, "targets": targets, "differences": gaps}
    return Study(run.id, run.status, description, [*tables, _gap_table(gaps)], _verdict(gaps), warnings, figures).saved(
        store
    )


def diff_reviews(store: Store, old: Run, new: Run) -> Study:
    """Compare two runs, pairing cases by their true review so that ratings or history length may differ."""
    if old.job != new.job:
        raise InputError(f"Run {old.id} is one of {old.job}, and run {new.id} one of {new.job}. Give two of a kind.")
    by_set = {
        (f"{label} (run {run.id})", kind): scores
        for run in (old, new)
        for (label, kind), scores in score_reviews(store, run, ROUGE).items()
    }
    contrasts = [(f"{now} (run {new.id})", f"{was} (run {old.id})") for was, now in paired_arms(old, new)]
    gaps = _differences(by_set, contrasts, list(ROUGE))
    warnings = [] if gaps else ["The runs share no case, or no agent."]
    description = f"Reviews: run {new.id} minus run {old.id}, on the cases that both finished"
    return Study(new.id, new.status, description, [_gap_table(gaps)], _verdict(gaps), warnings, {"differences": gaps})


def _embedding() -> Metrics:
    from recflect.models.embeddings import Embedder

    with suppress(RecflectError):
        return {"embedding": Embedder().similarity}
    return {}


def _figures(scores: SetScores, metrics: Metrics) -> dict[str, Any]:
    def estimate(values: Values, name: str) -> dict[str, Any]:
        return plain(mean_interval(list(user_means(values[name]).values()), 0 if name.startswith("rouge") else -1))

    return {
        "cases": len(scores.values["rouge1"]) + len(scores.failed),
        "failed": len(scores.failed),
        **{name: estimate(scores.values, name) for name in (*metrics, WITHOUT_REPEATS)},
        **{f"{name}_failures_as_zero": estimate(scores.with_failures_as_zero(), name) for name in ROUGE},
        "grounded": _rate(scores, "grounded"),
        "wrong_tone": _rate(scores, "wrong_tone"),
        "findings": dict(scores.findings.most_common()),
    }


def _rate(scores: SetScores, name: str) -> dict[str, Any]:
    return plain(rate_interval(list(user_means(scores.values[name]).values()), len(scores.values[name])))


def _targets(by_set: ScoresBySet, kind: str) -> dict[str, Any]:
    """How many true reviews repeat an earlier one, and how often the check finds fault with their own tone."""
    values = by_set[LAST_REVIEW, kind].values
    repeats = len(values["rougeL"]) - len(values[WITHOUT_REPEATS])
    return {"repeats": repeats, "wrong_tone": _rate(by_set[TRUE_REVIEW, kind], "wrong_tone")}


def _differences(by_set: ScoresBySet, contrasts: Sequence[tuple[str, str]], metrics: list[str]) -> list[dict[str, Any]]:
    """Test each pair of agents. Holm's correction runs over all the pairs, for each set and metric."""
    found = []
    for kind, metric in ((kind, metric) for kind in SETS for metric in metrics):
        gaps, as_zero = {}, {}
        for pair in contrasts:
            first, second = (by_set.get((label, kind), SetScores()) for label in pair)
            if by_user := user_means(paired(first.values, second.values, metric)):
                zeroed = user_means(paired(first.with_failures_as_zero(), second.with_failures_as_zero(), metric))
                gaps[pair], as_zero[pair] = list(by_user.values()), fmean(zeroed.values()) if zeroed else None
        for pair, test in zip(gaps, paired_tests(list(gaps.values())), strict=True):
            head = {"agent": pair[0], "baseline": pair[1], "set": kind, "metric": metric}
            found.append({**head, **plain(test), "failures_as_zero": as_zero[pair]})
    return sorted(found, key=lambda each: contrasts.index((each["agent"], each["baseline"])))


def _table(kind: str, agents: dict[str, dict[str, Any]], metrics: Metrics, targets: dict[str, Any]) -> Table:
    columns = [sets[kind] for sets in agents.values()]
    shown = {name: NAMES[name] for name in (*metrics, WITHOUT_REPEATS)}
    shown |= {"wrong_tone": "wrong tone", "grounded": "passes the check"}
    if any(each["failed"] for each in columns):
        shown |= {f"{name}_failures_as_zero": f"{NAMES[name]}, failed = 0" for name in ROUGE}
    rows = [[label, *(interval(Estimate(**each[name]), digits=3) for each in columns)] for name, label in shown.items()]
    for code in dict.fromkeys(code for each in columns for code in each["findings"]):
        counts = (NONE if label in BASELINES else str(agents[label][kind]["findings"].get(code, 0)) for label in agents)
        rows.append([code, *counts])
    rows.append(["cases / failed", *(f"{each['cases']} / {each['failed']}" for each in columns)])
    note = "Each user's latest review." if kind == SIMPLE else "Negative reviews: 2 stars of 5, or fewer."
    note += f" Targets that nearly repeat an earlier review: {targets['repeats']}."
    if (misread := targets["wrong_tone"]["mean"]) is not None:
        note += f" The check calls the tone of {misread:.0%} of the true reviews wrong."
    return Table(f"The {kind} set", ["", *agents], rows, f"{note} Means with 95% intervals over users.", True)


def _gap_table(gaps: list[dict[str, Any]]) -> Table:
    rows = [
        [
            *(f"{each['agent']} − {each['baseline']}", each["set"], NAMES[each["metric"]]),
            interval(Estimate(each["mean"], each["low"], each["high"]), True, 3) + " *" * each["clear"],
            number(each["failures_as_zero"], True, 3),
        ]
        for each in gaps
        if each["metric"].startswith("rouge")
    ]
    header = ["", "set", "metric", "paired by user", "failed = 0"]
    return Table("Differences", header, rows, "* is clear after Holm's correction.")


def _verdict(gaps: list[dict[str, Any]]) -> list[str]:
    said: dict[str, list[str]] = {}
    for each in gaps:
        if each["metric"] == "rougeL":
            part = f"{standing(each['mean'], each['clear'], each['users'])} on the {each['set']} set"
            said.setdefault(f"{each['agent']} against {each['baseline']}", []).append(part)
    return [f"{pair}: by ROUGE-L, {'; '.join(parts)}." for pair, parts in said.items()]
