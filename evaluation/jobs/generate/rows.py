"""From a recommendation to its case, and from its explanation to a row of the output. On Ray, the workers do this."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from recflect.core.options.cases import HistoryOptions
from recflect.core.trace import Step
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.generate.keys import Pair
from recflect.evaluation.jobs.generate.output import Line

if TYPE_CHECKING:
    from recflect.evaluation.running.worker import Worker

ALL_PRIVATE = "the user has no history that may be used"


class Wanted(NamedTuple):
    """A recommendation to explain, and any text that it had before."""

    pair: Pair
    previous: Step | None = None


class Rows:
    def __init__(self, dataset: Dataset, options: HistoryOptions) -> None:
        # Each item names its own recommendation, so the list of them need not travel to workers.
        self._data, self._options = replace(dataset, recommendations={}), options.part(HistoryOptions)

    @cached_property
    def _maker(self) -> CaseMaker:
        return CaseMaker(self._data, self._options)

    async def explain(self, worker: "Worker", wanted: Wanted) -> AsyncIterator[Line]:
        """An item that the user has had before is no reason for itself, so it stands with the earlier rows."""
        data, (user, item_id), pair = self._data, wanted.pair, wanted.pair
        if item_id in data.unknown_items:
            yield unwritten(pair, "skipped", "no file has the item")
            return
        item, place = data.items[data.index_of[item_id]], data.user_index.get(user)
        subject = None if place is None else self._maker.subject(place, item)
        history = tuple(row for row in subject.inputs.history if row.item.id != item_id) if subject else ()
        if not (subject and history):
            yield unwritten(
                pair, "skipped", ALL_PRIVATE if place in data.private else "the user has no history in the log"
            )
            return
        earlier = (*subject.inputs.earlier, *(row for row in subject.inputs.history if row.item.id == item_id))
        inputs = replace(subject.inputs, history=history, earlier=earlier)
        result = await worker.explain(self._maker.served(replace(subject, inputs=inputs)), previous=wanted.previous)
        # A failed row holds on to its previous text, for the next try.
        held = wanted.previous if result.problem else None
        yield unwritten(pair, "failed" if result.problem else "ok", result.problem) | {
            "text": held.text if held else result.text or None,
            "verdict": result.audit.verdict,
            "safe": result.safe,
            "findings": " ".join(finding.message for finding in result.audit.findings if finding.is_unsafe),
            "cost": float(result.cost),
            "change": None if result.problem else result.change,
            "basis": held.saved if held else result.basis,
        }


def unwritten(pair: Pair, status: str, problem: str) -> Line:
    empty = {"text": None, "verdict": None, "safe": False, "findings": "", "cost": 0.0, "change": None, "basis": ""}
    return {"user": pair[0], "item": pair[1], "status": status, "problem": problem, **empty}
