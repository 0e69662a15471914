"""How counterexamples are searched for, and replayed."""

from typing import Literal

from pydantic import Field

from recflect.core.options.base import Commas, Options, Text
from recflect.core.stress import BREAKS, Break


class StressOptions(Options):
    """`calls` is the budget of one user and one agent. `suite` is a file of cases, to compare on in place of a grid."""

    calls: int = Field(30, ge=1, le=10_000)
    breaks: Commas[Break] = BREAKS
    strategy: Literal["guided", "random"] = "guided"
    suite: Text | None = None
