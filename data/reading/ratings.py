"""Read ratings: their scale, and the value that stands for "unrated"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from recflect.core.errors import InputError
from recflect.core.records import Scale
from recflect.core.text import counted
from recflect.data.reading.numbers import read_numbers, unless
from recflect.data.reading.source import Source

_CURE = "Mend it, give it as --unrated, or leave ratings out with --columns rating="
_THUMBS = dict.fromkeys(("true", "yes", "like", "up"), "1") | dict.fromkeys(("false", "no", "dislike", "down"), "0")


@dataclass(frozen=True)
class Ratings:
    """`parts` has the ratings of each source."""

    parts: list[pl.Series]
    scale: Scale
    warnings: list[str]


def read_ratings(sources: Sequence[Source], column: str, scale: Scale | None, unrated: Sequence[str] | None) -> Ratings:
    """`scale` is the user's or the layout's, if there is one. `unrated` is None to look for a marker in the data."""
    given = pl.Series(unrated or (), dtype=pl.String).str.to_lowercase()
    markers = given.cast(pl.Float64, strict=False).drop_nulls().to_list()
    parts = [read_numbers(_thumbs(_without(source, column, given), column), column, _CURE) for source in sources]
    warnings: list[str] = []
    if unrated is None:
        markers, warnings = _markers(pl.concat(parts).drop_nulls(), column, scale)
    parts = [unless(part, part.is_in(markers)) if markers else part for part in parts]
    if scale is None:
        scale = _infer_scale(pl.concat(parts), sources[0])
        if any(part.is_not_null().any() for part in parts):
            warnings.append(f"Ratings are taken to run from {scale.low:g} to {scale.high:g}. If not, give --scale.")
    problem = f"is off the scale of {scale.low:g} to {scale.high:g}. Give --scale, or --unrated if it means that."
    for source, part in zip(sources, parts, strict=True):
        source.refuse(column, ~part.is_between(scale.low, scale.high), problem)
    return Ratings(parts, scale, warnings)


def parse_scale(text: str) -> Scale:
    match = re.fullmatch(r"(-?\d{1,9}(?:\.\d+)?) ?(?:-|,|to) ?(\d{1,9}(?:\.\d+)?)", " ".join(text.split()))
    if not match or float(match[1]) >= float(match[2]):
        raise InputError(f"Bad value {text!r} for --scale. Give the lowest and highest rating, as in 1-5.")
    return Scale(float(match[1]), float(match[2]))


def _without(source: Source, column: str, words: pl.Series) -> Source:
    if words.is_empty():
        return source
    text = source.frame[column]
    blanked = unless(text, text.str.to_lowercase().is_in(words.implode()))
    return replace(source, frame=source.frame.with_columns(blanked))


def _thumbs(source: Source, column: str) -> Source:
    """A like is 1 and a dislike 0, in a column that holds nothing else."""
    if not source.sample(column).str.to_lowercase().is_in(list(_THUMBS)).all():
        return source
    return replace(source, frame=source.frame.with_columns(source.frame[column].str.to_lowercase().replace(_THUMBS)))


def _markers(ratings: pl.Series, column: str, scale: Scale | None) -> tuple[list[float], list[str]]:
    """Find -1 or 0 standing for "unrated": off the scale, or a spike at its foot that the next rating doesn't share."""
    counts: dict[float, int] = dict(ratings.alias("rating").value_counts().iter_rows())
    high = scale.high if scale else max(counts, default=0)
    markers, warnings = [], []
    for value in (-1.0, 0.0):
        if value not in counts or high <= 1 or min(counts) < -1:
            continue
        next_up = sum(count for rating, count in counts.items() if 0 < rating <= max(1, high / 10))
        spike = counts[value] > max(1, 2 * next_up, len(ratings) / 20)
        found = f"{counted(counts[value], 'rating')} of {value:g} under {column!r}"
        # On a scale such as -1 to 2, -1 is a rating, and so is 0.
        if value < scale.low if scale else (high > 3 and (value < 0 or spike)):
            markers.append(value)
            cure = "--unrated none" + (" and --scale" if scale or value else "")
            warnings.append(f"{found} taken to mean unrated. If {value:g} is a true rating, give {cure}.")
        elif value == min(counts) and (spike or not scale):
            warnings.append(f"{found} taken as the lowest. If {value:g} means unrated, give --unrated {value:g}.")
    return markers, warnings


def _infer_scale(ratings: pl.Series, source: Source) -> Scale:
    """The smallest usual scale that holds every rating."""
    values = ratings.drop_nulls().unique().to_list()
    low, high = min(values, default=1), max(values, default=5)
    if low >= 0 and high <= 1:
        return Scale(0, 1)
    if low >= 0 and high in (2, 3) and len(values) > 1 and not any(value % 1 for value in values):
        return Scale(min(low, 1), high)
    if low >= 0 and high <= 5:
        return Scale(0 if low < 0.5 else 0.5 if any(value % 1 for value in values) else 1, 5)
    if low >= 0 and high <= 10:
        return Scale(0 if low < 1 else 1, 10)
    raise InputError(
        f"The ratings in {source.path} run from {low:g} to {high:g}, which is no usual scale. "
        f"Give it, as in --scale 0-100; or, if one value means unrated, --unrated {low if low < 0 else high:g}; "
        "or, if they are counts, leave them out with --columns rating="
    )
