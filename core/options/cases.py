"""Which cases are made from the data."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from recflect.core.options.base import Commas, Options
from recflect.core.registry import refer_to, short_name

NEIGHBOURS, NONE = "neighbours", "none"
PAPER_PERTURBATIONS = ("noise", "shuffle", "dilution", "drift", "missing")

TaskName = Literal["explanation", "review", "user-knowledge", "item-knowledge"]


def _none_alone(names: tuple[str, ...]) -> tuple[str, ...]:
    if NONE in names and len(names) > 1:
        raise ValueError("none goes with no other, as every run has the clean history")
    return names


class HistoryOptions(Options):
    """What an agent is shown of a user, and which item it writes about."""

    task: TaskName = "explanation"
    window: int = Field(20, ge=1, le=500)
    recommender: Annotated[str, BeforeValidator(refer_to)] = NEIGHBOURS
    ratings: bool = True
    seed: int = Field(0, ge=0)

    def has_recommender(self, recommendations: object) -> bool:
        """Whether the recommender behind the items is known. A file of recommendations is not the default's work."""
        return recommendations is None or self.recommender != NEIGHBOURS


class UserOptions(HistoryOptions):
    """Also which users are drawn."""

    users: int | None = Field(None, ge=1)
    pool: Literal["all", "tune", "test"] = "all"


class CaseOptions(UserOptions):
    """Also what is done to their histories."""

    full: bool = False
    rotate: bool = False
    perturbations: Annotated[Commas[str], AfterValidator(_none_alone)] | None = None
    severities: Commas[Annotated[int, Field(ge=1, le=5)]] | None = None

    @property
    def quick(self) -> bool:
        return not (self.full or self.users or self.perturbations or self.severities)

    @property
    def rotating(self) -> bool:
        return self.quick or self.rotate

    @property
    def user_count(self) -> int:
        return self.users or (20 if self.full else 8)

    @property
    def perturbation_references(self) -> tuple[str, ...]:
        return () if self.perturbations == (NONE,) else self.perturbations or PAPER_PERTURBATIONS

    @property
    def perturbation_names(self) -> tuple[str, ...]:
        """The kinds of the perturbed cases."""
        return tuple(map(short_name, self.perturbation_references))

    @property
    def severity_levels(self) -> tuple[int, ...]:
        return tuple(sorted(self.severities or ((1, 2, 3, 4, 5) if self.full else (3,))))
