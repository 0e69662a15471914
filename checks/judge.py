"""A model that settles what the rules leave open."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from recflect.core.calls import Call
from recflect.models.caller import Caller
from recflect.models.request import Model
from recflect.prompts.files import read_templates
from recflect.prompts.pack import BUILT_IN, Pack

Method = Literal["whole", "questions"]


@dataclass(frozen=True)
class Judge:
    model: Model
    caller: Caller
    chosen_method: Method | None = None

    @property
    def method(self) -> Method:
        """A small model can read a sentence but not verify a text, and the embedded engine runs small ones."""
        return self.chosen_method or ("questions" if self.model.embedded else "whole")

    @property
    def name(self) -> str:
        """It changes with the prompts, which are part of the checker's version."""
        return f"{self.model.name} ({self.method} {_prompts().hash[:4]})"

    async def ask(
        self,
        template: str,
        variables: Mapping[str, object],
        schema: Mapping[str, object] | None = None,
        max_tokens: int | None = None,
        probabilities: bool = False,
    ) -> Call:
        messages = _prompts().render(template, variables)
        return await self.caller.call(self.model, messages, 0.0, schema, 0, max_tokens, probabilities)


@cache
def _prompts() -> Pack:
    return Pack("judge", read_templates(BUILT_IN / "judge"))
