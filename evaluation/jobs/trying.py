"""Trying versions of a pack on one run's cases, with its agents and settings, so that their scores compare."""

from collections.abc import Iterable
from dataclasses import dataclass

from recflect.checks.patterns.reader import Patterns
from recflect.core.arms import Arm
from recflect.core.errors import InputError
from recflect.core.options.checking import PATTERNS, CheckOptions
from recflect.core.options.metrics import SCORING
from recflect.core.records import Case, Catalogue
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.data.private import public_case
from recflect.evaluation.jobs.suite.job import SuiteSettings
from recflect.evaluation.jobs.suite.reading import suite_cases
from recflect.evaluation.running.arms import Plan
from recflect.evaluation.running.packs import check_edit, pack_of
from recflect.evaluation.running.stored import versioned
from recflect.prompts.pack import Pack
from recflect.store.store import Store

CASES_CHECKED = 200
# Beside its cases, its agent, its model and its pack, these decide a text or its score.
_ALIKE = {
    *CheckOptions.model_fields,
    *SCORING,
    *("task", "seed", "rounds", "drafts", "evidence", "temperature", "max_tokens", "frequency_penalty", "extra_body"),
    *("base_url", "servers", "reflector_model", "reflector_base_url", "judge_model", "judge_base_url", "breaks"),
}


@dataclass(frozen=True)
class PromptTrial:
    """One version's texts by one agent."""

    run: Run
    arm: Arm


class PromptTrials:
    """Those on the cases of `run`. What it learns of another run's cases is remembered."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._same_cases = {run.id: True}

    def find(self, store: Store) -> dict[tuple[str, str, str], PromptTrial]:
        """By pack, agent and model: the latest, unless only an earlier one is finished."""
        runs = [each for each in store.runs.all() if self._is_alike(each) and not _has_older_auditor(store, each)]
        if unknown := [each.id for each in runs if each.id not in self._same_cases]:
            own = store.runs.fingerprints(self.run.id)
            self._same_cases |= {each: store.runs.fingerprints(each) == own for each in unknown}
        in_turn = sorted(runs, key=lambda each: (each.status == "complete" or each.running, each.id))
        trials = (PromptTrial(each, arm) for each in in_turn if self._same_cases[each.id] for arm in each.arms)
        return {(each.arm.pack, each.arm.agent, each.arm.model): each for each in trials}

    def plan(self, store: Store, pack: Pack) -> int:
        """Store a run of this pack, for `resume` to write."""
        run, runs = self.run, store.runs
        self.check(store, pack)
        cases = map(runs.case, runs.case_ids(run.id))
        return _create(store, run.settings, pack, run.data, runs.catalogue(run.id), cases, run.job)

    def check(self, store: Store, pack: Pack) -> None:
        """Refuse a pack with a mistake, or with a column that these cases lack."""
        cases = list(map(store.runs.case, store.runs.case_ids(self.run.id)[:CASES_CHECKED]))
        check_edit(pack_of(store, self.run, self.run.arms[-1]), pack, cases)

    def _is_alike(self, other: Run) -> bool:
        run = self.run
        is_as_long = other.planned * len(run.arms) == run.planned * len(other.arms)
        return is_as_long and other.job == run.job and _deciding(other) == _deciding(run)


def plan_on_suite(store: Store, run: Run, pack: Pack, path: str) -> int:
    """Store a run of this pack on a suite, with the agents and settings of `run`."""
    if run.settings.task != "explanation":
        raise InputError(f"A suite holds explanations, and run {run.id} is of the task {run.settings.task}.")
    made = suite_cases(run.settings.changed(suite=path).part(SuiteSettings), [pack])
    cases = (public_case(case, run.settings.policy) for case in made.cases)
    return _create(store, made.settings, pack, made.data, made.catalogue, cases, "suite")


def _create(
    store: Store, settings: Settings, pack: Pack, data: str, catalogue: Catalogue, cases: Iterable[Case], job: str
) -> int:
    plan = versioned(store, Plan.of(settings, catalogue, [pack]), [pack])
    settings = settings.changed(prompts=(plan.arms[0].pack_name,), cache=True)
    return store.runs.create(settings, data, plan.arms, plan.packs, catalogue, cases, job)


def _has_older_auditor(store: Store, run: Run) -> bool:
    exam = store.audits.exam(run.id)
    is_audited = run.settings.task == "explanation" and run.status == "complete" and not run.running
    # A plug-in's version is not known without loading it.
    is_current = exam and (run.settings.reader != PATTERNS or exam.checker.partition(" + ")[0] == Patterns.name)
    return is_audited and not is_current


def _deciding(run: Run) -> object:
    return run.settings.model_dump(mode="json", include=_ALIKE)
