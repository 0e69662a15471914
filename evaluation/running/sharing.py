"""What a file that is made for sharing may hold of a run's data: no column or review that its prompts did not use."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from recflect.agents.own.payload import payload
from recflect.agents.prompting import Prompter
from recflect.agents.specs import spec_for_columns
from recflect.agents.tasks import TASKS
from recflect.checks.facts import only_columns
from recflect.core.agent_names import TEMPLATE, is_own_agent
from recflect.core.calls import Call, Message
from recflect.core.options.checking import CheckOptions
from recflect.core.records import GIVEN, Case, Catalogue, Inputs, Row
from recflect.core.runs import Run, TraceRecord
from recflect.core.text import first_words
from recflect.evaluation.running.packs import pack_of
from recflect.store.store import Store

_json = partial(json.dumps, ensure_ascii=False)
_LEFT_OUT = "Left out, as it holds columns that no prompt used. To share them, name them in --judge-columns."


class Sharing:
    """`columns` gathers the names of those that were kept."""

    def __init__(self, store: Store, run: Run, also: Collection[str] = ()) -> None:
        self._named = run.settings.judge_columns or ()
        self._task = TASKS[run.settings.task](Catalogue(), CheckOptions())
        writers = (arm for arm in run.arms if arm.agent != TEMPLATE)
        self._writers = [(spec_for_columns(arm.agent), pack_of(store, run, arm)) for arm in writers]
        self._own = {arm.label for arm in run.arms if is_own_agent(arm.agent)}
        self._always = {*also, *self._named, run.settings.text_policy.language_column or ""} - {""}
        self.columns = set[str]()

    def record(self, record: TraceRecord) -> TraceRecord:
        """An own agent was handed every column. What it passed on to a model stays, and what it was handed goes.

        Another run's judge, or an earlier release's, may have been sent more columns too.
        """
        case, steps = self.case(record.case), list(record.trace.steps)
        if record.result.agent not in self._own and not any(audit.calls for audit in record.audits):
            return replace(record, case=case)
        withheld = _cells(record.case.inputs) - _cells(case.inputs)
        # A judge was sent a cell as JSON, perhaps only its first words. A node may have put one in any form.
        as_json = {_json({name: first_words(value, 1).rstrip("…")})[1:-2] for _, name, value in withheld}
        values = {_json(value)[1:-1] for _, _, value in withheld if len(value) > 3}
        names = {f"{_json(name)}:" for _, name, _ in withheld}
        for place, step in enumerate(steps):
            if step.node == "own":
                steps[place] = replace(step, text=_unless_it_has(names | values, step.text), saved="")
            elif record.result.agent in self._own and step.node == "reason" and step.call:
                handed = payload(case.inputs, json.loads(step.call.messages[0].content)["seed"])
                message = Message("user", _json(handed))
                steps[place] = replace(step, call=replace(step.call, messages=(message,)))

        def bare(call: Call) -> Call:
            messages = (replace(each, content=_unless_it_has(as_json, each.content)) for each in call.messages)
            return replace(call, messages=tuple(messages))

        audits = tuple(replace(audit, calls=tuple(map(bare, audit.calls))) for audit in record.audits)
        return replace(record, case=case, trace=replace(record.trace, steps=tuple(steps)), audits=audits)

    def case(self, case: Case) -> Case:
        used = self._always.union(
            *(
                Prompter(case.inputs, self._task, spec, pack, None, case.kind == GIVEN, self._named).columns
                for spec, pack in self._writers
            )
        )
        self.columns |= used

        def bare(row: Row) -> Row:
            return only_columns(replace(case.inputs, history=(row,), earlier=()), used).history[0]

        removed = tuple((place, bare(row)) for place, row in case.changes.removed)
        edits = tuple(replace(edit, row=edit.row and bare(edit.row)) for edit in case.changes.edits)
        changes = replace(case.changes, removed=removed, edits=edits)
        return replace(case, inputs=only_columns(case.inputs, used), changes=changes)


def _cells(inputs: Inputs) -> set[tuple[str, str, str]]:
    """The owner, name and value of each review and further column."""
    rows = inputs.earlier + inputs.history
    of_rows = (cell for row in rows for cell in (*row.columns, *row.item.columns, ("review", row.review)))
    owned = {"item": inputs.item.columns, "user": inputs.profile, "row": of_rows}
    return {(owner, name, value) for owner, cells in owned.items() for name, value in cells if value}


def _unless_it_has(signs: Collection[str], text: str) -> str:
    return _LEFT_OUT if any(sign in text for sign in signs) else text
