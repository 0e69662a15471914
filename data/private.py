"""Taking a policy's private rows out of a log, or out of a case that came with none."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from recflect.core.errors import InputError
from recflect.core.policy import Policy, cell_values, column_key, item_cells, plain_value
from recflect.core.records import Case, History, Inputs
from recflect.core.text import contains_words, counted, one_line

if TYPE_CHECKING:
    from recflect.data.dataset import Dataset

Cells = Mapping[str, Collection[str]]  # the distinct cells of each column
MISSPELT = 0.8


def public_log(data: "Dataset", policy: Policy) -> "Dataset":
    """The log without them. Nothing that is worked out from it, such as a recommendation, rests on one."""
    import numpy as np

    if not policy.private:
        return data
    cells: dict[str, set[str]] = {}
    for item in data.items:
        for name, cell in item_cells(item):
            cells.setdefault(name, set()).add(cell)
    hidden_items = np.array([policy.hides_item(item) for item in data.items], dtype=bool)
    hidden, wanted = hidden_items[data.item_of_row], set(map(column_key, policy.private))
    for name in data.column_names.rows:
        cells.setdefault(name, set())
        if data.columns is not None and column_key(name) in wanted:
            column = data.columns.struct.field(name).fill_null("")
            cells[name].update(values := column.unique().to_list())
            hidden |= column.is_in([each for each in values if policy.hides(name, each)]).to_numpy()
    notes = list(unmatched(policy, cells, data.name))
    if hidden.all():
        raise InputError(f"The policy calls every row of {data.name} private. Check its [private] table.")
    reading = {**data.reading, "private": f"{counted(int(hidden.sum()), 'row')} left out"}
    # The reader's advice on rows that it kept is void where they are private.
    kept = ((each, re.search(r'give --drop "(.*?)=(.*)"$', each)) for each in data.warnings)
    warnings = [each for each, rule in kept if not (rule and policy.hides(*rule.groups()))]
    return replace(data.without(hidden, hidden_items), reading=reading, warnings=(*warnings, *notes))


def public_inputs(inputs: Inputs, policy: Policy) -> Inputs:
    """The same object, if it has none."""
    parts = inputs.earlier, inputs.history, inputs.detractor, inputs.prospect
    if not (policy.private and (hidden := [row.item.title for rows in parts for row in rows if policy.hides_row(row)])):
        return inputs
    earlier, history, detractor, prospect = (_public(rows, policy) for rows in parts)
    kept = _kept(inputs.history, policy)
    return replace(
        inputs,
        history=history,
        earlier=earlier,
        detractor=detractor,
        prospect=prospect,
        affinities=inputs.affinities and tuple(inputs.affinities[place] for place in kept),
        drivers=tuple(kept.index(place) for place in inputs.drivers if place in kept),
        private=tuple(dict.fromkeys((*inputs.private, *hidden))),
    )


def public_case(case: Case, policy: Policy) -> Case:
    if not policy.private:
        return case
    inputs, changes, kept = public_inputs(case.inputs, policy), case.changes, _kept(case.history, policy)
    gone = [row.item for row in (*case.history, *(row for _, row in changes.removed)) if policy.hides_row(row)]
    if inputs is case.inputs and not gone:
        return case
    titles = {title for item in gone for title in (item.title, item.name)}
    changes = replace(
        changes,
        marks=changes.marks and tuple(changes.marks[place] for place in kept),
        removed=tuple((min(at, len(kept)), row) for at, row in changes.removed if not policy.hides_row(row)),
        edits=tuple(each for each in changes.edits if not any(title in str(each) for title in titles)),
    )
    return replace(case, inputs=inputs, changes=changes, ranking=None)


def unmatched(policy: Policy, cells: Cells, source: str) -> Iterator[str]:
    """A warning for each private value that no row has. An unknown column or a misspelling would leak, and raises."""
    for name, values in policy.private.items():
        columns = [each for each in cells if column_key(each) == column_key(name)]
        if not columns:
            raise InputError(
                f"The policy calls rows private by {name!r}, and {source} has no such column. "
                f"Choose from: {', '.join(cells)}; or take that rule out."
            )
        held = {value for column in columns for cell in cells[column] for value in cell_values(cell)}
        for value in (each for each in values if plain_value(each) not in held):
            near = [each for each in sorted(held) if contains_words(each, value)]
            near = near or difflib.get_close_matches(plain_value(value), held, cutoff=MISSPELT)
            said = f"No row of {source} has {one_line(value, 60)!r} as its {name}, which the policy calls private."
            if near := [each for each in near if not (policy.hides(name, each) or column_key(name) == "id")]:
                raise InputError(f"{said} Some have {one_line(near[0], 60)!r}. Give that value, or take this one out.")
            if column_key(name) != "attribute" or not any(value in title for title in cells["title"]):
                yield said


def _kept(rows: History, policy: Policy) -> list[int]:
    return [place for place, row in enumerate(rows) if not policy.hides_row(row)]


def _public(rows: History, policy: Policy) -> History:
    return tuple(row for row in rows if not policy.hides_row(row))
