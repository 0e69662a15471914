"""The agents: each is one setting of the same graph."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AgentSpec:
    """The strings name templates. An agent with no `critique` template never calls the reflector model."""

    reason: str = "reason"
    check: bool = False
    critique: str | None = None
    refine: str | None = None
    pick: str | None = None


BASELINE = "single-pass"

AGENTS = {
    BASELINE: AgentSpec(),
    "reflective": AgentSpec(check=True, critique="critique", refine="refine"),
    "self-critique": AgentSpec(critique="self-critique", refine="self-refine"),
    "check-only": AgentSpec(check=True, refine="refine"),
    "informed-pass": AgentSpec(reason="informed"),
    "informed-reflective": AgentSpec(reason="informed", check=True, critique="critique", refine="refine"),
    "best-of-n": AgentSpec(check=True, pick="pick"),
}
