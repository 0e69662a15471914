"""Which models are called, where, and at what pace and price."""

from typing import Annotated

from pydantic import AfterValidator, Field

from recflect.core.options.base import Options, Repeated, Text
from recflect.core.prices import Prices, parse_prices

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def _prices(values: tuple[str, ...]) -> tuple[str, ...]:
    parse_prices(values)
    return values


class ModelOptions(Options):
    model: Repeated = (DEFAULT_MODEL,)
    base_url: Text | None = None
    api_key_env: Text | None = None
    reflector_model: Text | None = None
    reflector_base_url: Text | None = None
    reflector_api_key_env: Text | None = None
    judge_model: Text | None = None
    judge_base_url: Text | None = None
    judge_api_key_env: Text | None = None
    frequency_penalty: float = Field(0.0, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    concurrency: int | None = Field(None, ge=1, le=1024)
    timeout: float = Field(180.0, gt=0)
    retries: int = Field(4, ge=0, le=20)
    cache: bool = True
    exact: bool = False
    langsmith: bool = False
    price: Annotated[Repeated, AfterValidator(_prices)] | None = None
    budget: float | None = Field(None, gt=0)

    @property
    def prices(self) -> Prices:
        return parse_prices(self.price or ())

    @property
    def model_names(self) -> str:
        return ", ".join(self.model) + (f", reflector {self.reflector_model}" if self.reflector_model else "")

    @property
    def models_called(self) -> list[str]:
        """For lists: each without its owner, and none if only the user's own agents run."""
        return [model.rstrip("/").rpartition("/")[2] for model in self.model if self.needs_model]

    @property
    def needs_model(self) -> bool:
        """Whether `model` is called. A judge may be, even when it is not."""
        return True
