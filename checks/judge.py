"""A model that settles what the rules leave open."""

from dataclasses import dataclass
from typing import Literal

from recflect.models.caller import Caller
from recflect.models.request import Model


@dataclass(frozen=True)
class Judge:
    model: Model
    caller: Caller
    chosen_method: Literal["whole", "questions"] | None = None

    @property
    def method(self) -> Literal["whole", "questions"]:
        return self.chosen_method or ("questions" if self.model.embedded else "whole")
