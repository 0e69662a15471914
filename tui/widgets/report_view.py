"""A report's verdict and tables."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from textual.widgets import Static

from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import Table
from recflect.tui.render.styles import QUIET, plain
from recflect.tui.render.tables import table_view, verdict_view


class ReportView(Static):
    _tables: Sequence[Table] = ()
    _report: Report | Study | None = None
    _drawn_width = 0

    def show(self, tables: Sequence[Table], verdict_of: Report | Study | None = None) -> None:
        self._tables, self._report = tables, verdict_of
        self._draw()

    def on_resize(self) -> None:
        if self.size.width != self._drawn_width and self._tables:
            self._draw()

    def _draw(self) -> None:
        self._drawn_width = self.size.width
        parts: list[RenderableType] = []
        if self._report:
            parts += [
                plain(self._report.description, QUIET),
                verdict_view(self._report.verdict, self._report.warnings),
                Text(),
            ]
        for table in self._tables:
            parts += [table_view(table, self.size.width or 76), Text()]
        self.update(Group(*parts[:-1]))
