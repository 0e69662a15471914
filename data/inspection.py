"""How a data set was read, for a person to check."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from recflect.core.records import Scale
from recflect.data.dataset import SHORTEST_HISTORY, Dataset

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class SampleRow:
    user: str
    item: str
    title: str
    categories: tuple[str, ...]
    rating: float | None
    time: str | None

    def cells(self) -> list[str]:
        rating = "" if self.rating is None else f"{self.rating:g}"
        return [self.user, self.title, ", ".join(self.categories), rating, self.time or ""]


@dataclass(frozen=True)
class Inspection:
    name: str
    layout: str
    users: int
    items: int
    interactions: int
    rated: int
    usable_users: int
    categories: int
    scale: Scale | None
    mean_rating: float | None
    first_time: str | None
    last_time: str | None
    reading: dict[str, str]
    warnings: tuple[str, ...]
    sample: list[SampleRow]

    def facts(self) -> list[list[str]]:
        return [
            ["interactions", f"{self.interactions:,}"],
            ["users", f"{self.users:,} ({self.usable_users:,} with {SHORTEST_HISTORY} or more rows)"],
            ["items", f"{self.items:,} in {self.categories:,} categories"],
            [
                "ratings",
                f"{self.rated:,} from {self.scale.low:g} to {self.scale.high:g}, mean {self.mean_rating:.2f}"
                if self.scale
                else "none",
            ],
            ["times", f"{self.first_time} to {self.last_time}" if self.first_time else "none"],
            *([role, source] for role, source in self.reading.items()),
            *(["warning", warning] for warning in self.warnings),
        ]


def inspect(dataset: Dataset) -> Inspection:
    ratings, times = (column[~np.isnan(column)] for column in (dataset.ratings, dataset.times))
    sample = []
    for index in range(min(SAMPLE_ROWS, len(dataset.item_of_row))):
        row, user = dataset.row(index), dataset.users[dataset.user_of(index)]
        sample.append(SampleRow(user, row.item.id, row.item.title, row.item.categories, row.rating, _moment(row.time)))
    return Inspection(
        name=dataset.name,
        layout=dataset.layout,
        users=len(dataset.users),
        items=len(np.unique(dataset.item_of_row)),
        interactions=len(dataset.item_of_row),
        rated=len(ratings),
        usable_users=int((dataset.lengths >= SHORTEST_HISTORY).sum()),
        categories=len(dataset.in_category),
        scale=dataset.scale if len(ratings) else None,
        mean_rating=round(float(ratings.mean()), 6) if len(ratings) else None,
        first_time=_moment(times.min()) if len(times) else None,
        last_time=_moment(times.max()) if len(times) else None,
        reading=dict(dataset.reading),
        warnings=dataset.warnings,
        sample=sample,
    )


def _moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    try:
        return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds)):%Y-%m-%d %H:%M:%S}"
    except OverflowError:
        return str(int(seconds))
