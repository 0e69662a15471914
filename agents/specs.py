"""The agents: each built-in one is a setting of the same graph, and the user's own can stand as its first step."""

from dataclasses import dataclass, field, replace
from typing import Any

from recflect.core.agent_names import AS_GIVEN, BASELINE, REFRESH, STALE, TEACHER, TEMPLATE, split_agent
from recflect.core.errors import InputError
from recflect.core.options.writing import EvidencePolicy, WritingOptions
from recflect.core.registry import Registry
from recflect.core.text import require_known
from recflect.prompts.pack import Pack


@dataclass(frozen=True)
class AgentSpec:
    """The strings name templates. An agent with no `critique` template never calls the reflector model.

    One that `filters` has each of several drafts judged. One that `predicts` also says whether the item will be liked.
    With no `reason` template, the first draft is the `own` agent's, the case's text `as_given`, or the task's.
    An agent with a policy of `evidence` keeps it, whatever the run and the pack say. Handed a previous text, any
    agent refreshes it, unless it `keeps_previous` unread.
    """

    reason: str | None = "reason"
    check: bool = False
    critique: str | None = None
    refine: str | None = None
    pick: str | None = None
    filters: bool = False
    predicts: bool = False
    as_given: bool = False
    keeps_previous: bool = False
    evidence: EvidencePolicy | None = None
    own: Any = field(default=None, compare=False)

    @property
    def templates(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.reason, self.critique, self.refine, self.pick)))

    @property
    def reflects(self) -> bool:
        return bool(self.refine or self.filters)

    @property
    def reviews_with_check(self) -> bool:
        return self.check and self.reflects

    def most_calls(self, options: WritingOptions) -> int:
        """The most calls for one text, if an own agent and a critique take one each."""
        if self.pick or self.filters:
            return options.drafts * (1 + self.filters) + bool(self.pick)
        return 1 + (options.rounds + 1) * bool(self.critique) + options.rounds * bool(self.refine)

    def template_of(self, node: str) -> str | None:
        return {"reflect": self.critique, "refine": self.refine, "pick": self.pick, "cut": None}.get(node, self.reason)

    def evidence_under(self, chosen: EvidencePolicy | None, pack: Pack) -> EvidencePolicy:
        return self.evidence or chosen or pack.evidence

    def pack_from(self, pack: Pack) -> Pack:
        """The pack that this agent writes with. An own agent's text is revised in its voice, not the built-in frame."""
        in_the_frame = (pack.task, pack.parent) == ("explanation", "built-in") and pack.inherits("reason")
        return pack.with_parent("natural") if self.own is not None and in_the_frame else pack


def _adapt(name: str, given: Any) -> AgentSpec:
    if isinstance(given, AgentSpec):
        return given
    if not callable(given) and not hasattr(given, "ainvoke"):
        raise InputError(f"The agent {name} is neither a function nor a compiled graph. For a graph, call .compile().")
    return AgentSpec(reason=None, own=given)


AGENTS = Registry("agent", _adapt)
_BUILT_IN = {
    BASELINE: AgentSpec(),
    "reflective": AgentSpec(check=True, critique="critique", refine="refine"),
    "faithful": AgentSpec(check=True, critique="critique", refine="refine", evidence="drivers"),
    REFRESH: AgentSpec(check=True, critique="critique", refine="refine"),
    STALE: AgentSpec(check=True, critique="critique", refine="refine", keeps_previous=True),
    "self-critique": AgentSpec(critique="self-critique", refine="self-refine"),
    "check-only": AgentSpec(check=True, refine="refine"),
    "informed-pass": AgentSpec(reason="informed"),
    "informed-reflective": AgentSpec(reason="informed", check=True, critique="critique", refine="refine"),
    "best-of-n": AgentSpec(check=True, pick="pick"),
    "filter": AgentSpec(check=True, critique="critique", filters=True),
    TEMPLATE: AgentSpec(reason=None),
    AS_GIVEN: AgentSpec(reason=None, as_given=True),
    TEACHER: AgentSpec(check=True, critique="critique", refine="refine", predicts=True),
}
for _name, _spec in _BUILT_IN.items():
    AGENTS.register(_name)(_spec)


def built_in_spec(reference: str) -> AgentSpec:
    """The user's own agent has a critic only inside ours, as in reflective+mine:agent. No code is imported."""
    return AGENTS.get(reference.partition("+")[0], AgentSpec())


def spec_for_columns(reference: str) -> AgentSpec:
    """For `Prompter.columns`, with no code imported. The user's own agent has no prompt of ours."""
    return AGENTS.get(reference, AgentSpec(reason=None))


def without_reflection(reference: str) -> str | None:
    """The agent that writes the same first draft and stops there; None for one that does not reflect."""
    loop, inner = split_agent(reference)
    if loop or not (spec := built_in_spec(reference)).reflects:
        return inner if loop else None
    return next((name for name, each in _BUILT_IN.items() if each == AgentSpec(spec.reason)), None)


def resolve_agent(reference: str) -> AgentSpec:
    """Find a built-in agent, load the user's own, or put that in a reflect loop, as in reflective+mine:agent."""
    loop, name = split_agent(reference)
    spec = AGENTS.resolve(name)
    if not loop:
        return spec
    loops = [key for key, each in AGENTS.items() if each.refine and each.reason == "reason" and not each.predicts]
    require_known("reflect loop", loop, loops)
    if spec.own is None:
        raise InputError(f"Only an agent of your own can follow {loop}+, as in {loop}+mine:agent.")
    return replace(AGENTS[loop], reason=None, own=spec.own)
