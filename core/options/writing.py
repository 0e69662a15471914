"""How an agent writes."""

from typing import Literal

from pydantic import Field

from recflect.core.options.base import Options

EvidencePolicy = Literal["keep", "best"]


class WritingOptions(Options):
    """`evidence` is "keep" for the rows that the draft chose, or "best" for the program's two; None asks the pack.

    With `given_spans`, a repair mends the span that a text's labels mark, whether or not the checker finds it.
    """

    rounds: int = Field(1, ge=0, le=10)
    drafts: int = Field(3, ge=2, le=9)
    evidence: EvidencePolicy | None = None
    given_spans: bool = False
    temperature: float = Field(0.0, ge=0, le=2)
    timeout: float = Field(180.0, gt=0)
