"""The agents: each is one setting of the same graph."""

from dataclasses import dataclass

from recflect.core.settings import AS_GIVEN, TEMPLATE


@dataclass(frozen=True)
class AgentSpec:
    """The strings name templates. An agent with no `critique` template never calls the reflector model.

    One that `filters` has each of several drafts judged. One that `predicts` also says whether the item will be liked.
    """

    reason: str | None = "reason"
    check: bool = False
    critique: str | None = None
    refine: str | None = None
    pick: str | None = None
    filters: bool = False
    predicts: bool = False

    @property
    def templates(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.reason, self.critique, self.refine, self.pick)))

    def template_of(self, node: str) -> str | None:
        return {"reflect": self.critique, "refine": self.refine, "pick": self.pick, "cut": None}.get(node, self.reason)


BASELINE, TEACHER = "single-pass", "teacher"

AGENTS = {
    BASELINE: AgentSpec(),
    "reflective": AgentSpec(check=True, critique="critique", refine="refine"),
    "self-critique": AgentSpec(critique="self-critique", refine="self-refine"),
    "check-only": AgentSpec(check=True, refine="refine"),
    "informed-pass": AgentSpec(reason="informed"),
    "informed-reflective": AgentSpec(reason="informed", check=True, critique="critique", refine="refine"),
    "best-of-n": AgentSpec(check=True, pick="pick"),
    "filter": AgentSpec(check=True, critique="critique", filters=True),
    TEMPLATE: AgentSpec(reason=None),
    AS_GIVEN: AgentSpec(reason=None),
    TEACHER: AgentSpec(check=True, critique="critique", refine="refine", predicts=True),
}
