"""Write an explanation of every recommendation to a file, going on from the rows that it has."""

from collections.abc import Iterable
from dataclasses import replace

from recflect.checks.rules import chosen_rules
from recflect.core.errors import InputError, RecflectError
from recflect.core.progress import Progress
from recflect.core.text import counted
from recflect.evaluation.jobs.generate.job import GenerateSettings
from recflect.evaluation.jobs.generate.keys import Keys
from recflect.evaluation.jobs.generate.ledger import Ledger
from recflect.evaluation.jobs.generate.output import Output
from recflect.evaluation.jobs.generate.rows import ALL_PRIVATE, Rows, Wanted
from recflect.evaluation.jobs.generate.yesterday import Yesterday
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.arms import Plan, require_one_arm
from recflect.evaluation.running.packs import load_packs, notices
from recflect.evaluation.running.policy import check_columns
from recflect.evaluation.running.runner import Runner

COUNTS = ("sound", "unsure", "faulty", "failed", "skipped", "safe")


def generate(runner: Runner, settings: GenerateSettings) -> Report:
    """Write or refresh the file. The store serves only as the reply cache."""
    if not settings.recommendations:
        raise InputError("generate needs --recommendations: a file with a user and an item in each row.")
    require_one_arm(settings, "generate")
    chosen_rules(settings)
    output, dataset = Output(settings.out), runner.dataset(settings)
    if column := dataset.split_by:
        raise InputError(
            f"The recommendations hold several lists under {column!r}. "
            f"Choose one with --pick {column}=VALUE, or all with --pick '{column}=*'."
        )
    check_columns(settings, dataset.column_names)
    [pack] = load_packs(runner.db, settings, dataset)
    for notice in notices([pack]):
        runner.progress.warn(notice)
    plan = replace(Plan.of(settings, dataset.catalogue(), [pack]), recommender=settings.recommender)
    keys, work = Keys(dataset, settings, pack), Rows(dataset, settings).explain

    def fill(ledger: Ledger, with_texts: Iterable[Wanted] = ()) -> None:
        runner.budget.add(ledger.spent)
        try:
            if len(ledger.done) < ledger.planned:
                runner.work_through(plan, ([each] for each in ledger.outstanding(with_texts)), work, ledger)
        except (RecflectError, KeyboardInterrupt) as error:
            if ledger.rows:
                state = "is as it was, and its successor holds" if settings.refresh else "holds"
                error.add_note(
                    f"{settings.out} {state} {ledger.rows:,} of {ledger.planned:,} rows. The same command goes on."
                )
            raise
        finally:
            ledger.close(runner.budget.spent)

    with output.locked():
        if not settings.refresh:
            before = len((ledger := Ledger(output, keys, runner.progress)).done)
            fill(ledger)
            return _summary(settings.out, ledger, before)
        next(output.lines(), None)  # a file that is not ours is refused before it has a successor
        with output.successor() as today:
            ledger, yesterday = (
                _todays_ledger(today, keys, runner.progress),
                Yesterday(output, keys, bool(settings.judge_model)),
            )
            yesterday.carry_over(ledger)
            before = len(ledger.done)
            fill(ledger, yesterday.changed())
            report = _summary(settings.out, ledger, before)
            if report.misses:
                raise InputError(f"{report.misses[0]} {settings.out} is as it was.")
            if 2 * (lost := ledger.lost.total() - ledger.lost[ALL_PRIVATE]) > yesterday.texts:
                raise InputError(
                    f"{lost:,} of the {yesterday.texts:,} texts in {settings.out} would go, as the data lacks "
                    "their user's history or their item. It is as it was. Check the data, or name another file."
                )
        return _with_changes(report, ledger, yesterday)


def _todays_ledger(today: Output, keys: Keys, progress: Progress) -> Ledger:
    """What a stopped refresh left is gone on with, unless it was of another day's data."""
    try:
        return Ledger(today, keys, progress)
    except InputError:
        today.discard()
        return Ledger(today, keys, progress)


def _with_changes(report: Report, ledger: Ledger, yesterday: Yesterday) -> Report:
    changes = {name: ledger.counts[name] for name in ("kept", "mended", "new")}
    changes["removed"] = yesterday.removed + ledger.lost.total()
    old, written = changes["kept"] + changes["mended"], changes["new"] + yesterday.new
    said, saved = f"{counted(old, 'text')} did not have to be written anew", None
    if price := (ledger.spent_on_new + yesterday.spent) / (written or 1):
        saved = old * price - (ledger.spent - ledger.spent_on_new)
        said += f", which saved about {saved:,.4g}"
    warnings = list(report.warnings)
    if count := yesterday.by_another_writer:
        warnings.append(
            f"{counted(count, 'text')} came from another agent, model or pack. For new ones, name another file."
        )
    return replace(
        report,
        tables=[Table("Changes", list(changes), [[f"{count:,}" for count in changes.values()]]), *report.tables],
        verdict=[f"{said}. Copied unread, as nothing had changed for them: {yesterday.unread:,}.", *report.verdict],
        warnings=warnings,
        figures=report.figures | changes | {"unread": yesterday.unread, "saved": saved},
    )


def _summary(out: str, file: Ledger, before: int) -> Report:
    counts = {name: file.counts[name] for name in COUNTS}
    tried, warnings = file.rows - counts["skipped"], []
    if counts["failed"]:
        warnings.append(f"{counted(counts['failed'], 'row')} failed. The same command tries again.")
    if counts["skipped"]:
        warnings.append(f"{counted(counts['skipped'], 'row')} had no history or an unknown item, and so no text.")
    return Report(
        None,
        "complete",
        f"{counted(file.rows, 'row')} in {out}",
        [Table("Texts", list(counts), [[f"{count:,}" for count in counts.values()]])],
        [f"{counts['safe']:,} of {file.rows:,} are safe to show: those whose `safe` is true."],
        warnings,
        {"out": out, "rows": file.rows, "written": file.rows - before, **counts, "spent": file.spent},
        failed_share=counts["failed"] / (tried or 1),
        misses=[] if tried else ["No recommendation joins the log. Check that both files have the same ids."],
    )
