"""A report's first page, verdict and tables."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from textual.widgets import Static

from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table
from recflect.tui.render.first_page import first_page_view
from recflect.tui.render.styles import HEADING, QUIET, plain
from recflect.tui.render.tables import table_view, verdict_view


class ReportView(Static):
    _tables: Sequence[Table] = ()
    _report: Report | Study | None = None
    _drawn_width = 0
    _brief = False

    def show(self, tables: Sequence[Table], verdict_of: Report | Study | None = None, brief: bool = False) -> None:
        """If `brief`, the first page's sentences stand in for its texts and for the verdict on each pair."""
        self._tables, self._report, self._brief = tables, verdict_of, brief
        self._draw()

    def wait(self) -> None:
        """Forget the last report, or a resize would draw it again."""
        self._tables, self._report = (), None
        self.update("Working out the report…")

    def on_resize(self) -> None:
        if self.size.width != self._drawn_width and self._tables:
            self._draw()

    def _draw(self) -> None:
        self._drawn_width = self.size.width
        parts: list[RenderableType] = []
        if self._report:
            parts += [plain(self._report.description, QUIET), *self._words(self._report), Text()]
        for table in self._tables:
            parts += [table_view(table, self.size.width or 76), Text()]
        self.update(Group(*parts[:-1]))

    def _words(self, report: Report | Study) -> list[RenderableType]:
        if isinstance(report, Study) or not report.summary:
            return [verdict_view(report.verdict, report.warnings)]
        if self._brief:
            return [verdict_view(report.summary, report.warnings)]
        return [first_page_view(report), Text("\nIn figures", HEADING), verdict_view(report.verdict, report.warnings)]
