"""How texts are scored."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from recflect.core.options.base import Commas, Options, split_commas

PAPER_WEIGHTS = (0.40, 0.25, 0.20, 0.15)
SCORING = ("scorer", "weights", "embeddings")  # of a text against its clean one


def _weights(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(values) != 4 or min(values) < 0 or abs(sum(values) - 1) > 1e-6:
        raise ValueError("give four weights (semantic, keyword, structure, length), none negative, that add up to 1")
    return values


class MetricOptions(Options):
    scorer: Literal["paper", "reference"] = "paper"
    weights: Annotated[tuple[float, ...], BeforeValidator(split_commas), AfterValidator(_weights)] = PAPER_WEIGHTS
    embeddings: bool = False
    metrics: Commas[str] | None = None
