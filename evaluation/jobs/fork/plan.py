"""What a fork keeps of its parent, and what it changes."""

from dataclasses import dataclass, replace

from recflect.agents.specs import AgentSpec, resolve_agent
from recflect.core.agent_names import calls_model, is_own_agent
from recflect.core.arms import Arm
from recflect.core.errors import InputError
from recflect.core.records import EDITED, UNCOMPARED, Case, Changes, Mark, Row
from recflect.core.runs import TraceRecord
from recflect.core.settings import Settings
from recflect.core.trace import Node, Step, Trace
from recflect.evaluation.running.packs import check_edit, pack_of
from recflect.prompts.pack import Pack
from recflect.store.store import Store


@dataclass(frozen=True)
class Fork:
    """`earlier` are the steps kept, and `start` is the node that runs first.

    A change of template or model is a change `of_agent`: it would alter the clean history's text too, so that is
    written again for the score.
    """

    parent: TraceRecord
    settings: Settings
    arm: Arm
    pack: Pack
    case: Case
    earlier: tuple[Step, ...]
    start: Node
    of_agent: bool = False

    @classmethod
    def at(cls, store: Store, parent: TraceRecord, index: int) -> "Fork":
        """A fork that changes nothing yet."""
        run = store.runs.get(parent.result.run)
        arm = next(arm for arm in run.arms if arm.label == parent.result.agent)
        if not calls_model(arm.agent) and not is_own_agent(arm.agent):
            raise InputError(f"No model wrote the text of {arm.agent}, so there is nothing to fork.")
        spec, steps = resolve_agent(arm.agent), parent.trace.steps
        if steps[0].node == "previous":
            if spec.keeps_previous:
                raise InputError(f"{arm.agent} only repeats its text for the clean history. Fork that one.")
            # The previous text was written in another trace, and an own agent can't be taken up in its middle.
            is_own = spec.own is not None and steps[index].node in ("own", "reason")
            index = 1 if is_own else max(index, 1)
        elif spec.own is not None and steps[index].node in ("own", "reason"):
            index = _replayable(spec, steps, index)
        alone = {"model": (arm.model,), "agents": (arm.agent,), "concurrency": 1, "budget": None}
        earlier = tuple(step.reused() for step in steps[:index])
        settings, pack = run.settings.changed(**alone), spec.pack_from(pack_of(store, run, arm))
        return cls(parent, settings, replace(arm, pack=pack.hash), pack, parent.case, earlier, steps[index].node)

    @property
    def spec(self) -> AgentSpec:
        return resolve_agent(self.arm.agent)

    def kept_of(self, other: Trace) -> tuple[Step, ...] | None:
        """The steps of another trace of this agent that come before the same place. None if it never got there."""
        if self.parent.trace.steps[0].node == "previous":
            return None
        if self.in_own_agent:
            return ()
        place = len(self.earlier) + _own_nodes(other.steps) - _own_nodes(self.earlier)
        return other.steps[:place] if place < len(other.steps) else None

    @property
    def in_own_agent(self) -> bool:
        return is_own_agent(self.arm.agent) and self.start in ("own", "reason")

    @property
    def takes_update(self) -> bool:
        """Whether this is a node of the user's graph, and what it returned can be edited."""
        return self.start == "own" and bool(self.step.saved) and hasattr(self.spec.own, "nodes")

    @property
    def step(self) -> Step:
        return self.parent.trace.steps[len(self.earlier)]

    @property
    def template(self) -> str | None:
        """None for a step that used no template of the pack."""
        return self.spec.template_of(self.start) if self.step.call else None

    @property
    def by_reflector(self) -> bool:
        return self.start in ("reflect", "pick")

    @property
    def takes_critique(self) -> bool:
        return self.start == "reflect" and self.spec.refine is not None

    def with_template(self, source: str) -> "Fork":
        pack = self.pack.with_template(str(self.template), source, self.pack.name)
        check_edit(self.pack, pack, [self.case])
        return replace(self, pack=pack, arm=replace(self.arm, pack=pack.hash), of_agent=True)

    def with_critique(self, text: str) -> "Fork":
        if not text.strip():
            raise InputError("The critique is empty. Say what the revision should mend.")
        step = self.step
        own = Step("reflect", text.strip(), None, step.findings, step.cited, "reject", "reject", instead=step.instead)
        return replace(self, earlier=(*self.earlier, own), start="refine")

    def with_update(self, text: str) -> "Fork":
        """Go on as if this node had returned the JSON object in `text`."""
        from recflect.agents.own.updates import edited

        return replace(self, earlier=(*self.earlier, edited(self.step, text)))

    def with_row(self, index: int, title: str, categories: str, rating: str, review: str | None = None) -> "Fork":
        inputs, changes = self.case.inputs, self.case.changes
        old = inputs.history[index]
        if not title:
            raise InputError("The row needs a title.")
        names = tuple(filter(None, map(str.strip, categories.split("|"))))
        item = replace(old.item, title=title, categories=names)
        row = Row(item, self._rating(rating), old.time, old.review if review is None else review, old.columns)
        marks: list[Mark] = list(changes.marks) or ["" for _ in inputs.history]
        marks[index] = marks[index] or "altered"
        case = replace(
            self.case,
            kind=EDITED if self.case.kind in UNCOMPARED else self.case.kind,
            inputs=replace(inputs, history=(*inputs.history[:index], row, *inputs.history[index + 1 :])),
            changes=Changes(tuple(marks), changes.removed, changes.fraction),
        )
        return replace(self, case=case)

    def with_model(self, model: str, base_url: str) -> "Fork":
        """A key is named for one server, and does not follow the model to another."""
        old, (url, key) = self.settings, self._server
        url, key = base_url or None, key if (base_url or None) == url else None
        changes: dict[str, object] = {"model": model, "servers": {**old.servers, model: (url, key)}}
        if self.by_reflector:
            changes = {"reflector_model": model, "reflector_base_url": url, "reflector_api_key_env": key}
        settings = old.changed(**changes | Settings.changes(changes, changes, "a fork"))
        return replace(self, settings=settings, arm=replace(self.arm, model=settings.model[0]), of_agent=True)

    @property
    def model(self) -> str:
        return (self.by_reflector and self.settings.reflector_model) or self.arm.model

    @property
    def server(self) -> str | None:
        return self._server[0]

    @property
    def _server(self) -> tuple[str | None, str | None]:
        settings = self.settings
        if self.by_reflector and settings.reflector_base_url:
            return settings.reflector_base_url, settings.reflector_api_key_env
        url, key = settings.server_of(self.model)
        return url, (self.by_reflector and settings.reflector_api_key_env) or key

    def _rating(self, text: str) -> float | None:
        scale = self.case.inputs.scale
        try:
            if not text or scale.low <= float(text) <= scale.high:
                return float(text) if text else None
        except ValueError:
            pass
        raise InputError(f"Bad rating {text!r}. Give a number from {scale.low:g} to {scale.high:g}, or nothing.")


def _own_nodes(steps: tuple[Step, ...]) -> int:
    return sum(step.node == "own" for step in steps)


def _replayable(spec: AgentSpec, steps: tuple[Step, ...], index: int) -> int:
    """The latest step, up to this one, that an own agent can start from. Only a graph's saved nodes can be skipped."""
    if not hasattr(spec.own, "nodes"):
        return 0
    unsaved = (place for place, step in enumerate(steps) if not step.saved)
    return max(0, min(index, _own_nodes(steps) - 1, *unsaved))
