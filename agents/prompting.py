"""The messages of each step. They follow from the inputs and the steps so far, with no model."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from recflect.agents.editing import Passage
from recflect.agents.entries import Record, columns_used
from recflect.agents.specs import AgentSpec
from recflect.agents.task import Advice, Choice, Task
from recflect.checks.facts import only_columns
from recflect.checks.not_explanations import echoed_instructions
from recflect.checks.policy import wanted_language
from recflect.core.audit import Audit, Finding
from recflect.core.calls import Message
from recflect.core.options.writing import EvidencePolicy
from recflect.core.records import History, Inputs
from recflect.core.trace import Node, Step
from recflect.prompts.pack import Pack

FINDINGS_IN_NOTES = 2
# The kinds of finding that send a draft back.
SENT_BACK = ("fault", "style", "unsteady")
_GRAVEST_FIRST = (*SENT_BACK, "unsure", "ungraded", "beside-the-point")
# A prompt may shorten or lower a title, so it is known by its first letters.
_OPENING = 16
_NO_LETTER = re.compile(r"[\W_]+")
_SHOWS_PASSAGE = re.compile(r"\{[{%][^{}]*\bpassage\b|\{ *passage\b")
_BROKEN = {"empty": "It is empty.", "filtered": "The server withheld part of it."}
_UNTOLD = "The data does not bear them out."


@dataclass(frozen=True)
class Prompter:
    """The draft is `given` if no prompt of the pack wrote it. `named` are columns that the user lets a reader see."""

    inputs: Inputs
    task: Task
    spec: AgentSpec
    pack: Pack
    evidence: EvidencePolicy | None = None
    given: bool = False
    named: Collection[str] = ()

    def has_template(self, node: Node) -> bool:
        return self.spec.template_of(node) in self.pack.templates

    def messages(self, node: Node, earlier: Sequence[Step]) -> tuple[Message, ...]:
        extra: Mapping[str, object] = {}
        if node == "reflect":
            extra = self._for_critique(earlier)
        elif node == "refine":
            extra = self._for_revision(earlier[-2], earlier[-1])
        elif node == "pick":
            extra = {"drafts": [self._about(draft, self.objections([draft])) for draft in earlier]}
        variables = self._variables if node in ("reason", "sample") else self._as_shown._variables
        messages = self.pack.render(self.spec.template_of(node) or "reason", {**variables, **extra})
        # A template that adds to the author's request makes two user turns in a row, which some servers refuse.
        if [each.role for each in messages[-2:]] == ["user", "user"]:
            return (*messages[:-2], Message("user", f"{messages[-2].content}\n{messages[-1].content}"))
        return messages

    def revised(self, draft: Step, review: Step, reply: str) -> str:
        """The revision that a reply makes. A template that shows `passage` asks for that part alone."""
        if not _SHOWS_PASSAGE.search(self.pack.templates[cast(str, self.spec.refine)]):
            return reply
        return self._passage(draft, review).replaced(reply)

    def objections(
        self, steps: Sequence[Step], audit: Audit | None = None, advice: Advice | None = None
    ) -> tuple[Finding, ...]:
        """What the agent's own check has against the last of the steps, a draft. The gravest comes first."""
        draft = steps[-1]
        found: tuple[Finding, ...] = ()
        if self.spec.check:
            audit = audit or self.task.check(draft.text, self.inputs)
            echoed = echoed_instructions(draft.text, steps) if self.task.proves else ()
            found = (*audit.findings, *echoed, *(advice or self.advice(draft)).findings)
        if draft.status != "ok":
            cause = _BROKEN.get(draft.status, "It runs on until it is cut off.")
            found = (Finding(draft.status, cause), *found)
        return tuple(sorted(found, key=lambda finding: _GRAVEST_FIRST.index(finding.kind)))

    def advice(self, draft: Step) -> Advice:
        return self.task.advice(draft.text, self.inputs, self.choice) if self.spec.check else Advice()

    @cached_property
    def columns(self) -> frozenset[str]:
        """The further columns that a judge or a reflector may be sent: those that the author's prompt uses."""
        if self.given or not self.spec.reason:
            return frozenset({"item.*", *self.named, *(["user.context"] if self.given else [])})
        prompt, used = self._authors_prompt
        uses_reviews = self._with_reviews("withheld")._authors_prompt[0] != prompt
        return used.union(self.named, ["row.review"] if uses_reviews else [])

    def _with_reviews(self, text: str) -> "Prompter":
        """The same, with this text in place of each review."""
        if not any(row.review for row in self.inputs.history):
            return self
        history = tuple(replace(row, review=row.review and text) for row in self.inputs.history)
        return replace(self, inputs=replace(self.inputs, history=history))

    @cached_property
    def _as_shown(self) -> "Prompter":
        """For the steps after the first draft, which get no review that the author's prompt did not use."""
        return self._with_reviews("") if self.task.proves and "row.review" not in self.columns else self

    @cached_property
    def choice(self) -> Choice:
        hidden = _not_in(self._authors_prompt[0], self.inputs.history) if self.task.proves else frozenset()
        return Choice(self.spec.evidence_under(self.evidence, self.pack), hidden)

    @cached_property
    def _authors_prompt(self) -> tuple[str, frozenset[str]]:
        """The words of the first draft's prompt, and the columns that it reads."""
        with columns_used() as used:
            messages = self.pack.render(self.spec.reason or "reason", self._variables)
        return _spaced(" ".join(message.content for message in messages)), frozenset(used)

    @cached_property
    def _variables(self) -> Mapping[str, object]:
        return {
            **self.task.variables(self.inputs),
            **self.task.evidence_variables(self.inputs, Choice(self.spec.evidence_under(self.evidence, self.pack))),
            "user": Record(cells=self.inputs.profile),
            "predicting": self.spec.predicts,
        }

    def _about(self, draft: Step, findings: Sequence[Finding]) -> dict[str, object]:
        history = cast(Sequence[object], self._as_shown._variables["history"])
        return {
            "draft": draft.text,
            "prediction": draft.prediction if self.spec.predicts else "",
            "outline": self.task.outline(draft.text, self.inputs),
            "language": wanted_language(self.task.policy, self.inputs)
            or self.task.check(draft.text, self.inputs).language,
            "findings": [finding for finding in findings if finding.kind in SENT_BACK],
            "cited": [history[index] for index in draft.cited],
        }

    def _for_critique(self, steps: Sequence[Step]) -> dict[str, object]:
        draft, shown = steps[-1], only_columns(self.inputs, self.columns)
        return {
            **self._about(draft, self.objections(steps)),
            **self.task.critique_variables(draft.text, shown, self.choice),
        }

    def _for_revision(self, draft: Step, review: Step) -> dict[str, object]:
        # A reflector that approved a draft with faults has nothing useful to say about it.
        critique = "" if review.model_verdict == "accept" or self._names_hidden(review.text, draft) else review.text
        findings = [
            replace(each, message=_UNTOLD) if self._names_hidden(each.message, draft) else each
            for each in _to_mend(review)
        ]
        notes = list(dict.fromkeys(finding.message for finding in findings))[:FINDINGS_IN_NOTES]
        if _letters(critique) not in _letters("".join(notes)):
            notes.append(critique)
        history = cast(Sequence[object], self._as_shown._variables["history"])
        return {
            **self._about(draft, findings),
            **self.task.evidence_variables(self._as_shown.inputs, self.choice),
            "critique": critique,
            "notes": notes,
            "passage": self._passage(draft, review),
            "instead": [history[index] for index in review.instead if index not in self.choice.hidden],
        }

    def _passage(self, draft: Step, review: Step) -> Passage:
        """A limit on length holds for the whole, which the writer must then have in hand."""
        return Passage.at_fault(draft.text, () if self.task.policy.max_characters else _to_mend(review))

    def _names_hidden(self, said: str, draft: Step) -> bool:
        """Whether it would tell the writer of a row that the author's prompt keeps from them."""
        inputs, hidden = self.inputs, self.choice.hidden
        if not (hidden or inputs.earlier):
            return False
        shown = {row.item.name for place, row in enumerate(inputs.history) if place not in hidden}
        named, known = (set(self.task.check(text, inputs).cited_titles) for text in (said, draft.text))
        return not (named - known - shown).isdisjoint(row.item.name for row in inputs.earlier + inputs.history)


def _to_mend(review: Step) -> list[Finding]:
    return [finding for finding in review.findings if finding.kind in SENT_BACK]


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text)


def _spaced(text: str) -> str:
    return f" {_NO_LETTER.sub(' ', text).strip().casefold()} "


def _opening(text: str) -> str:
    return _spaced(text[:_OPENING]).rstrip() if len(text) > _OPENING else _spaced(text)


def _not_in(prompt: str, history: History) -> frozenset[int]:
    """The rows that a prompt leaves out. A title's opening is no sign of it where it opens another that is shown."""
    names = [row.item.name for row in history]
    whole = {name for name in names if _spaced(name) in prompt}
    taken = set(map(_opening, whole))
    return frozenset(
        place
        for place, name in enumerate(names)
        if name not in whole and (_opening(name) in taken or _opening(name) not in prompt)
    )
