"""A table as it stands in a file: every value text, and every row able to name its line."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recflect.core.errors import InputError
from recflect.core.text import one_line

LINE = "\x00line"
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Expected:
    """What a reader knows of a table beforehand.

    The header is found by its `usual` names and by those `given` in a flag, which may be positions. Lists and objects
    under a `nested` name are kept as JSON, where others are flattened. `prose` is kept to the letter.
    """

    usual: Collection[str] = ()
    given: Collection[str] = ()
    nested: Collection[str] = ()
    prose: Collection[str] = ()


@dataclass(frozen=True)
class Source:
    """`frame` has a `LINE` column. `lists` are the columns that held real lists, now joined by bars."""

    path: Path
    frame: pl.DataFrame
    form: str
    unit: str = "line"
    headless: bool = False
    lists: frozenset[str] = frozenset()
    left_out: tuple[str, ...] = ()  # columns that can't be read as text

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name != LINE]

    def sample(self, column: str) -> pl.Series:
        """The first values of a column, by which a guess about it is checked at the same cost in any file."""
        return self.frame[column].head(SAMPLE_ROWS).drop_nulls()

    def unused(self, used: Iterable[str]) -> list[str]:
        taken = set(used)
        return [name for name in self.columns if name not in taken]

    def keeping(self, rows: pl.Series) -> "Source":
        return replace(self, frame=self.frame.filter(rows))

    def refuse(self, column: str, wrong: pl.Series, problem: str) -> None:
        """Stop at the first row for which `wrong` holds, if there is one."""
        if wrong.any():
            raise InputError(f"{self.first(column, wrong)} {problem}")

    def first(self, column: str, rows: pl.Series) -> str:
        """The place and value of the first of these rows, for a message."""
        at = rows.arg_true()[0]
        value = one_line(str(self.frame[column][at]), 60)
        return f"{self.path}, {self.unit} {self.frame[LINE][at]}: {value!r} under {column!r}"

    def places(self, rows: pl.Series, most: int = 10) -> str:
        lines = self.frame[LINE].filter(rows).unique(maintain_order=True)
        more = f" and {len(lines) - most:,} more" if len(lines) > most else ""
        return f"{self.path.name}, {self.unit}{'s' * (len(lines) > 1)} {', '.join(map(str, lines.head(most)))}{more}"
