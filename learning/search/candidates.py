"""A candidate is three texts that the search may change. Put together, they are an ordinary `reason` template."""

import json
from collections.abc import Mapping

from recflect.agents.task import Task
from recflect.core.errors import InputError
from recflect.core.records import Inputs
from recflect.prompts.pack import Pack
from recflect.prompts.template import literal, sections

EXAMPLES, REQUEST, INSTRUCTION = "examples", "request", "instruction"

Candidate = dict[str, str]


class Assembler:
    """`examples` lists (user, accepted text); `briefs` has the history that each such text was written from."""

    def __init__(self, start: Pack, name: str, task: Task, briefs: Mapping[str, Inputs]) -> None:
        self._start, self._name, self._task, self._briefs = start, name, task, briefs
        *before, (role, request) = sections(start.templates["reason"])
        if role != "user":
            raise InputError(f"{start.name}/reason.txt must end with a '### user' message for the search to work on.")
        instruction = before.pop(0)[1] if before and before[0][0] == "system" else ""
        self._own_examples = before
        self.first: Candidate = {EXAMPLES: "[]", REQUEST: request, INSTRUCTION: instruction}

    def pack(self, candidate: Candidate) -> Pack:
        if candidate == self.first:
            return self._start
        messages = [("system", candidate[INSTRUCTION])] if candidate[INSTRUCTION] else []
        messages += self._own_examples
        for user, text in json.loads(candidate[EXAMPLES]):
            asked = self.rendered(candidate[REQUEST], self._briefs[user])
            messages += [("user", literal(asked)), ("assistant", literal(text))]
        source = "".join(f"### {role}\n{body}\n" for role, body in (*messages, ("user", candidate[REQUEST])))
        return self._start.with_template("reason", source, self._name)

    def rendered(self, source: str, inputs: Inputs) -> str:
        variables = {**self._task.variables(inputs), "predicting": False}
        return Pack(self._name, {"reason": f"### user\n{source}"}).render("reason", variables)[0].content
