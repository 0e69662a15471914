"""A case's data as a judge or a reflector is shown it."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from recflect.checks.proofs import has_tried
from recflect.checks.words import FUNCTION_WORDS, words
from recflect.core.records import DISLIKED, LIKED, Columns, History, Inputs, Item, Row, Scale
from recflect.core.text import first_words

WORDS_OF_THE_ITEM, WORDS_OF_A_ROW = 300, 60  # in one cell
TALLIED_CATEGORIES = 30
_EPOCH = datetime.fromtimestamp(0, UTC)


def only_columns(inputs: Inputs, allowed: Collection[str]) -> Inputs:
    """Without any further column or review that is not allowed by name, as in `item.size`, `row.review` or `user.*`.

    The titles of private rows go too.
    """

    def kept(columns: Columns, owner: str) -> Columns:
        return tuple(cell for cell in columns if f"{owner}.{cell[0]}" in allowed or f"{owner}.*" in allowed)

    def bare(rows: History) -> History:
        return tuple(
            Row(
                replace(row.item, columns=kept(row.item.columns, "row")),
                row.rating,
                row.time,
                row.review if "row.review" in allowed else "",
                kept(row.columns, "row"),
            )
            if row.review or row.columns or row.item.columns
            else row
            for row in rows
        )

    item = replace(inputs.item, columns=kept(inputs.item.columns, "item"))
    profile = kept(inputs.profile, "user")
    history, earlier = bare(inputs.history), bare(inputs.earlier)
    return replace(inputs, history=history, earlier=earlier, item=item, profile=profile, private=())


def facts(inputs: Inputs) -> dict[str, object]:
    """`rows` has a line for each row of the history. `scale` is empty if none of them is rated."""
    scale, rated = inputs.scale, any(row.rating is not None for row in inputs.history + inputs.earlier)
    liked, disliked = (scale.low + share * (scale.high - scale.low) for share in (LIKED, DISLIKED))
    return {
        "rows": [_row(row, scale) for row in inputs.history],
        "item": _item(inputs.item, WORDS_OF_THE_ITEM),
        "tried": has_tried(inputs),
        "user": _columns(inputs.profile, WORDS_OF_THE_ITEM),
        "scale": f"Liked is {liked:.3g} and up, disliked is under {disliked:.3g}" if rated else "",
    }


def earlier_facts(text: str, inputs: Inputs, most_rows: int) -> dict[str, object]:
    """Of a long past: the rows that the text is likeliest to mean, and a count of them all by category."""
    earlier, scale, said = inputs.earlier, inputs.scale, set(words(text)) - FUNCTION_WORDS

    def likeness(place: int) -> tuple[float, int]:
        name = set(words(earlier[place].item.name)) - FUNCTION_WORDS
        return len(name & said) / (len(name) or 1), place

    listed = sorted(sorted(range(len(earlier)), key=likeness)[-most_rows:])
    tally = []
    if len(listed) < len(earlier):
        rows = Counter(category for row in earlier for category in row.item.categories)
        for category, count in rows.most_common(TALLIED_CATEGORIES):
            ratings = [row.rating for row in earlier if category in row.item.categories]
            liked, disliked = sum(map(scale.liked, ratings)), sum(map(scale.disliked, ratings))
            tally.append(f"{category} {count}" + (f" ({liked} liked, {disliked} disliked)" if liked + disliked else ""))
    return {"count": len(earlier), "rows": [_row(earlier[place], scale) for place in listed], "tally": tally}


def _item(item: Item, most_words: int) -> str:
    details = ", ".join(item.categories + item.attributes)
    parts = json.dumps(item.title, ensure_ascii=False), details and f"({details})", _columns(item.columns, most_words)
    return " ".join(filter(None, parts))


def _row(row: Row, scale: Scale) -> str:
    review = (("review", row.review),) if row.review else ()
    # A small number is a place in a sequence, and no moment.
    day = f"on {_EPOCH + timedelta(seconds=row.time):%Y-%m-%d}" if row.time and 1e8 < row.time < 1e10 else ""
    cells = _columns(review + row.columns, WORDS_OF_A_ROW)
    return " ".join(filter(None, (_item(row.item, WORDS_OF_A_ROW), scale.show(row.rating), day, cells)))


def _columns(columns: Columns, most_words: int) -> str:
    cells = {name: first_words(value, most_words) for name, value in columns}
    return json.dumps(cells, ensure_ascii=False) if cells else ""
