"""One builder for every agent.

reason ──> reflect ──accepted, or out of rounds──> end, through `cut` if a false sentence is left
              ^  └──rejected──> refine ──┐
              └──────────────────────────┘

A filter has `sample`, a fresh draft, where `refine` stands. Best-of-n goes from `reason` through `sample` to `pick`.
A refresh starts at `reflect`, with the previous text as its draft.
"""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command
from langsmith import tracing_context

from recflect.agents import nodes
from recflect.agents.specs import AgentSpec
from recflect.agents.state import Context, State
from recflect.core.trace import Node, Step, Trace

Router = Callable[[State], str]


def _go_on(to: str, state: State) -> str:
    if "stop" not in state:
        return to
    return "cut" if state["stop"] in ("out-of-rounds", "refine-failed") and nodes.faults_to_cut(state) else END


def _sample_until(count: int, state: State) -> str:
    return _go_on("sample" if len(state["steps"]) < count else "pick", state)


@cache
def build_graph(spec: AgentSpec, drafts: int, start: Node) -> CompiledStateGraph[State, Context, Any, Any]:
    routes: dict[str, Router | None] = {"reason": None}
    if spec.reflects:
        again, review = "refine" if spec.refine else "sample", partial(_go_on, "reflect")
        routes = {"reason": review, "reflect": partial(_go_on, again), again: review, "cut": None}
    elif spec.pick:
        routes = {**dict.fromkeys(("reason", "sample"), partial(_sample_until, drafts)), "pick": None}
    graph = StateGraph(State, context_schema=Context).add_edge(START, start)
    for name, route in routes.items():
        graph.add_node(name, _routed(getattr(nodes, name), route) if route else getattr(nodes, name))
    return graph.compile()


def _routed(node: Callable[[State, Runtime[Context]], Awaitable[State]], route: Router) -> Any:
    """The node, and where to go from it. A conditional edge would be one more runnable in every step."""

    async def step(state: State, runtime: Runtime[Context]) -> Command[Any]:
        update = await node(state, runtime)
        return Command(update=update, goto=route(update | {"steps": state["steps"] + update["steps"]}))

    return step


async def run_agent(context: Context, earlier: tuple[Step, ...] = (), start: Node = "reason") -> Trace:
    """A fork gives the `earlier` steps that it keeps, and the node to go on from."""
    graph = build_graph(context.spec, context.options.drafts, start)
    given = State(steps=earlier, kept=nodes.best_draft(earlier))
    # LangSmith's variables alone would upload every prompt.
    with tracing_context(enabled=context.options.langsmith):
        state = (await graph.ainvoke(given, context=context, version="v2")).value
    return Trace(state["steps"], state["stop"], state["kept"])
