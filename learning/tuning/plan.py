"""What to train on, and how."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Plan(BaseModel):
    """With no `run`, the examples are the true reviews in the data. `pupil` is the agent whose prompt is learned."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    run: tuple[str | int, ...] = ()
    role: Literal["actor", "reflector"] = "actor"
    pupil: Literal["single-pass", "informed-pass"] = "single-pass"
    balance: bool = True
    examples: int = Field(1000, ge=2)
    epochs: int = Field(1, ge=1)
    steps: int | None = Field(None, ge=1)
    batch: int = Field(4, ge=1)
    rank: int = Field(8, ge=1, le=256)
    learning_rate: float = Field(5e-4, gt=0, le=0.1)
