"""Which data is read, and how."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator

from recflect.core.options.base import Commas, Options, Text

RECOMMENDING = ("recommendations", "recommendation_columns", "pick", "recommender")
_FRAME_NAME = "<data frame"


class Frame(str):
    """A table in memory, standing where a path would. Its text is its name, which is all that is stored of it."""

    frame: Any

    @classmethod
    def of(cls, value: Any) -> "Frame | None":
        """Wrap a pandas or Polars frame, or a list of dicts. None for anything else."""
        if isinstance(value, Frame):
            return value
        is_rows = isinstance(value, list) and bool(value) and isinstance(value[0], dict)
        if not (is_rows or hasattr(value, "collect_schema") or (hasattr(value, "iloc") and hasattr(value, "columns"))):
            return None
        wrapped = cls(f"{_FRAME_NAME} of {len(value):,} rows>" if hasattr(value, "__len__") else f"{_FRAME_NAME}>")
        wrapped.frame = value
        return wrapped

    @staticmethod
    def is_name(text: str) -> bool:
        return text.startswith(_FRAME_NAME) and text.endswith(">")


def _frame_or_path(value: Any, as_path: ValidatorFunctionWrapHandler) -> Any:
    return Frame.of(value) or as_path(value)


def _texts(value: Any) -> Any:
    """Let numbers stand for their text, as in unrated=0."""
    if isinstance(value, int | float):
        return str(value)
    return [str(each) for each in value] if isinstance(value, list | tuple) else value


Table = Annotated[Text, WrapValidator(_frame_or_path), PlainSerializer(str, return_type=str, when_used="json")]


class DataOptions(Options):
    data: Table = "synthetic"
    items: Table | None = None
    recommendations: Table | None = None
    user_file: Table | None = None
    columns: Commas[str] | None = None
    item_columns: Commas[str] | None = None
    recommendation_columns: Commas[str] | None = None
    pick: Commas[str] | None = None
    drop: Commas[str] | None = None
    scale: Text | None = None
    unrated: Annotated[Commas[str], BeforeValidator(_texts)] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: Text | None = None
    order: Literal["oldest-first", "newest-first"] | None = None
    encoding: Text | None = None
    seed: int = Field(0, ge=0)
