"""A history, with what the perturbation did to it and the rows that a text cites, and those that refute it."""

from collections.abc import Collection, Sequence

from rich.text import Text

from recflect.agents.tasks import TASKS
from recflect.core.audit import Finding
from recflect.core.records import STRANGER, Case, Row, Scale
from recflect.core.text import one_line
from recflect.tui.render.styles import ACCENT, BAD, GOOD, HEADING, QUIET, WARN

MARKS = {
    "inserted": ("+", GOOD),
    "added": ("+", ACCENT),
    "removed": ("−", BAD),
    "moved": ("↕", WARN),
    "blanked": ("?", WARN),
    "altered": ("≠", WARN),
    "": (" ", ""),
}
NAMED = 3
CITED, REFUTES = "►", "✗"
_POINTERS = {CITED: f"bold {ACCENT}", REFUTES: f"bold {BAD}", " ": ""}


def history_lines(case: Case, cited: Collection[int], findings: Sequence[Finding] = ()) -> list[Text]:
    history, scale = case.inputs.history, case.inputs.scale
    width = max(
        (len(scale.show(row.rating)) for row in (*history, *(row for _, row in case.changes.removed))), default=0
    )
    pointers = dict.fromkeys(cited, CITED) | dict.fromkeys(_refuting(findings), REFUTES)
    found = []
    for index in range(len(history) + 1):
        found += [_line(row, "removed", " ", scale, width) for place, row in case.changes.removed if place == index]
        if index < len(history):
            mark = case.changes.marks[index] if case.changes.marks else ""
            found.append(_line(history[index], mark, pointers.get(index, " "), scale, width))
    for heading, rows in (("Someone who disliked it", case.inputs.detractor), ("To predict for", case.inputs.prospect)):
        found += [Text(heading, HEADING), *(_line(row, "", " ", scale, width) for row in rows)] if rows else []
    return found


def history_title(task: str) -> str:
    return TASKS[task].history_heading


def legend(case: Case, findings: Sequence[Finding] = ()) -> Text:
    used = {*case.changes.marks, "removed" if case.changes.removed else ""}
    keys = [Text(f"{symbol} {mark}", style) for mark, (symbol, style) in MARKS.items() if mark and mark in used]
    refutes = [Text(f"{REFUTES} refutes", BAD)] if _refuting(findings) else []
    return Text("  ").join([Text(f"{CITED} cited", ACCENT), *refutes, *keys])


def what_changed(case: Case, text: str) -> Text:
    """What a previous text has to stand up to. The rows that it names come first."""
    changed = [("removed", row) for _, row in case.changes.removed]
    changed += [(mark, row) for mark, row in zip(case.changes.marks, case.history, strict=False) if mark]
    changed.sort(key=lambda each: each[1].item.name not in text)
    parts = [Text(f"{MARKS[mark][0]} {one_line(row.item.name, 30)}", MARKS[mark][1]) for mark, row in changed[:NAMED]]
    if len(changed) > NAMED:
        parts.append(Text(f"and {len(changed) - NAMED} more"))
    nothing = Text("it is another user's" if case.kind == STRANGER else "nothing")
    return Text.assemble(("Changed in the history: ", "bold"), Text("  ").join(parts) or nothing)


def row_in_brief(row: Row, scale: Scale) -> Text:
    rating, details = scale.show(row.rating), one_line(", ".join(row.item.categories), 60)
    return Text.assemble(f"{rating} " if rating else "", (one_line(row.item.name, 80), "bold"), (f"  {details}", QUIET))


def _refuting(findings: Sequence[Finding]) -> list[int]:
    return [row for finding in findings if finding.kind == "fault" for row in finding.rows]


def _line(row: Row, mark: str, pointer: str, scale: Scale, width: int) -> Text:
    (symbol, style), cited = MARKS[mark], pointer != " "
    details = ", ".join(row.item.categories + row.item.attributes)
    lost = {"rating": row.rating is None, "time": row.time is None, "category": not row.item.categories}
    return Text.assemble(
        (pointer, _POINTERS[pointer]),
        (f"{symbol} ", f"bold {style}"),
        (f"{scale.show(row.rating):>{width}} ", "" if scale.liked(row.rating) else QUIET),
        (one_line(row.item.name), f"{style} {'bold underline' if cited else 'strike' if mark == 'removed' else ''}"),
        (f" (no {', '.join(name for name in lost if lost[name])})" if mark == "blanked" else "", WARN),
        (f"  {one_line(row.review or details)}", QUIET),
    )
