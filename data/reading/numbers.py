"""Read numbers from their text."""

import polars as pl

from recflect.data.reading.source import Source

BLANKS = ["na", "n/a", "#n/a", "nan", "null", "none", "nat", "<na>", "-", "–", "?", "\\n"]


def present(text: pl.Series) -> pl.Series:
    """The column, with null for each word that means "no value"."""
    return unless(text, text.str.to_lowercase().is_in(BLANKS))


def unless(values: pl.Series, blank: pl.Series) -> pl.Series:
    return pl.select(pl.when(blank.not_()).then(values)).to_series().alias(values.name)


def read_numbers(source: Source, column: str, cure: str) -> pl.Series:
    """Read a column of numbers, with decimal points or commas. `cure` is the advice for a value that is none."""
    numbers = source.frame[column].cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() > source.frame[column].null_count():
        text = present(source.frame[column]).str.normalize("NFKC").str.replace("−", "-")
        with_comma = text.str.contains(",", literal=True)
        # "1,250" is a thousand or so, unless semicolons or another value show that the comma is a decimal one.
        grouped = text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
        if not source.form.endswith("semicolons") and not (with_comma & ~grouped).any():
            source.refuse(column, grouped, "may have a decimal comma or a thousands comma. Write it without one.")
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
        source.refuse(column, numbers.is_null() & text.is_not_null(), f"is not a number. {cure}")
    source.refuse(column, numbers.is_infinite(), f"is not a finite number. {cure}")
    return numbers
