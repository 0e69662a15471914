"""A report as Markdown."""

from recflect.core.text import markdown_text
from recflect.evaluation.report.model import Example, Report, Table


def to_markdown(report: Report, whole: bool) -> str:
    blocks = [f"# Run {report.run}", markdown_text(report.description), _bullets(report.summary)]
    if report.examples:
        blocks += ["## Before and after", *map(_example, report.shown_examples(whole))]
    for table in report.shown_tables(whole):
        blocks += [f"## {markdown_text(table.title)}", _table(table), markdown_text(table.note)]
    for title, lines in (("Verdict", report.shown_verdict(whole)), ("Warnings", report.warnings)):
        blocks += [f"## {title}", _bullets(lines)] if lines else []
    if report.details and not whole:
        blocks.append(f"The other tables: `recflect report {report.run} --format markdown --all`")
    return "\n\n".join(filter(None, blocks))


def _example(example: Example) -> str:
    texts = (
        f"{each.title} ({each.verdict}): {each.text}" + (f" ✗ {each.fault}" if each.fault else "")
        for each in (example.before, example.after)
    )
    return f"**{example.caption}.** {markdown_text(example.subject)}\n\n{_bullets(list(texts))}"


def _table(table: Table) -> str:
    header, *rows = (map(markdown_text, row) for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(table.header), *rows))


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)
