"""`prompts optimize`: search on the tune pool, then test the winner on the test pool."""

import json
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

from recflect.agents.explanation.task import Explanation
from recflect.core.errors import InputError, ModelError
from recflect.core.extras import require_extra
from recflect.core.options.models import PACE
from recflect.core.records import NEXT
from recflect.core.seeds import digest
from recflect.core.text import counted, require_known
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.cases.perturbing import check_perturbations
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.reporting import report_of
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.packs import load_packs
from recflect.evaluation.running.policy import check_columns
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases, run_stage
from recflect.learning.jobs import OptimizeSettings
from recflect.learning.search.candidates import EXAMPLES, Assembler, Candidate
from recflect.learning.search.trials import Trials, UserCases
from recflect.prompts.files import require_empty
from recflect.prompts.pack import Pack, write_pack

MINIBATCH = 3
FEWEST_VALIDATING, MOST_VALIDATING = 4, 40
CALLS_A_VALIDATING_USER = 30
TEST_USERS = 20


@dataclass(frozen=True)
class Tried:
    """A candidate's figures on the users who validate the search."""

    pack: Pack
    changes: str
    margin: float
    safe: float
    value: float
    score: float


def optimize(runner: Runner, settings: OptimizeSettings) -> Report:
    require_extra("optimize", "prompts optimize")
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1:
        raise InputError("optimize takes one model and one pack.")
    require_known("target", settings.target, ["margin", "safe", *settings.policy.rules])
    require_empty(settings.out)
    check_perturbations(settings.perturbation_references)
    if not settings.perturbation_references:
        raise InputError("The search tries each prompt on a perturbed history too. Name a perturbation.")
    if NEXT in settings.perturbation_references:
        raise InputError(
            f"The search can't use {NEXT}, which has a clean history of its own. Name another perturbation."
        )
    dataset = runner.dataset(settings)
    check_columns(settings, dataset.column_names)
    [start] = load_packs(runner.db, settings, dataset)
    ledgers, command = runner.store.ledgers, digest(settings.model_dump(mode="json", exclude=set(PACE)))
    if not runner.earlier:  # or its run has the search's cost already
        runner.budget.add(ledgers.spent(command))
    runner.budget.record = partial(ledgers.add, command)
    tried, used = _search(runner, settings, dataset, start)
    eligible = [each for each in tried if each.value > tried[0].value and each.safe >= tried[0].safe]
    tested = None
    if best := max(eligible, key=lambda each: each.score, default=None):
        test = settings.part(CompareSettings).changed(pool="test", users=settings.users or TEST_USERS)
        cases = Cases.of(runner.db, test, dataset, CaseMaker(dataset, test).cases(), [start, best.pack])
        tested = report_of(runner.store, replace(run_stage(runner, "compare", cases), command=None))
        write_pack(best.pack, settings.out)
    ledgers.close(command)
    return _report(tried, used, best, tested, settings)


def _search(runner: Runner, settings: OptimizeSettings, dataset: Dataset, start: Pack) -> tuple[list[Tried], int]:
    import gepa

    from recflect.learning.search.adapter import Adapter, example_inputs

    validating, training = _search_users(dataset, settings)
    task, name = Explanation(dataset.catalogue(), settings), Path(settings.out).resolve().name
    assembler = Assembler(start, name, task, {cases[0].user: example_inputs(cases[0].inputs) for cases in training})
    trials = Trials(runner, task, settings.calls, settings.target)
    adapter = Adapter(assembler, trials)
    result = gepa.optimize(
        assembler.first,
        training,
        validating,
        adapter,
        reflection_minibatch_size=MINIBATCH,
        stop_callbacks=adapter.should_stop,
        # Ends a search that has nothing new to try, and so makes no more calls.
        max_metric_calls=3 * settings.calls,
        logger=SimpleNamespace(log=lambda message: None),
        seed=settings.seed,
    )
    if adapter.error:
        raise adapter.error
    if adapter.proposals and all(reply.status != "ok" for reply in adapter.proposals):
        cause = adapter.proposals[-1].error or f"an answer that was {adapter.proposals[-1].status}"
        raise ModelError(f"Every call to the proposer failed, the last with {cause}. Check --proposer-model.")
    if not adapter.proposed and trials.exhausted():
        raise InputError(
            f"No change was tried, as measuring the start took {counted(trials.calls, 'call')}. "
            f"Give --calls {5 * trials.calls} or more."
        )
    tried = []
    for candidate in result.candidates:
        found = trials.run(pack := assembler.pack(candidate), validating)
        means = (fmean(getattr(trial, name) for trial in found) for name in ("margin", "safe", "value", "score"))
        tried.append(Tried(pack, _changes(assembler.first, candidate), *means))
    return tried, trials.calls


def _search_users(dataset: Dataset, settings: OptimizeSettings) -> tuple[list[UserCases], list[UserCases]]:
    """Those who validate candidates, and those whose findings and texts suggest them."""
    validating = min(max(settings.calls // CALLS_A_VALIDATING_USER, FEWEST_VALIDATING), MOST_VALIDATING)
    search = settings.changed(pool="tune", users=4 * validating, severities=settings.severity_levels[-1:])
    users: list[UserCases] = []
    for _, cases in groupby(CaseMaker(dataset, search).cases(), lambda case: case.user):
        clean, _, perturbed, stranger = cases
        if not perturbed.skipped and not stranger.skipped:
            users.append((clean, perturbed, stranger))
    if len(users) < FEWEST_VALIDATING + MINIBATCH:
        raise InputError(
            f"The search needs {FEWEST_VALIDATING + MINIBATCH} users in the tune pool, and {dataset.name} gives "
            f"{len(users)}. Use a larger log, or --perturbations that apply to it."
        )
    validating = min(validating, len(users) - MINIBATCH)
    return users[:validating], users[validating:]


def _changes(first: Candidate, candidate: Candidate) -> str:
    examples = len(json.loads(candidate[EXAMPLES]))
    parts = [
        counted(examples, "example") if part == EXAMPLES else part for part in first if first[part] != candidate[part]
    ]
    return ", ".join(parts) or "the start"


def _report(
    tried: list[Tried], calls: int, best: Tried | None, report: Report | None, settings: OptimizeSettings
) -> Report:
    target, out = settings.target, settings.out
    values = [{"margin": each.margin, "safe": each.safe, target: each.value} for each in tried]
    rows = [
        [f"{each.changes} (chosen)" if each is best else each.changes, *(f"{value:.2f}" for value in own.values())]
        for each, own in zip(tried, values, strict=True)
    ]
    note = "On the tune users who validated the search. These chose the winner, so they flatter it."
    table = Table("Candidates", ["changes", *values[0]], rows, note)
    description = f"Search of {counted(calls, 'call')} from the pack {tried[0].pack.name}"
    candidates = [{"changes": each.changes, **own} for each, own in zip(tried, values, strict=True)]
    figures = {"calls": calls, "candidates": candidates, "pack": None, "improved": False, "test": None}
    if report is None:
        verdict = "Nothing beat the start, so no pack was written. Try more --calls, or a stronger --proposer-model."
        return Report(None, "complete", description, [table], [verdict], [], figures)
    gain, safe = (next(d for d in report.differences if d.metric == name) for name in (target, "safe"))
    improved = gain.clear and (gain.mean or 0) > 0 and (safe.mean or 0) >= 0
    verdict = "The new pack beat the start" if improved else "Nothing clearly beat the start"
    return Report(
        report.run,
        report.status,
        f"{description} · tested on {report.description}",
        [table, *report.tables],
        [f"{verdict} on the test users. The search's best is in {out}.", *report.verdict],
        report.warnings,
        {**figures, "pack": out, "improved": improved, "test": report.json()},
        failed_share=report.failed_share,
        further=report.further,
    )
