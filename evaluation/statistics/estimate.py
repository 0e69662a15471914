"""A figure with its uncertainty."""

from dataclasses import dataclass

# No difference is called clear on fewer.
FEWEST_USERS = 8


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its 95% interval. No users give no mean, and one gives no interval."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
