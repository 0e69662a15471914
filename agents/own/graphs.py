"""Invoking the user's compiled graph, from its start or from one of its nodes."""

import json
from collections.abc import Sequence
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_type_hints
from uuid import uuid4

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, RunnableSequence, RunnableSerializable
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel
from pydantic import BaseModel

from recflect.agents.own.case_store import CaseStore
from recflect.agents.own.updates import restored
from recflect.core.errors import InputError
from recflect.core.trace import Step

Graph = Pregel[Any, Any, Any, Any]

_CACHE_OF_SUBGRAPHS = "__pregel_cache"  # LangGraph has no public name for it


async def invoke(agent: Runnable[Any, Any], case: dict[str, Any]) -> Any:
    """Run one case, with no effect on the owner's checkpointer, store or cache. A graph may be wrapped."""
    graphs: list[Graph] = []
    agent = _isolated(agent, graphs)
    if not graphs:
        return await agent.ainvoke(case)
    graph, given = graphs[0], {}
    config: RunnableConfig = {"configurable": {"thread_id": str(uuid4()), _CACHE_OF_SUBGRAPHS: None}}
    if graph.context_schema:
        given["context"] = _context(graph.context_schema, case)
    if "messages" in graph.channels and "history" not in graph.channels and not isinstance(agent, RunnableSequence):
        shown = {key: value for key, value in case.items() if key != "seed"}
        case = {**case, "messages": [{"role": "user", "content": json.dumps(shown, ensure_ascii=False)}]}
    answer = await agent.ainvoke(case, config, **given)
    for each in filter(_interrupts, graphs):
        if waiting := (await each.aget_state(config)).next:
            raise TypeError(f"the graph stopped at an interrupt before {waiting[0]}, and nobody is there to answer it")
    return answer


def _isolated(part: Any, found: list[Graph]) -> Any:
    """A copy of a graph, or of whatever with_retry, `|` or another of LangChain's runnables has put around graphs."""
    if isinstance(part, Pregel):
        saver = InMemorySaver() if part.checkpointer or _interrupts(part) else None
        store = None if part.store is None else CaseStore(part.store)
        found.append(part.copy({"checkpointer": saver, "store": store, "cache": None}))
        return found[-1]
    before, copy = len(found), part
    if type(part) in (list, tuple):
        copy = type(part)(_isolated(each, found) for each in part)
    elif type(part) is dict:
        copy = {name: _isolated(each, found) for name, each in part.items()}
    elif isinstance(part, RunnableSerializable):
        copy = part.model_copy(update=_isolated(dict(part), found))
    return copy if len(found) > before else part


def _interrupts(graph: Graph) -> bool:
    return bool(graph.interrupt_before_nodes or graph.interrupt_after_nodes)


def _context(schema: Any, case: dict[str, Any]) -> dict[str, Any]:
    """The fields that have no default: those of the case by name, and a made-up value for any other id."""
    known, context = {**case["user"], **case, "user_id": case["user"]["id"]}, {}
    for name, kind in _required_fields(schema).items():
        if known.get(name) is not None:
            context[name] = known[name]
        elif name.endswith("id"):
            context[name] = case["seed"] if kind is int else f"recflect-{case['seed']}"
        else:
            raise TypeError(f"the graph's context needs {name}, which a case lacks. Give that field a default")
    return context


def _required_fields(schema: Any) -> dict[str, Any]:
    """Those of a model, a dataclass or a TypedDict, with their types."""
    if is_dataclass(schema):
        required = {each.name for each in fields(schema) if each.default is each.default_factory is MISSING}
    elif issubclass(schema, BaseModel):
        required = {name for name, each in schema.model_fields.items() if each.is_required()}
    else:
        required = getattr(schema, "__required_keys__", set())
    return {name: kind for name, kind in get_type_hints(schema).items() if name in required}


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
