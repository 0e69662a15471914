"""Counting each answered call against a run's budget, once."""

from collections.abc import Iterable

from recflect.core.calls import Call
from recflect.core.runs import Run, charge
from recflect.store.store import Store


class Meter:
    """Charges a call as its answer arrives, so that it counts even if its trace is never finished.

    Storing a trace charges all of the trace's calls, so the early charges for those are then taken back.
    """

    def __init__(self, store: Store, run: Run) -> None:
        self._runs, self._run, self._prices = store.runs, run.id, run.settings.prices
        self._charged: list[Call] = []

    def answered(self, call: Call) -> None:
        if amount := charge(call, self._prices):
            self._runs.add_spent(self._run, amount)
            self._charged.append(call)

    def stored(self, calls: Iterable[Call]) -> None:
        amount = 0.0
        for call in calls:
            if call in self._charged:
                self._charged.remove(call)
                amount += charge(call, self._prices)
        if amount:
            self._runs.add_spent(self._run, -amount)
