"""Explaining every recommendation that the output does not have yet."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from recflect.agents.tasks import TASKS
from recflect.checks.rules import chosen_rules
from recflect.core.audit import Audit
from recflect.core.errors import BudgetError, InputError, ModelError, RecflectError
from recflect.core.interruption import run_loop
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.evaluation.distributed.cluster import joined
from recflect.evaluation.generating.output import Line, Output
from recflect.evaluation.generating.rows import Rows
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table
from recflect.evaluation.running.arms import make_arms, require_one_arm
from recflect.evaluation.running.pool import Pool, open_pool
from recflect.evaluation.running.runner import first_error
from recflect.evaluation.running.start import checked_data
from recflect.evaluation.running.worker import Plan, Worker
from recflect.evaluation.writing.packs import load_packs
from recflect.evaluation.writing.serving import Explanation
from recflect.models.session import start_servers
from recflect.store.store import Store

FAILURES_AT_THE_START = 20
COUNTS = ("sound", "unsure", "faulty", "failed", "skipped", "safe")


@dataclass
class _Tally:
    """What the file holds. `spent` includes the failed rows that are being written again."""

    counts: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    spent: float = 0.0

    def add(self, line: Line) -> None:
        self.counts.update([line["verdict"] or line["status"], *["safe"] * (str(line["safe"]) == "True")])
        self.rows += 1
        self.spent += float(line["cost"])


def generate(db: str, settings: Settings, out: str, progress: Progress) -> Study:
    """The store serves only as the reply cache, and is not opened if that is off."""
    settings, output, tally, done = _checked(settings), Output(out), _Tally(), set[str]()
    dataset = checked_data(settings, progress)
    [pack] = load_packs(settings, dataset)
    rows = Rows(dataset, settings, pack)
    plan = Plan(settings, dataset.catalogue(), make_arms(settings, [pack]), {pack.hash: pack.document})
    planned = sum(1 for _ in rows.pairs())

    def keep(line: Line) -> bool:
        if not line["key"].startswith(rows.recipe):
            raise InputError(f"{out} was written from another log, agent, model or pack. Name another file.")
        if line["status"] != "ok":
            tally.spent += float(line["cost"])
            return False
        tally.add(line)
        done.add(line["key"])
        return True

    def finished(case: Case, result: Explanation) -> None:
        append(line := rows.line(case, result))
        tally.add(line)
        progress.counting("Texts", tally.rows, planned)
        if tally.counts["failed"] == tally.rows - tally.counts["skipped"] == FAILURES_AT_THE_START:
            raise ModelError(f"The first {FAILURES_AT_THE_START} rows all failed. Mend the cause: {result.problem}.")

    async def work() -> None:
        with first_error():
            async with open_pool(plan, servers, cache, progress) as pool:
                await _explain_all(rows.cases(done), pool, settings.budget, tally, finished)

    try:
        with output.appending(keep) as append, ExitStack() as stack:
            if any(rows.key(*pair) not in done for pair in rows.pairs()):
                cached = settings.cache and (settings.needs_model or settings.judge_model)
                cache = stack.enter_context(Store(db, create=True)).replies if cached else None
                servers = stack.enter_context(start_servers(settings, progress))
                stack.enter_context(joined(settings.ray))
                run_loop(work())
    except (RecflectError, KeyboardInterrupt) as error:
        if tally.rows:
            error.add_note(f"{out} holds {tally.rows:,} of {planned:,} rows. The same command goes on from there.")
        raise
    return _summary(out, tally, len(done))


def _checked(settings: Settings) -> Settings:
    if not settings.recommendations:
        raise InputError("generate needs --recommendations: a file with a user and an item in each row.")
    if settings.knowledge or TASKS[settings.task].subject != "recommendation":
        raise InputError("generate explains recommendations from the log alone. Leave out --task and --knowledge.")
    settings = settings.with_defaults(agents=("reflective",))
    require_one_arm(settings, "generate")
    chosen_rules(settings)
    return settings


async def _explain_all(
    cases: Iterator[Case],
    pool: Pool,
    budget: float | None,
    tally: _Tally,
    finished: Callable[[Case, Explanation], None],
) -> None:
    stopped = False

    async def take(worker: Worker, work: Iterator[Case]) -> None:
        nonlocal stopped
        for case in work:
            if case.skipped:
                finished(case, Explanation("", Audit(), (), case.skipped))
                continue
            if budget and tally.spent >= budget:
                stopped = True  # texts under way are finished, as their calls are paid for already
                return
            finished(case, await worker.explain(case))
            await asyncio.sleep(0)  # an agent with no model never waits, and Ctrl-C is heard only here

    await pool.work_through(cases, lambda case: case, take)
    if stopped:
        raise BudgetError(f"{tally.spent:.4g} of the budget of {budget:g} is spent. Give a larger --budget.")


def _summary(out: str, tally: _Tally, before: int) -> Study:
    counts = {name: tally.counts[name] for name in COUNTS}
    table = Table("Texts", list(counts), [[f"{count:,}" for count in counts.values()]])
    warnings = [f"{counted(counts['failed'], 'row')} failed. The same command tries again."] * bool(counts["failed"])
    warnings += [f"{counted(counts['skipped'], 'row')} had no history, and no text."] * bool(counts["skipped"])
    verdict = f"{counts['safe']:,} of {tally.rows:,} are safe to show: those whose `safe` is true."
    figures = {"out": out, "rows": tally.rows, "written": tally.rows - before, **counts, "spent": tally.spent}
    return Study(None, "complete", f"{counted(tally.rows, 'row')} in {out}", [table], [verdict], warnings, figures)
