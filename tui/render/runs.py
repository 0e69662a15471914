"""The difference between two runs."""

from rich.console import Group, RenderableType
from rich.text import Text

from recflect.evaluation.report.diff import RunDiff, diff_tables
from recflect.tui.render.styles import BAD, GOOD, HEADING, lines, plain
from recflect.tui.render.tables import table_view, verdict_view


def diff_view(diff: RunDiff, width: int) -> Group:
    parts: list[RenderableType] = [verdict_view(diff.verdict, diff.warnings)]
    for table in diff_tables(diff):
        parts += [Text(), table_view(table, width)]
    if diff.prompts:
        changed = "\n".join(diff.prompts.values()).splitlines()
        marked = (plain(line, {"+": GOOD, "-": BAD}.get(line[:1], "")) for line in changed)
        parts.append(lines(Text("\nPrompts that differ", HEADING), *marked))
    return Group(*parts)
