"""One builder for every agent.

reason ──> reflect ──accepted, or out of rounds──> end, through `cut` if a false sentence is left
              ^  └──rejected──> refine ──┐
              └──────────────────────────┘

A filter has `sample`, a fresh draft, where `refine` stands. Best-of-n goes from `reason` through `sample` to `pick`.
"""

from functools import cache, partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langsmith import tracing_context

from recflect.agents import nodes
from recflect.agents.specs import AgentSpec
from recflect.agents.state import Context, State
from recflect.core.trace import Node, Step, Trace


async def _go_on(to: str, state: State) -> str:
    if "stop" not in state:
        return to
    return "cut" if state["stop"] in ("out-of-rounds", "refine-failed") and nodes.faults_to_cut(state) else END


async def _sample_until(count: int, state: State) -> str:
    return await _go_on("sample" if len(state["steps"]) < count else "pick", state)


@cache
def build_graph(spec: AgentSpec, drafts: int, start: Node) -> CompiledStateGraph[State, Context, Any, Any]:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(nodes.reason)
    graph.add_edge(START, start)
    if spec.refine or spec.filters:
        again = "refine" if spec.refine else "sample"
        graph.add_node(nodes.reflect)
        graph.add_node(nodes.cut)
        graph.add_node(getattr(nodes, again))
        for source, target in (("reason", "reflect"), ("reflect", again), (again, "reflect")):
            graph.add_conditional_edges(source, partial(_go_on, target), [target, "cut", END])
    elif spec.pick:
        graph.add_node(nodes.sample)
        graph.add_node(nodes.pick)
        for source in ("reason", "sample"):
            graph.add_conditional_edges(source, partial(_sample_until, drafts), ["sample", "pick", END])
    return graph.compile()


async def run_agent(context: Context, earlier: tuple[Step, ...] = (), start: Node = "reason") -> Trace:
    """A fork gives the `earlier` steps that it keeps, and the node to go on from."""
    graph = build_graph(context.spec, context.options.drafts, start)
    given = State(steps=earlier, kept=nodes.best_draft(earlier))
    # LangSmith's variables alone would upload every prompt.
    with tracing_context(enabled=context.options.langsmith):
        state = (await graph.ainvoke(given, context=context, version="v2")).value
    return Trace(state["steps"], state["stop"], state["kept"])
