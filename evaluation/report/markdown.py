"""A report as Markdown."""

import re

from recflect.core.text import printable
from recflect.evaluation.report.model import Example, Report, Table


def to_markdown(report: Report) -> str:
    blocks = [f"# Run {report.run}", _plain(report.description), _bullets(report.summary)]
    if report.examples:
        blocks += ["## Before and after", *map(_example, report.examples)]
    blocks += ["## Verdict", _bullets(report.verdict)]
    if report.warnings:
        blocks += ["## Warnings", _bullets(report.warnings)]
    for table in (*report.tables, *report.details):
        blocks += [f"## {_plain(table.title)}", _table(table), _plain(table.note)]
    return "\n\n".join(filter(None, blocks))


def _example(example: Example) -> str:
    texts = (
        f"{each.title} ({each.verdict}): {each.text}" + (f" ✗ {each.fault}" if each.fault else "")
        for each in (example.before, example.after)
    )
    return f"**{example.caption}.** {_plain(example.subject)}\n\n{_bullets(list(texts))}"


def _table(table: Table) -> str:
    rows = [map(_plain, table.header), ["---"] * len(table.header), *(map(_plain, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {_plain(line)}" for line in lines)


def _plain(text: str) -> str:
    """Escape users' text for Markdown. A bracket is harmless unless it closes a link."""
    return re.sub(r"[\\`*_|&]|<(?!\d)|(?<=\])\(", r"\\\g<0>", printable(text).replace("\n", " "))
