"""The options of `recflect ctr` that are no run's settings."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from recflect.core.options.base import Commas, Options, Text, split_commas
from recflect.core.options.data import Table


class ClickPlan(Options):
    item_count: int = Field(100, ge=1)
    subjects: Commas[Literal["user", "item"]] = ("user", "item")
    texts: Table | None = None
    filter: bool = False
    backbones: Annotated[tuple[str, ...], BeforeValidator(split_commas)] = ()
    controls: bool = False
    user_id: bool = True
    folds: int = Field(3, ge=2, le=20)
    seeds: int = Field(3, ge=1)
    jobs: int = Field(1, ge=1, le=256)
    export: Text | None = None
