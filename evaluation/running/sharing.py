"""What a file that is made for sharing may hold of a run's data: no column or review that its prompts did not use."""

import json
from collections.abc import Collection
from dataclasses import replace

from recflect.agents.own.payload import payload
from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS, AgentSpec
from recflect.agents.tasks import TASKS
from recflect.checks.facts import only_columns
from recflect.core.agent_names import is_own_agent
from recflect.core.calls import Message
from recflect.core.options.checking import CheckOptions
from recflect.core.records import GIVEN, Case, Catalogue, Row
from recflect.core.runs import Run, TraceRecord
from recflect.evaluation.running.packs import pack_of
from recflect.store.store import Store


class Sharing:
    """`columns` gathers the names of those that were kept."""

    def __init__(self, store: Store, run: Run, also: Collection[str] = ()) -> None:
        self._named = run.settings.judge_columns or ()
        self._task = TASKS[run.settings.task](Catalogue(), CheckOptions())
        self._writers = [(AGENTS.get(arm.agent, AgentSpec(reason=None)), pack_of(store, run, arm)) for arm in run.arms]
        self._own = {arm.label for arm in run.arms if is_own_agent(arm.agent)}
        self._always = {*also, run.settings.text_policy.language_column or ""} - {""}
        self.columns = set[str]()

    def record(self, record: TraceRecord) -> TraceRecord:
        """An own agent was handed every column. What it passed on to a model stays, and what it was handed goes."""
        case, steps = self.case(record.case), list(record.trace.steps)
        for place, step in enumerate(steps):
            if record.result.agent in self._own and step.node == "reason" and step.call:
                handed = payload(case.inputs, json.loads(step.call.messages[0].content)["seed"])
                message = Message("user", json.dumps(handed, ensure_ascii=False))
                steps[place] = replace(step, call=replace(step.call, messages=(message,)))
        return replace(record, case=case, trace=replace(record.trace, steps=tuple(steps)))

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
