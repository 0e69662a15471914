"""What the noise detector sees of each row. Neither its place, its time nor its rating is among it."""

import re
from collections.abc import Sequence

import numpy as np

from recflect.core.records import History

NEAREST = 3
_YEAR = re.compile(r"\((\d{4})\)\s*$")


def row_features(history: History, counts: Sequence[np.ndarray]) -> np.ndarray:
    """Rows by features: how far each signal lies from its mean in the history, and what kind of history it is."""
    columns = [column for table in counts for column in _ties(table)]
    columns.append(np.log(np.maximum(counts[0].diagonal(), 1)) - np.log(max(counts[0].diagonal().mean(), 1)))
    columns += (categories := _shares([row.item.categories for row in history]))
    columns += _eras(history)
    columns += _shares([row.item.attributes for row in history])
    signals = np.column_stack(columns)
    mean = signals.mean(axis=0)
    standard = (signals - mean) / (signals.std(axis=0) + 1e-3)
    # An odd row counts for more in a history that otherwise holds together.
    context = [np.log(len(history)), _ties(counts[1])[0].mean(), categories[0].mean(), categories[1].mean()]
    return np.hstack([signals - mean, standard, np.tile(context, (len(history), 1))])


def _ties(together: np.ndarray) -> list[np.ndarray]:
    """A row's cosine with the others: on average, with its nearest, and with those that are well tied themselves."""
    norms = np.sqrt(together.diagonal() + 1)
    cosines = together / norms / norms[:, None]
    np.fill_diagonal(cosines, 0)
    mean = cosines.mean(axis=1)
    nearest = np.sort(cosines, axis=1)[:, -NEAREST:].mean(axis=1)
    central = cosines @ mean / (mean.sum() + 1e-9)
    return [np.log(each + 0.01) for each in (mean, nearest, central)]


def _eras(history: History) -> list[np.ndarray]:
    """Where titles end in a year: how far a row's lies from the nearest others, and from the median."""
    years = np.array([float(year[1]) if (year := _YEAR.search(row.item.title)) else np.nan for row in history])
    known = years[~np.isnan(years)]
    if len(known) <= NEAREST:
        return [np.zeros(len(history))] * 2
    nearest = np.sort(np.abs(years[:, None] - known), axis=1)[:, 1 : NEAREST + 1].mean(axis=1)
    gaps = (np.log1p(nearest), np.log1p(np.abs(years - np.median(known))))
    return [np.nan_to_num(gap, nan=np.nanmean(gap)) for gap in gaps]


def _shares(labels: list[tuple[str, ...]]) -> list[np.ndarray]:
    """The share of the other rows that have a row's commonest label, and its labels on average.

    A row with no label gets the history's mean, as a blank says nothing against it.
    """
    names = sorted({name for each in labels for name in each})
    has = np.array([[name in each for name in names] for each in labels], dtype=np.float64)
    labelled = has.any(axis=1)
    if not names:
        return [np.zeros(len(labels))] * 3
    shares = has * (has.sum(axis=0) - 1) / max(labelled.sum() - 1, 1)
    columns = (shares.max(axis=1), shares.sum(axis=1) / np.maximum(has.sum(axis=1), 1), 1.0 * (shares.max(axis=1) == 0))
    return [np.where(labelled, column, column[labelled].mean()) for column in columns]
