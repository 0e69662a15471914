"""A table as it stands in a file: every value text, and every row able to name its line."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import one_line

LINE = "\x00line"
LONGEST_FIELD = 1_000_000
DEEPEST_NESTING = 50


@dataclass(frozen=True)
class Source:
    """`frame` has a `LINE` column."""

    path: Path
    frame: pl.DataFrame
    form: str
    unit: str = "line"

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name != LINE]

    def refuse(self, column: str, wrong: pl.Series, problem: str) -> None:
        """Stop at the first row for which `wrong` holds, if there is one."""
        if wrong.any():
            line, value = self.frame.filter(wrong).select(LINE, column).row(0)
            raise InputError(
                f"{self.path}, {self.unit} {line}: {one_line(str(value), 60)!r} under {column!r} {problem}"
            )

    def places(self, lines: pl.Series, most: int = 10) -> str:
        more = f" and {len(lines) - most:,} more" if len(lines) > most else ""
        return f"{self.path.name}, {self.unit}{'s' * (len(lines) > 1)} {', '.join(map(str, lines.head(most)))}{more}"
