"""An earlier day's output, sorted into the rows that stand unread, those to look at again, and those that go."""

from collections.abc import Iterator
from dataclasses import replace

from recflect.agents.basis import SAFE, UNFIT, UNREAD, Basis
from recflect.core.trace import Step
from recflect.evaluation.jobs.generate.keys import Keys
from recflect.evaluation.jobs.generate.ledger import Ledger
from recflect.evaluation.jobs.generate.output import Line, Output
from recflect.evaluation.jobs.generate.rows import Wanted


class Yesterday:
    """The file is read twice, so that no text is held in memory. `new` of its rows were written whole, for `spent`."""

    def __init__(self, output: Output, keys: Keys, has_judge: bool) -> None:
        self._output, self._keys, self._has_judge = output, keys, has_judge
        self.texts = self.unread = self.removed = self.new = self.by_another_writer = 0
        self.spent, self._changed = 0.0, set[int]()

    def carry_over(self, today: Ledger) -> None:
        """Copy each row whose user, item and checking are as they were."""
        for number, line in enumerate(self._output.lines()):
            if not line["text"]:
                continue
            self.texts += 1
            if line["status"] == "ok" and line["change"] in (None, "new"):
                self.new, self.spent = self.new + 1, self.spent + line["cost"]
            if not self._keys.is_wanted((line["user"], line["item"])):
                self.removed += 1
                continue
            differs = self._keys.differs(line)
            self.by_another_writer += "writing" in differs
            # The same writer would only fail again to mend a faulty text.
            is_worth_a_try = line["verdict"] == "faulty" and "writing" in differs
            if differs - {"writing"} or is_worth_a_try or line["status"] != "ok" or f".{UNREAD}." in line["basis"]:
                self._changed.add(number)
            else:
                self.unread += 1
                today.carry_over(line)

    def changed(self) -> Iterator[Wanted]:
        for number, line in enumerate(self._output.lines()) if self._changed else ():
            if number in self._changed:
                yield Wanted((line["user"], line["item"]), Step("previous", line["text"], saved=self._basis(line)))

    def _basis(self, line: Line) -> str:
        """Today's judge has to read what another checker passed. What the file calls faulty can't just stand."""
        basis, is_stale = Basis.unpacked(line["basis"].partition(".")[2]), "checking" in self._keys.differs(line)
        if line["verdict"] == "faulty" or (is_stale and self._has_judge):
            return replace(basis, verdict=UNFIT).packed()
        return (replace(basis, verdict="") if is_stale and basis.verdict == SAFE else basis).packed()
