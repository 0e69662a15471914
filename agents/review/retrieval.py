"""The earlier reviews that show best how a user would write this one."""

from statistics import median

from recflect.core.records import Inputs
from recflect.core.text import words

SHOWN = 2
SHORTEST_COMPLAINT, LONGEST_ASKED = 40, 60


def closest_reviews(inputs: Inputs) -> list[int]:
    """The rows whose reviews are nearest in rating, the latest among equals. The closest of all comes last."""
    history, wanted = inputs.history, inputs.rating

    def gap(index: int) -> float:
        rating = history[index].rating
        return 0 if wanted is None else inputs.scale.high - inputs.scale.low if rating is None else abs(rating - wanted)

    written = [index for index, row in enumerate(history) if words(row.review)]
    return sorted(written, key=lambda index: (-gap(index), index))[-SHOWN:]


def expected_length(inputs: Inputs) -> int:
    """The words to ask for: as many as in the closest reviews. People write more when they complain."""
    lengths = [len(words(inputs.history[index].review)) for index in closest_reviews(inputs)]
    length = round(median(lengths)) if lengths else LONGEST_ASKED // 2
    return min(max(length, SHORTEST_COMPLAINT) if inputs.scale.disliked(inputs.rating) else length, LONGEST_ASKED)
