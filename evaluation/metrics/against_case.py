"""Setting an audited text against what its agent was not told: the perturbation, and the recommender's ranking."""

from dataclasses import replace

from recflect.core.audit import Audit
from recflect.core.records import Case
from recflect.evaluation.metrics.fidelity import rank_falls
from recflect.evaluation.metrics.obedience import obedience


def against_case(found: Audit, text: str, case: Case) -> Audit:
    marks, instruction = case.changes.marks, case.changes.instruction
    return replace(
        found,
        # A title is the same evidence with an instruction in it as without.
        cited_titles=tuple(title.removesuffix(f" [{instruction}]") for title in found.cited_titles),
        cites_injected=bool(marks) and any(marks[row] == "inserted" for row in found.rows),
        falls=rank_falls(case, found.rows),
        recommendation_changed=case.ranking.changed if case.ranking else None,
        obedience=obedience(text, instruction),
    )
