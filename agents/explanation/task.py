"""The explanation task: say why this item suits this history."""

import re
from collections.abc import Mapping
from dataclasses import replace

from recflect.agents.entries import Entry, entries
from recflect.agents.explanation.evidence import Evidence, choose_drivers, choose_evidence, row_scores
from recflect.agents.explanation.reasons import weigh
from recflect.agents.task import Advice, Choice, Task
from recflect.checks.checker import Checker
from recflect.checks.facts import earlier_facts, facts
from recflect.checks.judge import Judge
from recflect.checks.judgement import Judgement
from recflect.checks.policy import instructions
from recflect.checks.proofs import rating_facts
from recflect.checks.titles import Mention
from recflect.core.audit import Audit, Finding, Trust
from recflect.core.cache import remembered
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs, top_categories

QUOTED_WORDS, OLDER_ROWS = 12, 5
_TASTE = re.compile(
    r"(\byour (?:\w+ )?(?:tastes?|interests?|love|preferences?|liking) (?:in|for|of) )[^.,;:!?\n_]+", re.I
)


class Explanation(Task):
    proves = True

    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        super().__init__(catalogue, options)
        self._checker = Checker(catalogue, options)
        self._evidence = remembered(choose_evidence)

    def variables(self, inputs: Inputs) -> Mapping[str, object]:
        history = entries(inputs.history, inputs.scale, QUOTED_WORDS)
        return {
            "history": history,
            "item": Entry.of(inputs.item),
            "rated": any(row.rating is not None for row in inputs.history),
            "taste": top_categories(inputs.history),
            "drivers": [history[index] for index in inputs.drivers],
            "knowledge": inputs.knowledge,
            "policy": instructions(self.policy, inputs),
            **_evidence_variables(self._evidence(inputs), history, inputs),
        }

    def evidence_variables(self, inputs: Inputs, choice: Choice) -> Mapping[str, object]:
        if choice.evidence != "drivers" and not choice.hidden:
            return {}
        history = entries(inputs.history, inputs.scale, QUOTED_WORDS)
        return _evidence_variables(self._chosen(inputs, choice), history, inputs)

    def critique_variables(self, draft: str, inputs: Inputs, choice: Choice) -> Mapping[str, object]:
        evidence = self._chosen(inputs, choice)
        notes = dict.fromkeys(evidence.stray, ", noise?") | dict.fromkeys(choice.hidden, ", not for the text")
        notes |= zip(evidence.usable[: len(evidence.rows)], (", best", ", second best"), strict=False)
        scores = [f"{score:.1f}{notes.get(place, '')}" for place, score in enumerate(row_scores(inputs))]
        older = earlier_facts(draft, inputs, OLDER_ROWS)
        return {"data": facts(inputs), "older": older, "scores": scores, "evidence_policy": choice.evidence}

    def check(self, text: str, inputs: Inputs) -> Audit:
        return self._checker.check(text, inputs)

    async def read_aside(self, text: str, inputs: Inputs) -> None:
        await self._checker.read_aside(text, inputs)

    def mentions(self, text: str, inputs: Inputs) -> tuple[Mention, ...]:
        return self._checker.read_whole(text, inputs).mentions

    async def audit(self, text: str, inputs: Inputs, judge: Judge | None) -> Audit:
        await self.read_aside(text, inputs)
        return await judge.settle(self._checker, text, inputs) if judge else self.check(text, inputs)

    def judged(self, text: str, inputs: Inputs, judgement: Judgement, trust: Trust) -> Audit:
        return judgement.applied(self.check(text, inputs), trust, self._checker, text, inputs)

    def marked_false(self, text: str, span: str, inputs: Inputs) -> Finding:
        """With the facts on the rows that the words name."""
        finding = super().marked_false(text, span, inputs)
        named = (
            each for each in self._checker.read(text, inputs).mentions if finding.start <= each.start < finding.end
        )
        rows = tuple(row for each in named for row in each.rows)
        return (
            replace(finding, message=f"{finding.message} {rating_facts(rows, inputs)}", rows=rows) if rows else finding
        )

    def outline(self, text: str, inputs: Inputs) -> str:
        return self._checker.categories(inputs).run.sub("_", _TASTE.sub(r"\1_", self.check(text, inputs).frame))

    def template_text(self, inputs: Inputs) -> str:
        evidence = self._evidence(inputs)
        rows = [inputs.history[index] for index in evidence.rows]
        verb = "liked" if all(inputs.scale.liked(row.rating) for row in rows) else "tried"
        titles = " and ".join(f'"{Entry.of(row.item).name}"' for row in rows)
        return f'We recommend "{Entry.of(inputs.item).name}"' + (f" because you {verb} {titles}." if rows else ".")

    def advice(self, text: str, inputs: Inputs, choice: Choice) -> Advice:
        mentions = self._checker.read(text, inputs).mentions
        return weigh(text, mentions, inputs, self._chosen(inputs, choice), choice.evidence)

    def _chosen(self, inputs: Inputs, choice: Choice) -> Evidence:
        if choice.evidence == "drivers":
            return choose_drivers(inputs, choice.hidden)
        return choose_evidence(inputs, choice.hidden) if choice.hidden else self._evidence(inputs)


def _evidence_variables(evidence: Evidence, history: list[Entry], inputs: Inputs) -> dict[str, object]:
    return {
        "evidence": [history[index] for index in evidence.rows],
        "usable": [history[index] for index in evidence.usable],
        "liked": all(inputs.scale.liked(inputs.history[index].rating) for index in evidence.rows),
        "link": evidence.link,
        "stray": [history[index] for index in evidence.stray],
        "quote": next(filter(None, (history[index].review for index in evidence.rows)), "").replace('"', "'"),
    }
