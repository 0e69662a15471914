"""What tokens cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

_PRICE = re.compile(r"(?:(.+)=)? *(\d*\.?\d+) *, *(\d*\.?\d+)")
ANSWER_TOKENS = 60  # in an estimate
CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Prices:
    """For a million tokens in and out, by model. The empty name stands for every other model."""

    by_model: Mapping[str, tuple[float, float]]

    def cost(self, model: str, prompt_tokens: float | None, output_tokens: float | None) -> float | None:
        price = self.by_model.get(model.removeprefix("openai:")) or self.by_model.get("")
        if price is None or prompt_tokens is None or output_tokens is None:
            return None
        return (price[0] * prompt_tokens + price[1] * output_tokens) / 1e6


@cache
def parse_prices(texts: tuple[str, ...]) -> Prices:
    by_model = {}
    for text in texts:
        match = _PRICE.fullmatch(text.strip())
        if match is None:
            raise ValueError("write IN,OUT or MODEL=IN,OUT for a million tokens, as in 0.15,0.60")
        by_model[(match[1] or "").strip().removeprefix("openai:")] = float(match[2]), float(match[3])
    return Prices(by_model)
