"""The rows of an output as they are written: what is done, and what it has cost."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from recflect.core.errors import ModelError
from recflect.core.progress import Progress
from recflect.evaluation.jobs.generate.keys import Keys, Pair
from recflect.evaluation.jobs.generate.output import Line, Output
from recflect.evaluation.jobs.generate.rows import Wanted, unwritten
from recflect.evaluation.running.loop import Sink

FAILURES_AT_THE_START = 20


class Ledger(Sink[Wanted, Line]):
    """The output is its own ledger: a row's cost covers all its tries, and a failed row stays until its next.

    `lost` counts the rows that had a text and now have nothing to write from, by their problem.
    """

    def __init__(self, output: Output, keys: Keys, progress: Progress) -> None:
        self._output, self._keys, self._progress = output, keys, progress
        self.counts, self.rows, self.spent, self.done = Counter[str](), 0, 0.0, set[str]()
        self._paid_for: dict[str, Line] = {}  # the rows that are not whole, by key
        self._under_way: dict[Pair, str] = {}
        self._has_doubles, self.spent_on_new, self.lost = False, 0.0, Counter[str]()
        for line in map(keys.renewed, output.lines()):
            self._paid_for.pop(line["key"], None)
            if line["status"] == "ok":
                self._count(line)
                self.done.add(line["key"])
            elif line["cost"] or line["text"]:
                self._paid_for[line["key"]] = line
        self.spent += sum(line["cost"] for line in self._paid_for.values())
        self.planned = keys.require_all_wanted(self.done)
        self._rewrite()

    def outstanding(self, with_texts: Iterable[Wanted] = ()) -> Iterator[Wanted]:
        """Those that come with a previous text, and then the other recommendations."""
        begun = set[str]()
        for wanted in chain(with_texts, map(Wanted, self._keys.pairs())):
            if (key := self._keys.of(wanted.pair)) not in self.done and key not in begun:
                begun.update([key] if wanted.previous else [])
                self._under_way[wanted.pair] = key
                yield wanted

    def carry_over(self, line: Line) -> None:
        """Take an earlier day's row as it is."""
        if (key := self._keys.of((line["user"], line["item"]))) not in self.done:
            self.done.add(key)
            self._output.append(line := line | {"key": key, "cost": 0.0, "change": "kept"})
            self._count(line)

    def add(self, item: Wanted, result: Line) -> None:
        if result["basis"]:
            result["basis"] = f"{self._keys.stamp(item.pair[0])}.{result['basis']}"
        line = self._append(item.pair, result)
        if item.previous and line["status"] == "skipped":
            self.lost[line["problem"]] += 1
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
            if line["status"] == "failed" and not line["text"]:  # it holds on to the text that a refresh left it
                line["text"], line["basis"] = earlier["text"], earlier["basis"]
            self._has_doubles = True
        self._output.append(line)
        self._count(line)
        return line

    def _count(self, line: Line) -> None:
        self.counts[line["verdict"] or line["status"]] += 1
        self.counts[line["change"]] += 1
        self.counts["safe"] += line["safe"]
        self.rows += 1
        if line["change"] == "new":
            self.spent_on_new += line["cost"]
        self.spent += line["cost"]

    def _rewrite(self, unassigned: float = 0.0) -> None:
        """Keep the whole rows, and the last try of each other row that has a cost or a text, or is of this sitting."""
        others: dict[str, Line] = {}

        def kept() -> Iterator[Line]:
            for line in map(self._keys.renewed, self._output.lines()):
                others.pop(line["key"], None)
                if line["status"] == "ok":
                    yield line
                elif line["cost"] or line["text"] or self._has_doubles:
                    others[line["key"]] = line
            yield from others.values()

        lines = kept()
        first = (line | {"cost": line["cost"] + unassigned} for line in islice(lines, 1))
        self._output.replace(chain(first, lines))
