"""Weighing the reason that a true text gives: do the rows that it cites show the user's lasting taste?"""

import math
from collections.abc import Sequence
from itertools import cycle

from recflect.agents.explanation.evidence import Evidence, advantage, row_scores
from recflect.agents.task import Advice
from recflect.checks.titles import Mention
from recflect.core.audit import Finding
from recflect.core.options.writing import EvidencePolicy
from recflect.core.records import Inputs

# With no log to learn from, a row's score is just its rating and categories, and a small gap means nothing.
CLEAR_GAP_WITH_NO_LOG = 0.75


def weigh(text: str, mentions: Sequence[Mention], inputs: Inputs, evidence: Evidence, policy: EvidencePolicy) -> Advice:
    """Object to a row that looks like noise and, unless the policy is keep, to one that stands where a better could.

    A text keeps as many titles as its author gave it. A disliked row is a contrast, and no reason.
    """
    history = inputs.history
    cited = [each for each in mentions if each.rows]
    reasons = [each for each in cited if not all(inputs.scale.disliked(history[row].rating) for row in each.rows)]
    names = {each.name for each in reasons}
    wanted = evidence.usable[: min(len(names), len(evidence.rows))]
    missing = [row for row in wanted if history[row].item.name not in names]
    stray = set(evidence.stray) - set(evidence.rows)
    weak = {
        each: ("stray-evidence", f'"{each.name}" is unlike the rest of the history, and may be noise.')
        for each in reasons
        if stray.issuperset(each.rows)
    }
    if steers := policy != "keep" and bool(missing):
        scores, wanted_names = row_scores(inputs), {history[row].item.name for row in wanted}
        least = math.inf if inputs.affinities else scores[missing[0]] - CLEAR_GAP_WITH_NO_LOG
        worse = [
            each for each in reasons if each.name not in wanted_names and max(scores[r] for r in each.rows) < least
        ]
        for each, better in zip(worse, cycle(missing)):
            why = advantage(better, each.rows[0], inputs) if policy == "best" else "did more for this recommendation"
            message = f'"{each.name}" is a weak reason: "{history[better].item.name}" {why}.'
            weak.setdefault(each, ("weak-evidence", message))
    spare = [row for row in evidence.usable if history[row].item.name not in names]
    return Advice(
        tuple(
            Finding(rule, message, "unsteady", text[each.start : each.end], each.start, each.rows)
            for each, (rule, message) in weak.items()
        ),
        tuple(missing if steers else spare[: max(1, len({each.name for each in weak}))]),
    )
