"""The messages of each step. They follow from the brief and the steps so far, with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from recflect.agents.specs import AgentSpec
from recflect.agents.task import Reading, Task
from recflect.core.records import Brief
from recflect.core.trace import Finding, Message, Node, Step
from recflect.prompts.pack import Pack

FINDINGS_IN_NOTES = 2


@dataclass(frozen=True)
class Prompter:
    brief: Brief
    task: Task
    spec: AgentSpec
    pack: Pack

    def messages(self, node: Node, earlier: Sequence[Step]) -> tuple[Message, ...]:
        extra: Mapping[str, object] = {}
        if node == "reflect":
            extra = self._about(earlier[-1], self.read(earlier[-1]))
        elif node == "refine":
            extra = self._for_revision(earlier[-2], earlier[-1])
        elif node == "pick":
            extra = {"drafts": [self._about(draft, self.read(draft)) for draft in earlier]}
        return self.pack.render(cast(str, self.spec.template_of(node)), {**self._variables, **extra})

    def read(self, draft: Step) -> Reading:
        """What the agent's own check makes of a draft."""
        reading = self.task.check(draft.text, self.brief) if self.spec.check else Reading(rows=draft.cited)
        if draft.status == "ok":
            return reading
        broken = Finding(draft.status, "It is empty." if draft.status == "empty" else "It runs on until it is cut off.")
        return Reading((broken, *reading.findings), reading.rows)

    @cached_property
    def _variables(self) -> Mapping[str, object]:
        return {**self.task.variables(self.brief), "predicting": self.spec.predicts}

    def _about(self, draft: Step, reading: Reading) -> dict[str, object]:
        history = cast(Sequence[object], self._variables["history"])
        return {
            "draft": draft.text,
            "prediction": draft.prediction if self.spec.predicts else "",
            "outline": self.task.check(draft.text, self.brief).outline,
            "findings": reading.findings,
            "cited": [history[index] for index in reading.rows],
        }

    def _for_revision(self, draft: Step, review: Step) -> dict[str, object]:
        # A reflector that approved a draft with faults has nothing useful to say about it.
        critique = "" if review.model_verdict == "accept" else review.text
        notes = [finding.message for finding in review.findings[:FINDINGS_IN_NOTES]]
        if _letters(critique) not in _letters("".join(notes)):
            notes.append(critique)
        return {**self._about(draft, Reading(review.findings, review.cited)), "critique": critique, "notes": notes}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
