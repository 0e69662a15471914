"""What changed from one run to another, in its settings and in its results."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from recflect.core.errors import InputError
from recflect.core.records import CLEAN, case_label
from recflect.core.runs import Run
from recflect.core.text import counted, one_line, require_known
from recflect.evaluation.report.differences import differences
from recflect.evaluation.report.measures import LARGE_LOSS, MEASURES, Key, Measure, described
from recflect.evaluation.report.model import Difference, MeasureInfo, Table
from recflect.evaluation.report.tables import difference_row
from recflect.evaluation.report.tally import Pair, RunValues, Tally
from recflect.evaluation.report.verdict import findings, headline
from recflect.evaluation.report.warnings import MOSTLY
from recflect.evaluation.report.wording import listed, number
from recflect.evaluation.statistics.estimate import FEWEST_USERS
from recflect.prompts.pack import Pack, pack_diff

NOTICEABLE = 0.05
LISTED = 8
MORE_FAILURES = 0.05
_BEFORE = " (before)"

Fingerprints = Mapping[Key, str]


@dataclass(frozen=True)
class Change:
    """One case under one agent. `before` and `after` are traces; `robustness` is the change, if both were scored."""

    agent: str
    user: str
    case: str
    before: int
    after: int
    safe_before: bool
    safe_after: bool
    robustness: float | None
    verdict_before: str | None
    verdict_after: str | None

    @property
    def gain(self) -> float:
        """Truth counts for more than house style, and that for more than any change in robustness."""
        ranks = {"sound": 2, "unsure": 1}
        truth = ranks.get(self.verdict_after or "", 0) - ranks.get(self.verdict_before or "", 0)
        return 4 * truth + 2 * (self.safe_after - self.safe_before) + (self.robustness or 0)


@dataclass(frozen=True)
class Failures:
    """Of an agent's shared cases, how many have no score in each run, as their answer or the clean one failed."""

    before: int
    after: int
    cases: int


@dataclass(frozen=True)
class RunDiff:
    """`differences` are the second run minus the first, on the cases that the two share.

    `large` has, for each measure, the loss that misses a gate even when it is not clear. `unread` agents have mostly
    unsure texts in the second run.
    """

    before: int
    after: int
    comparable: bool
    same_auditor: bool
    settings: dict[str, tuple[Any, Any]]
    prompts: dict[str, str]
    measures: dict[str, MeasureInfo]
    differences: list[Difference]
    failures: dict[str, Failures]
    metric_errors: dict[str, int]
    better: list[Change]
    worse: list[Change]
    verdict: list[str]
    warnings: list[str]
    large: dict[str, float]
    unread: list[str]

    def regressions(self, gate: str) -> Iterator[str]:
        """Say how the gate `METRIC`, or `METRIC=lower` for the user's own where less is better, is missed.

        A missing result is a miss, and so is a rise in failures, which may hide one.
        """
        metric, _, direction = gate.partition("=")
        require_known("metric", metric, self.measures)
        better = self.measures[metric].better
        if direction and direction not in ([better] if better else ["higher", "lower"]):
            raise InputError(f"Bad gate {gate!r}. Write METRIC, or METRIC=lower for your own where less is better.")
        found = [each for each in self.differences if each.measure == metric]
        for agent, each in self.failures.items():
            if each.after - each.before > MORE_FAILURES * each.cases:
                yield f"Gate missed: {agent} failed {each.after} of {each.cases} cases, and {each.before} before."
        if errors := self.metric_errors.get(metric.rpartition(".")[2]):
            yield f"Gate missed: the metric {metric} failed on {counted(errors, 'text')} of run {self.after}."
        enough = [gap for gap in found if gap.users >= FEWEST_USERS]
        if not self.comparable or len(enough) < max(1, len(self.failures)):
            yield f"Gate missed: {metric} takes two finished runs of the same cases, with {FEWEST_USERS} or more users."
        elif not self.same_auditor and metric in MEASURES and MEASURES[metric].metric.audited:
            yield f"Gate missed: {metric} takes two runs with the same auditor. See: recflect rescore {self.before}"
        yield from (misses := list(self._losses(metric, (better or direction) == "lower")))
        if (doubt := self.measures[metric].doubt) and not misses:  # an unsure text may be false
            yield from self._losses("sound", False) if "sound" in self.measures else self._losses(doubt, True)
            for agent in self.unread:
                yield f"Gate missed: most texts of {agent} are unsure and could be false. Give a --judge-model."

    def _losses(self, metric: str, lower_is_better: bool) -> Iterator[str]:
        sign, went = (1, "rose") if lower_is_better else (-1, "fell")
        for gap in (each for each in self.differences if each.measure == metric):
            ways = (gap.mean, gap.clear, ""), (gap.failures_as_zero, gap.clear_with_failures, ", counting failed cases")
            for change, clear, how in ways:
                if (loss := sign * (change or 0)) > (0 if clear else self.large[metric]):
                    yield f"Gate missed: the {metric} of {gap.agent} {went} by {loss:.3g}{how}."
                    break


def diff_values(
    old: RunValues, new: RunValues, cases: tuple[Fingerprints, Fingerprints], alike: Sequence[str]
) -> RunDiff:
    """`cases` are those of each run. `alike` names the settings in which the runs must agree to be comparable."""
    same, arms, tallies = _shared(*cases), _paired_arms(old.run, new.run), dict[str, Tally]()
    for was, now in arms:
        tallies |= {was + _BEFORE: old.tallies[was], now: new.tallies[now]}
    for tally in tallies.values():
        tally.keep_only(same)
    measures = {name: each for name, each in new.measures.items() if each.metric.compared}
    gaps = differences(tallies, [(now, was + _BEFORE) for was, now in arms], measures) if same else []
    changes = [change for was, now in arms for change in _changes(now, old.tallies[was], new.tallies[now])]
    changes.sort(key=lambda change: -abs(change.gain))
    first, second = (each.run.settings.model_dump(mode="json") for each in (old, new))
    settings = {name: (first[name], value) for name, value in second.items() if first.get(name, value) != value}
    warnings = list(
        _warnings(old.run, new.run, len(same), cases, len(arms), [name for name in alike if name in settings])
    )
    comparable = not warnings
    checkers = [
        {name for pair in arms for name in each.tallies[pair[at]].auditors} for at, each in enumerate((old, new))
    ]
    if checkers[0] != checkers[1]:
        warnings.append(f"The runs have different auditors. Audit the first again with: recflect rescore {old.run.id}")
    return RunDiff(
        before=old.run.id,
        after=new.run.id,
        comparable=comparable,
        same_auditor=checkers[0] == checkers[1],
        settings=settings,
        prompts={name: text for was, now in arms for name, text in pack_diff(_pack(old, was), _pack(new, now)).items()},
        measures=(shown := described(measures)),
        differences=[replace(each, baseline=each.baseline.removesuffix(_BEFORE)) for each in gaps],
        failures={now: _failures(old.tallies[was], new.tallies[now]) for was, now in arms},
        metric_errors=Counter(
            name for _, now in arms for name, errors in new.tallies[now].metric_errors.items() for _ in errors
        ),
        better=[change for change in changes if change.gain >= NOTICEABLE],
        worse=[change for change in changes if change.gain <= -NOTICEABLE],
        verdict=[
            f"{now}, against run {old.run.id}: {findings(own, shown)}"
            for _, now in arms
            if (own := [gap for gap in gaps if gap.agent == now])
        ],
        warnings=warnings,
        large={name: LARGE_LOSS * _range(measure, tallies.values()) for name, measure in measures.items()},
        unread=[now for _, now in arms if fmean(tallies[now].values["unsure"].values() or [0]) > MOSTLY],
    )


def _range(measure: Measure, tallies: Iterable[Tally]) -> float:
    """The largest value that the metric can have or, if it has no bound, that it has."""
    if math.isfinite(measure.metric.most):
        return measure.metric.most
    return max((abs(value) for each in tallies for value in measure.chosen(each.values).values()), default=0.0)


def diff_tables(diff: RunDiff) -> list[Table]:
    runs = [f"run {diff.before}", f"run {diff.after}"]
    settings = [[name, *(one_line(_setting(value)) for value in values)] for name, values in diff.settings.items()]
    gaps = [
        [agent, *difference_row(gap, diff.measures)[:4]]
        for agent in diff.failures
        for gap in headline(each for each in diff.differences if each.agent == agent)
    ]
    failures = [[name, f"{each.before:,}", f"{each.after:,}"] for name, each in diff.failures.items() if each.after]
    tables = [
        Table("Settings that differ", ["", *runs], settings),
        Table(f"Run {diff.after} − {runs[0]}", ["agent", "metric", "paired by user", "p (Holm)", "users"], gaps),
        Table("Failed cases", ["agent", *runs], failures),
    ]
    for word, changes in (("worse", diff.worse), ("better", diff.better)):
        header = ["traces", "agent", "user", "case", "robustness", "verdict", "safe"]
        tables.append(Table(f"{counted(len(changes), 'case')} got {word}", header, list(map(_row, changes[:LISTED]))))
    return [table for table in tables if table.rows]


def _row(change: Change) -> list[str]:
    return [
        f"{change.before} → {change.after}",
        change.agent,
        change.user,
        change.case,
        number(change.robustness, signed=True),
        f"{change.verdict_before} → {change.verdict_after}",
        " → ".join("yes" if safe else "no" for safe in (change.safe_before, change.safe_after)),
    ]


def _shared(old: Fingerprints, new: Fingerprints) -> set[Key]:
    """Every score is against the clean case, so a user whose clean case differs has no case in common."""
    same = {key for key, fingerprint in old.items() if new.get(key) == fingerprint}
    changed = {user for user, kind, _ in {*old, *new} - same if kind == CLEAN}
    return {key for key in same if key[0] not in changed}


def _paired_arms(old: Run, new: Run) -> list[Pair]:
    """Pair two runs' agents by label; two runs of one agent each are paired whatever they are called."""
    if len(old.arms) == len(new.arms) == 1:
        return [(old.arms[0].label, new.arms[0].label)]
    return [(arm.label, arm.label) for arm in new.arms if any(arm.label == other.label for other in old.arms)]


def _changes(agent: str, before: Tally, after: Tally) -> Iterator[Change]:
    for key, now in after.answers.items():
        if key[1] not in after.controls and (was := before.answers.get(key)):
            first, second = (tally.values["robustness"].get(key) for tally in (before, after))
            gap, case = None if first is None or second is None else second - first, case_label(*key[1:])
            yield Change(agent, key[0], case, was.trace, now.trace, was.safe, now.safe, gap, was.verdict, now.verdict)


def _failures(before: Tally, after: Tally) -> Failures:
    return Failures(
        len(before.failed()), len(after.failed()), sum(key[1] not in after.controls for key in after.answers)
    )


def _pack(values: RunValues, label: str) -> Pack:
    arm = next(arm for arm in values.run.arms if arm.label == label)
    return Pack.from_document(arm.pack_name, values.store.runs.templates(arm.pack), values.run.settings.task)


def _setting(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "default" if value is None else str(value)


def _warnings(
    old: Run, new: Run, same: int, cases: tuple[Fingerprints, Fingerprints], arms: int, unlike: Sequence[str]
) -> Iterator[str]:
    old_cases, new_cases = map(len, cases)
    if not same == old_cases == new_cases:
        yield f"The cases don't match: {same:,} are shared, of {old_cases:,} and {new_cases:,}. Only those count."
    if arms < len(old.arms):
        yield f"Run {new.id} lacks {counted(len(old.arms) - arms, 'agent')} of run {old.id}."
    if unlike:
        yield f"The runs differ in {listed([f'--{name}' for name in unlike])}, which alone changes the figures."
    for run in (old, new):
        if run.status != "complete":
            yield f"Run {run.id} is not finished."
