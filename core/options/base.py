"""The kinds of value that options take."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


def split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


def _listed(value: Any) -> Any:
    return [str(value)] if isinstance(value, str | Path) else value


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise ValueError("name at least one")
    return tuple(dict.fromkeys(values))


Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value), Field(min_length=1)
]
Commas = Annotated[tuple[T, ...], BeforeValidator(split_commas), AfterValidator(_distinct)]
Repeated = Annotated[tuple[Text, ...], BeforeValidator(_listed), AfterValidator(_distinct)]


class Options(BaseModel):
    """None stands for a default that depends on other options; a property resolves it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
