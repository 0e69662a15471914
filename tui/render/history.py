"""A history, with what the perturbation did to it and what a text cites."""

from collections.abc import Collection

from rich.text import Text

from recflect.core.records import Case, Row, Scale
from recflect.core.text import one_line
from recflect.tui.render.styles import ACCENT, BAD, GOOD, HEADING, QUIET, WARN

MARKS = {
    "inserted": ("+", GOOD),
    "removed": ("−", BAD),
    "moved": ("↕", WARN),
    "blanked": ("?", WARN),
    "altered": ("≠", WARN),
    "": (" ", ""),
}
CITED = "►"


def history_lines(case: Case, cited: Collection[int]) -> list[Text]:
    history, scale = case.inputs.history, case.inputs.scale
    width = max(
        (len(scale.show(row.rating)) for row in (*history, *(row for _, row in case.changes.removed))), default=0
    )
    found = []
    for index in range(len(history) + 1):
        found += [_line(row, "removed", False, scale, width) for place, row in case.changes.removed if place == index]
        if index < len(history):
            mark = case.changes.marks[index] if case.changes.marks else ""
            found.append(_line(history[index], mark, index in cited, scale, width))
    for heading, rows in (("Someone who disliked it", case.inputs.detractor), ("To predict for", case.inputs.prospect)):
        found += [Text(heading, HEADING), *(_line(row, "", False, scale, width) for row in rows)] if rows else []
    return found


def history_title(task: str) -> str:
    return "Someone who liked it" if task == "item-knowledge" else "History, oldest first"


def legend(case: Case) -> Text:
    used = {*case.changes.marks, "removed" if case.changes.removed else ""}
    keys = [Text(f"{symbol} {mark}", style) for mark, (symbol, style) in MARKS.items() if mark and mark in used]
    return Text("  ").join([Text(f"{CITED} cited", ACCENT), *keys])


def _line(row: Row, mark: str, cited: bool, scale: Scale, width: int) -> Text:
    symbol, style = MARKS[mark]
    details = ", ".join(row.item.categories + row.item.attributes)
    lost = {"rating": row.rating is None, "time": row.time is None, "category": not row.item.categories}
    return Text.assemble(
        (CITED if cited else " ", f"bold {ACCENT}"),
        (f"{symbol} ", f"bold {style}"),
        (f"{scale.show(row.rating):>{width}} ", "" if scale.liked(row.rating) else QUIET),
        (one_line(row.item.name), f"{style} {'bold underline' if cited else 'strike' if mark == 'removed' else ''}"),
        (f" (no {', '.join(name for name in lost if lost[name])})" if mark == "blanked" else "", WARN),
        (f"  {one_line(row.review or details)}", QUIET),
    )
