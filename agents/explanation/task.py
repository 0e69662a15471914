"""The explanation task: say why this item suits this history."""

import re
from collections.abc import Mapping
from dataclasses import replace

from recflect.agents.entries import Entry, entries
from recflect.agents.explanation.evidence import Evidence, choose_drivers, choose_evidence
from recflect.agents.task import Task
from recflect.checks.checker import Checker
from recflect.checks.judge import Judge, settle
from recflect.checks.proofs import rating_facts
from recflect.core.audit import Audit, Finding
from recflect.core.cache import remembered
from recflect.core.options.checking import CheckOptions
from recflect.core.options.writing import EvidencePolicy
from recflect.core.records import Catalogue, Inputs, top_categories

QUOTED_WORDS = 12
_WEAK_EVIDENCE = {
    "best": "The history holds steadier evidence.",
    "drivers": "Other rows did more for this recommendation.",
}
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
            **_evidence_variables(self._evidence(inputs), history, inputs),
        }

    def policy_variables(self, inputs: Inputs, policy: EvidencePolicy) -> Mapping[str, object]:
        if policy != "drivers":
            return {}
        return _evidence_variables(choose_drivers(inputs), entries(inputs.history, inputs.scale, QUOTED_WORDS), inputs)

    def check(self, text: str, inputs: Inputs) -> Audit:
        return self._checker.check(text, inputs)

    async def audit(self, text: str, inputs: Inputs, judge: Judge | None) -> Audit:
        return await settle(self._checker, judge, text, inputs) if judge else self.check(text, inputs)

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

    def advice(self, audit: Audit, text: str, inputs: Inputs, policy: EvidencePolicy) -> tuple[Finding, ...]:
        """Object to a row that looks like noise and, unless the policy is keep, to a text without the policy's rows."""
        evidence = choose_drivers(inputs) if policy == "drivers" else self._evidence(inputs)
        cited = [each for each in self._checker.read(text, inputs).mentions if each.rows]
        best = {inputs.history[index].item.name for index in evidence.rows}
        stray = set(evidence.stray) - set(evidence.rows)
        if noisy := [each for each in cited if stray.issuperset(each.rows)]:
            rule, message = "stray-evidence", '"{}" is unlike the rest of the history.'
        elif policy in _WEAK_EVIDENCE and cited and not best <= set(audit.cited_titles):
            noisy, rule, message = cited, "weak-evidence", _WEAK_EVIDENCE[policy]
        else:
            return ()
        return tuple(
            Finding(rule, message.format(each.name), "unsteady", text[each.start : each.end], each.start, each.rows)
            for each in noisy
        )


def _evidence_variables(evidence: Evidence, history: list[Entry], inputs: Inputs) -> dict[str, object]:
    return {
        "evidence": [history[index] for index in evidence.rows],
        "usable": [history[index] for index in evidence.usable],
        "liked": all(inputs.scale.liked(inputs.history[index].rating) for index in evidence.rows),
        "link": evidence.link,
        "stray": [history[index] for index in evidence.stray],
        "quote": next(filter(None, (history[index].review for index in evidence.rows)), "").replace('"', "'"),
    }
