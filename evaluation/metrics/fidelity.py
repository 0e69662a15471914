"""Fidelity by deletion: how far the item's rank falls without the rows that a text cites."""

from collections.abc import Sequence

from recflect.core.audit import Falls
from recflect.core.records import Case
from recflect.evaluation.cases.ranking import MOST_TRIED, ScoreTable

# A text is scored on this many of its rows at a time, or citing every row would be as good as citing the best.
MOST_REMOVED = 3
USUAL_CITED = 2


def rank_falls(case: Case, cited: Sequence[int]) -> Falls | None:
    """None for a case that no recommender has scored."""
    if case.ranking is None:
        return None
    history, scale = case.history, case.scale
    table = ScoreTable.unpacked(case.ranking.table, len(history))
    citable = [row for row in range(len(history)) if row in cited or not scale.disliked(history[row].rating)]
    strongest = sorted(citable or range(len(history)), key=lambda row: table.shares[row], reverse=True)[:MOST_TRIED]
    count = min(len(cited) or USUAL_CITED, MOST_REMOVED, len(strongest))
    best = float(table.falls(strongest, count).max())
    if not cited:
        return Falls(0, 0, best)
    own, others = (float(table.falls(_spread(rows), count).mean()) for rows in (cited, _others(case, cited, count)))
    return Falls(own, others, max(best, own))


def _others(case: Case, cited: Sequence[int], count: int) -> list[int]:
    """The liked rows that the text does not cite. If they are too few: the neutral too, and then the cited."""
    ratings, scale = [row.rating for row in case.history], case.scale
    rest = [row for row, rating in enumerate(ratings) if row not in cited and not scale.disliked(rating)]
    choices = [row for row in rest if scale.liked(ratings[row])], rest, [*rest, *cited]
    return next(rows for rows in choices if len(rows) >= count)


def _spread(rows: Sequence[int]) -> list[int]:
    """At most `MOST_TRIED` of the rows, evenly spaced."""
    count = min(len(rows), MOST_TRIED)
    return [rows[step * len(rows) // count] for step in range(count)]
