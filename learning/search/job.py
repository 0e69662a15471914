"""`prompts optimize`: search on the tune pool, then test the winner on the test pool."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

from recflect.agents.explanation.task import Explanation
from recflect.core.codec import plain
from recflect.core.errors import InputError
from recflect.core.extras import require_extra
from recflect.core.progress import Progress
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.report.build import build_report
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table, main_tables
from recflect.evaluation.running.start import checked_data, new_run, require_finished
from recflect.evaluation.writing.packs import load_packs
from recflect.learning.search.candidates import EXAMPLES, Assembler, Candidate
from recflect.learning.search.trials import Cases, Trials
from recflect.models.session import Models, Servers, connect, start_servers
from recflect.prompts.files import require_empty
from recflect.prompts.pack import Pack, write_pack
from recflect.store.store import Store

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
    grounded: float
    score: float


def optimize(db: str, settings: Settings, out: str, calls: int, progress: Progress) -> Study:
    require_extra("optimize", "prompts optimize")
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1 or settings.task != "explanation":
        raise InputError("optimize takes one model and one pack of the explanation task.")
    require_empty(out)
    settings = settings.model_copy(update={"agents": ("single-pass",), "rotate": True, "knowledge": False})
    dataset = checked_data(settings, progress)
    [start] = load_packs(settings, dataset)
    with start_servers(settings, progress) as servers:
        tried, used = _search(db, settings, dataset, start, Path(out).resolve().name, calls, servers, progress)
        eligible = [each for each in tried if each.margin > tried[0].margin and each.grounded >= tried[0].grounded]
        best = max(eligible, key=lambda each: each.score, default=None)
        if best is None:
            return _study(tried, used, None, None, out)
        test = settings.model_copy(update={"pool": "test", "users": settings.users or TEST_USERS})
        cases, packs = CaseMaker(dataset, test).cases(), [start, best.pack]
        with new_run(db, test, dataset, cases, progress, packs=packs, servers=servers, staged=True) as (store, run):
            require_finished(run)
            write_pack(best.pack, out)
            return _study(tried, used, best, build_report(store, run), out)


def _search(
    db: str,
    settings: Settings,
    dataset: Dataset,
    start: Pack,
    name: str,
    calls: int,
    servers: Servers,
    progress: Progress,
) -> tuple[list[Tried], int]:
    import gepa

    from recflect.learning.search.adapter import Adapter, example_inputs

    validating, training = _search_users(dataset, settings, calls)
    task = Explanation(dataset.catalogue(), settings)
    assembler = Assembler(start, name, task, {cases[0].user: example_inputs(cases[0].inputs) for cases in training})
    with Store(db, create=True) as store, _connected(servers, settings, progress) as (loop, models):
        trials = Trials(loop, task, models, settings, store.replies if settings.cache else None, calls, progress)
        adapter = Adapter(assembler, trials)
        result = gepa.optimize(
            assembler.first,
            training,
            validating,
            adapter,
            reflection_minibatch_size=MINIBATCH,
            stop_callbacks=adapter.should_stop,
            # Ends a search that has nothing new to try, and so makes no more calls.
            max_metric_calls=3 * calls,
            logger=SimpleNamespace(log=lambda message: None),
            seed=settings.seed,
        )
        if adapter.error:
            raise adapter.error
        tried = []
        for candidate in result.candidates:
            found = trials.run(pack := assembler.pack(candidate), validating)
            means = (fmean(getattr(trial, name) for trial in found) for name in ("margin", "grounded", "score"))
            tried.append(Tried(pack, _changes(assembler.first, candidate), *means))
        return tried, trials.calls


def _search_users(dataset: Dataset, settings: Settings, calls: int) -> tuple[list[Cases], list[Cases]]:
    """Those who validate candidates, and those whose findings and texts suggest them."""
    validating = min(max(calls // CALLS_A_VALIDATING_USER, FEWEST_VALIDATING), MOST_VALIDATING)
    search = settings.model_copy(
        update={"pool": "tune", "users": 4 * validating, "severities": settings.severity_levels[-1:]}
    )
    users: list[Cases] = []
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


@contextmanager
def _connected(servers: Servers, settings: Settings, progress: Progress) -> Iterator[tuple[asyncio.Runner, Models]]:
    """GEPA is not async, so one event loop is kept for all its calls."""
    stack = AsyncExitStack()
    with asyncio.Runner() as loop:
        try:
            yield loop, loop.run(stack.enter_async_context(connect(servers, settings, progress)))
        finally:
            loop.run(stack.aclose())


def _changes(first: Candidate, candidate: Candidate) -> str:
    examples = len(json.loads(candidate[EXAMPLES]))
    parts = [
        counted(examples, "example") if part == EXAMPLES else part for part in first if first[part] != candidate[part]
    ]
    return ", ".join(parts) or "the start"


def _study(tried: list[Tried], calls: int, best: Tried | None, report: Report | None, out: str) -> Study:
    rows = [
        [each.changes + " (chosen)" * (each is best), f"{each.margin:.2f}", f"{each.grounded:.2f}"] for each in tried
    ]
    note = "On the tune users who validated the search. These chose the winner, so they flatter it."
    table = Table("Candidates", ["changes", "margin", "grounded"], rows, note)
    description = f"Search of {counted(calls, 'call')} from the pack {tried[0].pack.name}"
    candidates = [{"changes": each.changes, "margin": each.margin, "grounded": each.grounded} for each in tried]
    figures = {"calls": calls, "candidates": candidates, "pack": None, "improved": False, "test": None}
    if report is None:
        verdict = "Nothing beat the start, so no pack was written. Try more --calls, or a stronger --proposer-model."
        return Study(None, "complete", description, [table], [verdict], [], figures)
    margin, grounded = (next(d for d in report.differences if d.metric == name) for name in ("margin", "grounded"))
    improved = margin.clear and (margin.mean or 0) > 0 and (grounded.mean or 0) >= 0
    verdict = "The new pack beat the start" if improved else "Nothing clearly beat the start"
    return Study(
        report.run,
        report.status,
        f"{description} · tested on {report.description}",
        [table, *main_tables(report)],
        [f"{verdict} on the test users. The search's best is in {out}.", *report.verdict],
        report.warnings,
        {**figures, "pack": out, "improved": improved, "test": plain(report)},
    )
