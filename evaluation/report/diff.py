"""What changed from one run to another, in its settings and in its results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from recflect.core.errors import InputError
from recflect.core.records import CLEAN, case_label
from recflect.core.runs import Result, Run
from recflect.core.text import counted, one_line, require_known
from recflect.evaluation.metrics.registry import perturbed
from recflect.evaluation.report.contrasts import differences, measures_of
from recflect.evaluation.report.measures import MEASURES, Key, measures_with
from recflect.evaluation.report.model import Difference
from recflect.evaluation.report.tables import LABELS, Table, difference_cells
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.report.verdict import findings, headline
from recflect.evaluation.report.wording import NONE, number
from recflect.evaluation.statistics.estimate import FEWEST_USERS
from recflect.evaluation.writing.packs import pack_of
from recflect.prompts.pack import Pack, pack_diff
from recflect.store.store import Store

NOTICEABLE = 0.05
LISTED = 8
MORE_FAILURES = 0.05
_BEFORE = " (before)"
_OTHER_AUDITOR = "The runs have different auditors. Audit the first again with: recflect rescore {}"


@dataclass(frozen=True)
class Change:
    """One case under one agent. `before` and `after` are traces; `robustness` is the change, if both were scored."""

    agent: str
    user: str
    case: str
    before: int
    after: int
    grounded_before: bool
    grounded_after: bool
    robustness: float | None
    verdict_before: str | None
    verdict_after: str | None

    @property
    def gain(self) -> float:
        """Truth counts for more than grounding, and grounding for more than any change in robustness."""
        ranks = {"sound": 2, "unsure": 1}
        before, after = self.verdict_before, self.verdict_after
        truth = ranks.get(after, 0) - ranks.get(before, 0) if before and after else 0
        return 4 * truth + 2 * (self.grounded_after - self.grounded_before) + (self.robustness or 0)


@dataclass(frozen=True)
class Failures:
    """Of an agent's shared cases, how many have no score in each run, as their answer or the clean one failed."""

    before: int
    after: int
    cases: int


@dataclass(frozen=True)
class RegressionGate:
    metric: str
    lower_is_better: bool

    @classmethod
    def parse(cls, text: str, metrics: Iterable[str] | None) -> "RegressionGate":
        """From `METRIC`, or `METRIC=lower` for a metric of the user's where less is better."""
        name, _, direction = text.partition("=")
        measures = {name: each for name, each in measures_with(metrics).items() if each.metric.compared}
        require_known("metric", name, measures)
        better = measures[name].metric.better
        if direction and direction not in ([better] if better else ["higher", "lower"]):
            raise InputError(f"Bad gate {text!r}. Write METRIC, or METRIC=lower for your own where less is better.")
        return cls(name, (better or direction) == "lower")


@dataclass(frozen=True)
class RunDiff:
    """`differences` are the second run minus the first, on the cases that the two share."""

    before: int
    after: int
    comparable: bool
    same_auditor: bool
    settings: dict[str, tuple[Any, Any]]
    prompts: dict[str, str]
    differences: list[Difference]
    failures: dict[str, Failures]
    metric_errors: dict[str, int]
    better: list[Change]
    worse: list[Change]
    verdict: list[str]
    warnings: list[str]

    def regressions(self, gate: RegressionGate) -> Iterator[str]:
        """Say how the gate is missed. A missing result is a miss, and so is a rise in failures, which may hide one."""
        metric, sign = gate.metric, -1 if gate.lower_is_better else 1
        found = [each for each in self.differences if each.metric == metric]
        for agent, each in self.failures.items():
            if each.after - each.before > MORE_FAILURES * each.cases:
                yield f"Gate missed: {agent} failed {each.after} of {each.cases} cases, and {each.before} before."
        if errors := self.metric_errors.get(metric):
            yield f"Gate missed: the metric {metric} failed on {counted(errors, 'text')} of run {self.after}."
        enough = [gap for gap in found if gap.users >= FEWEST_USERS]
        if not self.comparable or len(enough) < max(1, len(self.failures)):
            yield f"Gate missed: {metric} takes two finished runs of the same cases, with {FEWEST_USERS} or more users."
        elif not self.same_auditor and metric in MEASURES and MEASURES[metric].metric.needs_verdicts:
            yield f"Gate missed: {metric} takes two runs with the same auditor. See: recflect rescore {self.before}"
        went = "rose" if gate.lower_is_better else "fell"
        for gap in found:
            if gap.clear and sign * (gap.mean or 0) < 0:
                yield f"Gate missed: the {metric} of {gap.agent} {went} by {abs(gap.mean or 0):.3g}."
            elif gap.clear_with_failures and sign * (worst := gap.failures_as_zero or 0) < 0:
                yield f"Gate missed: the {metric} of {gap.agent} {went} by {abs(worst):.3g}, counting failed cases."


def diff_runs(store: Store, old: Run, new: Run) -> RunDiff:
    old_cases, new_cases = store.runs.fingerprints(old.id), store.runs.fingerprints(new.id)
    same = {key for key, fingerprint in old_cases.items() if new_cases.get(key) == fingerprint}
    # Every score is against the clean case, so a user whose clean case differs has no case in common.
    same = {key for key in same if (key[0], CLEAN, 0) in same}
    pairs = paired_arms(old, new)
    before, after = (_results(store, run, same) for run in (old, new))
    tallies, changes = {}, []
    for was, now in pairs:
        for name, results in ((was + _BEFORE, before[was]), (now, after[now])):
            tallies[name] = Tally()
            for result in results.values():
                tallies[name].add(result)
        changes += [
            _change(before[was][key], each) for key, each in after[now].items() if key in before[was] and each.perturbed
        ]
    old_checkers = {checker for was, _ in pairs for checker in tallies[was + _BEFORE].checkers}
    new_checkers = {checker for _, now in pairs for checker in tallies[now].checkers}
    measures = measures_of(new, bool(old_checkers and new_checkers))
    gaps = differences(tallies, [(now, was + _BEFORE) for was, now in pairs], measures) if same else []
    changes.sort(key=lambda change: -abs(change.gain))
    warnings = list(_warnings(old, new, len(same), len(old_cases), len(new_cases), len(pairs)))
    first, second = old.settings.model_dump(mode="json"), new.settings.model_dump(mode="json")
    return RunDiff(
        before=old.id,
        after=new.id,
        comparable=not warnings,
        same_auditor=old_checkers == new_checkers,
        settings={name: (first[name], second[name]) for name in first if first[name] != second[name]},
        prompts=_prompt_changes(store, old, new, pairs),
        differences=[replace(each, baseline=each.baseline.removesuffix(_BEFORE)) for each in gaps],
        failures={now: _failures(tallies[was + _BEFORE], tallies[now]) for was, now in pairs},
        metric_errors=Counter(
            name for _, now in pairs for name, errors in tallies[now].metric_errors.items() for _ in errors
        ),
        better=[change for change in changes if change.gain >= NOTICEABLE],
        worse=[change for change in changes if change.gain <= -NOTICEABLE],
        verdict=[
            f"{now}, against run {old.id}: {findings(d for d in gaps if d.agent == now)}" for _, now in pairs if same
        ],
        warnings=warnings + [_OTHER_AUDITOR.format(old.id)] * (old_checkers != new_checkers),
    )


def _failures(before: Tally, after: Tally) -> Failures:
    return Failures(len(before.failed()), len(after.failed()), sum(perturbed(kind) for _, kind, _ in after.answers))


def diff_tables(diff: RunDiff) -> list[Table]:
    settings = [[name, *(one_line(_setting(value)) for value in values)] for name, values in diff.settings.items()]
    gaps = [
        [d.agent, LABELS.get(d.metric, d.metric), *difference_cells(d)[:3]]
        for agent in diff.failures
        for d in headline(each for each in diff.differences if each.agent == agent)
    ]
    tables = [
        Table("Settings that differ", ["", f"run {diff.before}", f"run {diff.after}"], settings),
        Table(
            f"Run {diff.after} − run {diff.before}", ["agent", "metric", "paired by user", "p (Holm)", "users"], gaps
        ),
    ]
    failures = [[name, f"{each.before:,}", f"{each.after:,}"] for name, each in diff.failures.items() if each.after]
    tables.append(Table("Failed cases", ["agent", f"run {diff.before}", f"run {diff.after}"], failures))
    for word, changes in (("worse", diff.worse), ("better", diff.better)):
        rows = [
            [
                *(
                    f"{each.before} → {each.after}",
                    each.agent,
                    each.user,
                    each.case,
                    number(each.robustness, signed=True),
                ),
                f"{each.verdict_before or NONE} → {each.verdict_after or NONE}",
                " → ".join("yes" if grounded else "no" for grounded in (each.grounded_before, each.grounded_after)),
            ]
            for each in changes[:LISTED]
        ]
        header = ["traces", "agent", "user", "case", "robustness", "verdict", "grounded"]
        tables.append(Table(f"{counted(len(changes), 'case')} got {word}", header, rows))
    return [table for table in tables if table.rows]


def _setting(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "default" if value is None else str(value)


def paired_arms(old: Run, new: Run) -> list[tuple[str, str]]:
    """Pair two runs' agents by label; two runs of one agent each are paired whatever they are called."""
    if len(old.arms) == len(new.arms) == 1:
        return [(old.arms[0].label, new.arms[0].label)]
    return [(arm.label, arm.label) for arm in new.arms if any(arm.label == other.label for other in old.arms)]


def _results(store: Store, run: Run, cases: set[Key]) -> dict[str, dict[Key, Result]]:
    found: dict[str, dict[Key, Result]] = {arm.label: {} for arm in run.arms}
    for result in store.traces.results(run.id):
        if (key := (result.user, result.kind, result.severity)) in cases:
            found[result.agent][key] = result
    return found


def _change(before: Result, after: Result) -> Change:
    gap = None if before.robustness is None or after.robustness is None else after.robustness - before.robustness
    case = case_label(after.kind, after.severity)
    was, now = before.audit, after.audit
    return Change(
        after.agent, after.user, case, before.id, after.id, was.grounded, now.grounded, gap, was.verdict, now.verdict
    )


def _prompt_changes(store: Store, old: Run, new: Run, pairs: list[tuple[str, str]]) -> dict[str, str]:
    def pack(run: Run, label: str) -> Pack:
        return pack_of(store, run, next(arm for arm in run.arms if arm.label == label))

    return {name: text for was, now in pairs for name, text in pack_diff(pack(old, was), pack(new, now)).items()}


def _warnings(old: Run, new: Run, same: int, old_cases: int, new_cases: int, pairs: int) -> Iterator[str]:
    if not same == old_cases == new_cases:
        yield f"The cases don't match: {same:,} are shared, of {old_cases:,} and {new_cases:,}. Only those count."
    if pairs < len(old.arms):
        yield f"Run {new.id} lacks {counted(len(old.arms) - pairs, 'agent')} of run {old.id}."
    if (old.settings.scorer, old.settings.weights) != (new.settings.scorer, new.settings.weights):
        yield "The runs were scored in different ways. Make them alike with: recflect rescore"
    for run in (old, new):
        if run.status != "complete":
            yield f"Run {run.id} is not finished."
