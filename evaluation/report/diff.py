"""What changed from one run to another, in its settings and in its results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from recflect.core.records import CLEAN, case_label
from recflect.core.runs import Result, Run
from recflect.core.text import counted, one_line
from recflect.evaluation.report.contrasts import differences
from recflect.evaluation.report.measures import Key
from recflect.evaluation.report.model import Difference
from recflect.evaluation.report.tables import LABELS, Table, difference_cells, number
from recflect.evaluation.report.tally import Tally
from recflect.evaluation.report.verdict import HEADLINE, finding
from recflect.evaluation.statistics.intervals import FEWEST_USERS
from recflect.evaluation.writing.packs import pack_of
from recflect.prompts.pack import Pack, pack_diff
from recflect.store.store import Store

NOTICEABLE = 0.05
LISTED = 8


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

    @property
    def gain(self) -> float:
        """Grounding counts for more than any change in robustness."""
        return 2 * (self.grounded_after - self.grounded_before) + (self.robustness or 0)


@dataclass(frozen=True)
class RunDiff:
    """`differences` are the second run less the first, on the cases that the two share."""

    before: int
    after: int
    comparable: bool
    settings: dict[str, tuple[Any, Any]]
    prompts: dict[str, str]
    differences: list[Difference]
    better: list[Change]
    worse: list[Change]
    verdict: list[str]
    warnings: list[str]

    def regressions(self, metric: str) -> Iterator[str]:
        """A result that is missing counts as a regression."""
        found = [each for each in self.differences if each.metric == metric]
        if not self.comparable or not found or any(each.users < FEWEST_USERS for each in found):
            yield f"Gate missed: {metric} takes two finished runs of the same cases, with {FEWEST_USERS} or more users."
        for each in found:
            if each.clear and (each.mean or 0) < 0:
                yield f"Gate missed: the {metric} of {each.agent} fell by {-(each.mean or 0):.3f}."


def diff_runs(store: Store, old: Run, new: Run) -> RunDiff:
    old_cases, new_cases = store.runs.fingerprints(old.id), store.runs.fingerprints(new.id)
    same = {key for key, fingerprint in old_cases.items() if new_cases.get(key) == fingerprint}
    # Every score is against the clean case, so a user whose clean case differs has no case in common.
    same = {key for key in same if (key[0], CLEAN, 0) in same}
    pairs = paired_arms(old, new)
    before, after = (_results(store, run, same) for run in (old, new))
    tallies, changes = {}, []
    for was, now in pairs:
        for name, results in ((f"{was} (before)", before[was]), (now, after[now])):
            tallies[name] = Tally()
            for result in results.values():
                tallies[name].add(result)
        changes += [
            _change(before[was][key], each) for key, each in after[now].items() if key in before[was] and each.perturbed
        ]
    gaps = differences(tallies, [(now, f"{was} (before)") for was, now in pairs]) if same else []
    changes.sort(key=lambda change: -abs(change.gain))
    warnings = list(_warnings(old, new, len(same), len(old_cases), len(new_cases), len(pairs)))
    first, second = old.settings.model_dump(mode="json"), new.settings.model_dump(mode="json")
    return RunDiff(
        before=old.id,
        after=new.id,
        comparable=not warnings,
        settings={name: (first[name], second[name]) for name in first if first[name] != second[name]},
        prompts=_prompt_changes(store, old, new, pairs),
        differences=[replace(each, baseline=each.baseline.removesuffix(" (before)")) for each in gaps],
        better=[change for change in changes if change.gain >= NOTICEABLE],
        worse=[change for change in changes if change.gain <= -NOTICEABLE],
        verdict=[
            f"{now}, against run {old.id}: {finding([d for d in gaps if d.agent == now and d.metric in HEADLINE])}"
            for _, now in pairs
            if same
        ],
        warnings=warnings,
    )


def diff_tables(diff: RunDiff) -> list[Table]:
    settings = [[name, *(one_line(_setting(value)) for value in values)] for name, values in diff.settings.items()]
    gaps = [
        [d.agent, LABELS.get(d.metric, d.metric), *difference_cells(d)[:3]]
        for d in diff.differences
        if d.metric in HEADLINE
    ]
    tables = [
        Table("Settings that differ", ["", f"run {diff.before}", f"run {diff.after}"], settings),
        Table(
            f"Run {diff.after} − run {diff.before}", ["agent", "metric", "paired by user", "p (Holm)", "users"], gaps
        ),
    ]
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
                " → ".join("yes" if grounded else "no" for grounded in (each.grounded_before, each.grounded_after)),
            ]
            for each in changes[:LISTED]
        ]
        header = ["traces", "agent", "user", "case", "robustness", "grounded"]
        tables.append(Table(f"{counted(len(changes), 'case')} got {word}", header, rows))
    return [table for table in tables if table.rows]


def _setting(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "default" if value is None else str(value)


def paired_arms(old: Run, new: Run) -> list[tuple[str, str]]:
    """By label; two runs of one agent each are paired whatever they are called."""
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
    return Change(after.agent, after.user, case, before.id, after.id, before.audit.grounded, after.audit.grounded, gap)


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
