"""How an agent writes."""

from typing import Literal

from pydantic import Field

from recflect.core.options.base import Options

EvidencePolicy = Literal["keep", "best", "drivers"]


class WritingOptions(Options):
    """`evidence` says which rows a draft must cite: "keep" those it chose, the two steadiest ("best"), or the two that
    did most for the recommendation ("drivers"). None asks the pack.
    """

    rounds: int = Field(1, ge=0, le=10)
    drafts: int = Field(3, ge=2, le=9)
    evidence: EvidencePolicy | None = None
    temperature: float = Field(0.0, ge=0, le=2)
    timeout: float = Field(180.0, gt=0)
    langsmith: bool = False
