"""Write an explanation of every recommendation to a file, going on from the rows that it has."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from recflect.checks.rules import chosen_rules
from recflect.core.errors import InputError, ModelError, RecflectError
from recflect.core.progress import Progress
from recflect.core.text import counted
from recflect.evaluation.jobs.generate.job import GenerateSettings
from recflect.evaluation.jobs.generate.keys import Keys, Pair
from recflect.evaluation.jobs.generate.output import Line, Output
from recflect.evaluation.jobs.generate.rows import Rows, unwritten
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.arms import Plan, require_one_arm
from recflect.evaluation.running.loop import Sink
from recflect.evaluation.running.packs import load_packs
from recflect.evaluation.running.runner import Runner

FAILURES_AT_THE_START = 20
COUNTS = ("sound", "unsure", "faulty", "failed", "skipped", "safe")


def generate(runner: Runner, settings: GenerateSettings) -> Report:
    """The store serves only as the reply cache, and is not opened if that is off."""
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
    [pack] = load_packs(settings, dataset)
    plan = replace(Plan.of(settings, dataset.catalogue(), [pack]), recommender=settings.recommender)
    with output.locked():
        sink = _File(output, Keys(dataset, settings, pack), runner.progress)
        before = len(sink.done)
        runner.budget.add(sink.spent)
        try:
            if before < sink.planned:
                runner.work_through(
                    plan, ([pair] for pair in sink.outstanding()), Rows(dataset, settings).explain, sink
                )
        except (RecflectError, KeyboardInterrupt) as error:
            if sink.rows:
                error.add_note(
                    f"{settings.out} holds {sink.rows:,} of {sink.planned:,} rows. The same command goes on."
                )
            raise
        finally:
            sink.close(runner.budget.spent)
    return _summary(settings.out, sink, before)


class _File(Sink[Pair, Line]):
    """The output is its own ledger: a row's cost covers all its tries, and a failed row stays until its next."""

    def __init__(self, output: Output, keys: Keys, progress: Progress) -> None:
        self._output, self._keys, self._progress = output, keys, progress
        self.counts, self.rows, self.spent, self.done = Counter[str](), 0, 0.0, set[str]()
        self._paid_for: dict[str, Line] = {}  # the rows that are not whole, by key
        self._under_way: dict[Pair, str] = {}
        self._has_doubles = False
        for line in map(keys.renewed, output.lines()):
            self._paid_for.pop(line["key"], None)
            if line["status"] == "ok":
                self._count(line)
                self.done.add(line["key"])
            elif line["cost"]:
                self._paid_for[line["key"]] = line
        self.spent += sum(line["cost"] for line in self._paid_for.values())
        self.planned = keys.require_all_wanted(self.done)
        self._rewrite()

    def outstanding(self) -> Iterator[Pair]:
        for pair in self._keys.pairs():
            if (key := self._keys.of(pair)) not in self.done:
                self._under_way[pair] = key
                yield pair

    def add(self, item: Pair, result: Line) -> None:
        line = self._append(item, result)
        if self.counts["failed"] == self.rows - self.counts["skipped"] == FAILURES_AT_THE_START:
            raise ModelError(f"The first {FAILURES_AT_THE_START} rows all failed. Mend the cause: {line['problem']}.")

    def flush(self) -> None:
        self._output.flush()
        self._progress.counting("Texts", self.rows, self.planned)

    def close(self, spent: float) -> None:
        """Calls that were answered for no finished row, as an exam's are, go to one under way, or else to the first."""
        left = spent - self.spent if spent - self.spent > 1e-9 else 0.0
        if left and (pair := next(iter(self._under_way), None)):
            self._append(pair, unwritten(pair, "failed", "the command was stopped") | {"cost": left})
            left = 0.0
        if self._has_doubles or left:
            self._has_doubles = True
            self._rewrite(left)
            self.spent += left
        self._output.finish()

    def _append(self, pair: Pair, line: Line) -> Line:
        key = line["key"] = self._under_way.pop(pair)
        if earlier := self._paid_for.pop(key, None):
            self.spent -= earlier["cost"]
            line["cost"] += earlier["cost"]
            self._has_doubles = True
        self._output.append(line)
        self._count(line)
        return line

    def _count(self, line: Line) -> None:
        self.counts[line["verdict"] or line["status"]] += 1
        self.counts["safe"] += line["safe"]
        self.rows += 1
        self.spent += line["cost"]

    def _rewrite(self, unassigned: float = 0.0) -> None:
        """Keep the whole rows, and the last try of each other row that has cost something or is of this sitting."""
        others: dict[str, Line] = {}

        def kept() -> Iterator[Line]:
            for line in map(self._keys.renewed, self._output.lines()):
                others.pop(line["key"], None)
                if line["status"] == "ok":
                    yield line
                elif line["cost"] or self._has_doubles:
                    others[line["key"]] = line
            yield from others.values()

        lines = kept()
        first = (line | {"cost": line["cost"] + unassigned} for line in islice(lines, 1))
        self._output.replace(chain(first, lines))


def _summary(out: str, file: _File, before: int) -> Report:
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
