"""Which data is read, and how."""

from typing import Literal

from pydantic import Field

from recflect.core.options.base import Commas, Options, Text


class DataOptions(Options):
    data: Text = "synthetic"
    items: Text | None = None
    recommendations: Text | None = None
    columns: Commas[str] | None = None
    scale: Text | None = None
    dates: Literal["dmy", "mdy"] | None = None
    encoding: Text | None = None
    seed: int = Field(0, ge=0)
