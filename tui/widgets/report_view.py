"""A report's first page, verdict and tables."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from textual.widgets import Static

from recflect.evaluation.report.model import Report, Table
from recflect.tui.render.first_page import first_page_view
from recflect.tui.render.styles import HEADING, QUIET, plain
from recflect.tui.render.tables import FittedTable, verdict_view


class ReportView(Static):
    def show(self, tables: Sequence[Table], verdict_of: Report | None = None, brief: bool = False) -> None:
        """If `brief`, the first page's sentences stand in for its texts and for the verdict on each pair."""
        parts: list[RenderableType] = []
        if verdict_of:
            parts += [plain(verdict_of.description, QUIET), *_words(verdict_of, brief), Text()]
        for table in tables:
            parts += [FittedTable(table), Text()]
        self.update(Group(*parts[:-1]))


def _words(report: Report, brief: bool) -> list[RenderableType]:
    if not report.summary:
        return [verdict_view(report.verdict, report.warnings)]
    if brief:
        return [verdict_view(report.summary, report.warnings)]
    return [first_page_view(report), Text("\nIn figures", HEADING), verdict_view(report.verdict, report.warnings)]
