"""The messages of each step. They follow from the inputs and the steps so far, with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from recflect.agents.editing import Passage
from recflect.agents.entries import Record
from recflect.agents.specs import AgentSpec
from recflect.agents.task import Task
from recflect.core.audit import Audit, Finding
from recflect.core.calls import Message
from recflect.core.options.writing import EvidencePolicy
from recflect.core.records import Inputs
from recflect.core.trace import Node, Step
from recflect.prompts.pack import Pack

FINDINGS_IN_NOTES = 2
# The kinds of finding that send a draft back.
SENT_BACK = ("fault", "style", "unsteady")
_GRAVITY = (*SENT_BACK, "unsure", "beside-the-point")


@dataclass(frozen=True)
class Prompter:
    inputs: Inputs
    task: Task
    spec: AgentSpec
    pack: Pack
    policy: EvidencePolicy | None = None

    def has_template(self, node: Node) -> bool:
        return self.spec.template_of(node) in self.pack.templates

    def messages(self, node: Node, earlier: Sequence[Step]) -> tuple[Message, ...]:
        extra: Mapping[str, object] = {}
        if node == "reflect":
            extra = self._about(earlier[-1], self.objections(earlier[-1]))
        elif node == "refine":
            extra = self._for_revision(earlier[-2], earlier[-1])
        elif node == "pick":
            extra = {"drafts": [self._about(draft, self.objections(draft)) for draft in earlier]}
        messages = self.pack.render(cast(str, self.spec.template_of(node)), {**self._variables, **extra})
        # A template that adds to the author's request makes two user turns in a row, which some servers refuse.
        if [each.role for each in messages[-2:]] == ["user", "user"]:
            return (*messages[:-2], Message("user", f"{messages[-2].content}\n{messages[-1].content}"))
        return messages

    def revised(self, draft: Step, review: Step, reply: str) -> str:
        """The revision that a reply makes. A template that shows `passage` asks for that part alone."""
        if "passage" not in self.pack.templates[cast(str, self.spec.refine)]:
            return reply
        return Passage.at_fault(draft.text, _to_mend(review)).replaced(reply)

    def objections(self, draft: Step, audit: Audit | None = None) -> tuple[Finding, ...]:
        """What the agent's own check has against a draft, the gravest first."""
        found: tuple[Finding, ...] = ()
        if self.spec.check:
            audit = audit or self.task.check(draft.text, self.inputs)
            found = (
                *audit.findings,
                *self.task.advice(audit, draft.text, self.inputs, self.spec.policy(self.policy, self.pack)),
            )
        if draft.status != "ok":
            cause = "It is empty." if draft.status == "empty" else "It runs on until it is cut off."
            found = (Finding(draft.status, cause), *found)
        return tuple(sorted(found, key=lambda finding: _GRAVITY.index(finding.kind)))

    @cached_property
    def _variables(self) -> Mapping[str, object]:
        return {
            **self.task.variables(self.inputs),
            **self.task.policy_variables(self.inputs, self.spec.policy(self.policy, self.pack)),
            "user": Record(cells=self.inputs.profile),
            "predicting": self.spec.predicts,
        }

    def _about(self, draft: Step, findings: Sequence[Finding]) -> dict[str, object]:
        history = cast(Sequence[object], self._variables["history"])
        return {
            "draft": draft.text,
            "prediction": draft.prediction if self.spec.predicts else "",
            "outline": self.task.outline(draft.text, self.inputs),
            "language": self.task.check(draft.text, self.inputs).language,
            "findings": [finding for finding in findings if finding.kind in SENT_BACK],
            "cited": [history[index] for index in draft.cited],
        }

    def _for_revision(self, draft: Step, review: Step) -> dict[str, object]:
        # A reflector that approved a draft with faults has nothing useful to say about it.
        critique = "" if review.model_verdict == "accept" else review.text
        findings = _to_mend(review)
        notes = list(dict.fromkeys(finding.message for finding in findings))[:FINDINGS_IN_NOTES]
        if _letters(critique) not in _letters("".join(notes)):
            notes.append(critique)
        passage = Passage.at_fault(draft.text, findings)
        return {**self._about(draft, findings), "critique": critique, "notes": notes, "passage": passage}


def _to_mend(review: Step) -> list[Finding]:
    return [finding for finding in review.findings if finding.kind in SENT_BACK]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
