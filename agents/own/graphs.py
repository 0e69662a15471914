"""Invoking the user's compiled graph, from its start or from one of its nodes."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel

from recflect.agents.own.updates import restored
from recflect.core.errors import InputError
from recflect.core.trace import Step

Graph = Pregel[Any, Any, Any, Any]


async def invoke(graph: Graph, case: dict[str, Any]) -> Any:
    """Run one case in a thread of its own, which never reaches the user's real checkpointer."""
    if graph.checkpointer:
        graph = graph.copy({"checkpointer": InMemorySaver()})
    if "messages" in graph.channels and "history" not in graph.channels:
        shown = {key: value for key, value in case.items() if key != "seed"}
        case = {**case, "messages": [{"role": "user", "content": json.dumps(shown, ensure_ascii=False)}]}
    return await graph.ainvoke(case, {"configurable": {"thread_id": str(uuid4())}})


def replaying(graph: Graph, kept: Sequence[Step]) -> Graph:
    """A copy in which the kept steps return what they returned before, without running. Edges decide as usual."""
    nodes = dict(graph.nodes)
    for name in {step.name for step in kept}:
        if name not in nodes:
            raise InputError(f"The graph no longer has the node {name}. Fork from an earlier step.")
        outputs = [restored(step) for step in kept if step.name == name]
        nodes[name] = nodes[name].copy({"bound": _after(outputs, nodes[name].bound)})
    return graph.copy({"nodes": nodes})


def _after(outputs: list[Any], node: Runnable[Any, Any]) -> Runnable[Any, Any]:
    async def replay(state: Any, config: RunnableConfig) -> Any:
        return outputs.pop(0) if outputs else await node.ainvoke(state, config)

    return RunnableLambda(replay)
