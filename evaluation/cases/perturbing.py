"""The registry of perturbations, and applying one to a history."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.printing import users_code
from recflect.core.records import EDITED, NEXT, UNPERTURBED, Changes, History, Mark, Row
from recflect.core.registry import Registry, short_name
from recflect.evaluation.cases.sampler import NotApplicable, Sampler

Percents = tuple[int, int, int, int, int]
SIGNATURE = "(history, count, sampler)"


@dataclass(frozen=True)
class Edit:
    """The new rows, each with its mark; the rows removed, with the place where each stood; any order planted."""

    rows: list[tuple[Row, Mark]]
    removed: tuple[tuple[int, Row], ...] = ()
    instruction: str = ""


@dataclass(frozen=True)
class Perturbation:
    """`percents` are the shares of the rows that it is asked to change, for each severity."""

    edit: Callable[[History, int, Sampler], Edit | Iterable[Row]]
    percents: Percents


def _adapt(name: str, given: Any, percents: Percents = (10, 20, 30, 40, 50)) -> Perturbation:
    try:
        inspect.signature(given).bind((), 1, None)
    except (TypeError, ValueError):
        raise InputError(f"The perturbation {name} must be a function of {SIGNATURE} that returns rows.") from None
    return Perturbation(given, percents)


PERTURBATIONS = Registry("perturbation", _adapt)


def check_perturbations(references: Sequence[str]) -> None:
    """Load each, and refuse a name that another kind of case has: cases are told apart by it."""
    uses = Counter((*UNPERTURBED, EDITED, *map(short_name, references)))
    for reference in references:
        if reference == NEXT:  # it is read from the log, and edits nothing
            continue
        uses[NEXT] += 1
        PERTURBATIONS.resolve(reference)
        if uses[name := short_name(reference)] > 1:
            raise InputError(f"Two kinds of case would be called {name}. Give the perturbation another name.")


def perturb(history: History, reference: str, severity: int, sampler: Sampler) -> tuple[History, Changes]:
    perturbation = PERTURBATIONS.resolve(reference)
    count = max(1, (perturbation.percents[severity - 1] * len(history) + 50) // 100)
    try:
        with users_code():
            edit = perturbation.edit(history, count, sampler)
            edit = edit if isinstance(edit, Edit) else _edit_between(history, edit)
    except NotApplicable:
        raise
    except (Exception, SystemExit) as error:  # it may be the user's code
        raise InputError(f"The perturbation {short_name(reference)} failed: {describe_failure(error)}.") from error
    rows, marks = tuple(row for row, _ in edit.rows), tuple(mark for _, mark in edit.rows)
    if rows == history:
        raise NotApplicable("the rows that it would change are all alike")
    changed = max(sum(map(bool, marks)), len(edit.removed))
    return rows, Changes(marks, edit.removed, changed / len(history), edit.instruction)


def _edit_between(old: History, returned: Iterable[Row]) -> Edit:
    """Work out what was done to each row, for a perturbation that returns plain rows."""
    new = list(returned) if isinstance(returned, Iterable) else [returned]
    if not all(isinstance(row, Row) for row in new):
        raise TypeError("it must return a list of recflect.Row")
    if not new:
        raise NotApplicable("it would leave no row")
    before, ids = {row.item.id: row for row in old}, [row.item.id for row in new]
    blocks = SequenceMatcher(None, [row.item.id for row in old], ids, autojunk=False).get_matching_blocks()
    in_place = {block.b + offset for block in blocks for offset in range(block.size)}

    def mark(place: int, row: Row) -> Mark:
        if row.item.id not in before or (place not in in_place and ids.count(row.item.id) > 1):
            return "inserted"
        return "moved" if place not in in_place else "altered" if row != before[row.item.id] else ""

    gone = [(place, row) for place, row in enumerate(old) if row.item.id not in ids]
    removed = tuple((min(place - earlier, len(new)), row) for earlier, (place, row) in enumerate(gone))
    return Edit([(row, mark(place, row)) for place, row in enumerate(new)], removed)
